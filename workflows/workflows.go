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

	"github.com/refit/refit/internal/model"
)

// Register adds every workflow to a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}) {
	registry.RegisterWorkflowWithOptions(rolloutWorkflow, workflow.RegisterOptions{Name: model.RolloutWorkflow})
	registry.RegisterWorkflowWithOptions(clusterWorkflow, workflow.RegisterOptions{Name: model.ClusterWorkflow})
	registry.RegisterWorkflowWithOptions(addonWorkflow, workflow.RegisterOptions{Name: model.AddonWorkflow})
	registry.RegisterWorkflowWithOptions(poolWorkflow, workflow.RegisterOptions{Name: model.PoolWorkflow})
	registry.RegisterWorkflowWithOptions(scheduledWorkflow, workflow.RegisterOptions{Name: model.ScheduledWorkflow})
	registry.RegisterWorkflowWithOptions(notifyWorkflow, workflow.RegisterOptions{Name: model.NotifyWorkflow})
}
