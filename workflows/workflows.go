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
	v1 "github.com/refit/refit/workflows/internal/v1"
)

// Register adds every workflow to a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}) {
	registry.RegisterWorkflowWithOptions(v1.Rollout, workflow.RegisterOptions{Name: model.RolloutWorkflow})
	registry.RegisterWorkflowWithOptions(v1.Cluster, workflow.RegisterOptions{Name: model.ClusterWorkflow})
	registry.RegisterWorkflowWithOptions(v1.Addon, workflow.RegisterOptions{Name: model.AddonWorkflow})
	registry.RegisterWorkflowWithOptions(v1.Pool, workflow.RegisterOptions{Name: model.PoolWorkflow})
	registry.RegisterWorkflowWithOptions(v1.Scheduled, workflow.RegisterOptions{Name: model.ScheduledWorkflow})
	registry.RegisterWorkflowWithOptions(v1.Notify, workflow.RegisterOptions{Name: model.NotifyWorkflow})
}
