// Package workflows puts Refit's steps in order, and waits. It does no I/O.
//
//	Rollout             waves, budget, approvals, windows
//	 └ Cluster          its workflow ID is the cluster's lock
//	    ├ Addon         check, update or disable and enable, poll until normal
//	    └ Pool          check, set labels and taints, read back
//
// Open runs replay this code, so a change to the order of its commands needs
// workflow.GetVersion.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/run"
)

// Register adds every workflow to a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}) {
	registry.RegisterWorkflowWithOptions(rolloutWorkflow, workflow.RegisterOptions{Name: run.RolloutWorkflow})
	registry.RegisterWorkflowWithOptions(clusterWorkflow, workflow.RegisterOptions{Name: run.ClusterWorkflow})
	registry.RegisterWorkflowWithOptions(addonWorkflow, workflow.RegisterOptions{Name: run.AddonWorkflow})
	registry.RegisterWorkflowWithOptions(poolWorkflow, workflow.RegisterOptions{Name: run.PoolWorkflow})
	registry.RegisterWorkflowWithOptions(scheduledWorkflow, workflow.RegisterOptions{Name: run.ScheduledWorkflow})
	registry.RegisterWorkflowWithOptions(notifyWorkflow, workflow.RegisterOptions{Name: run.NotifyWorkflow})
}
