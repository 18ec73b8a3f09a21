// Package workflows puts Refit's steps in order, and waits. It does no I/O.
//
//	ScheduledRollout    one firing of a schedule
//	DriftCheck          one firing of a schedule that only checks
//	Rollout             a roster of clusters, and the gates in front of them
//	 └ Cluster          its workflow ID is the cluster's lock
//	    ├ Addon         check, update or reinstall, poll until normal
//	    └ Pool          check, set labels and taints, read back
//	Notify              one webhook message
//	Guardrails          the bans and freezes that all rollouts keep to
//
// Open runs replay this code, so a change to the order of its commands needs
// flow.Format. A change to the planner or to a sentence does not.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/drift"
	"github.com/refit/refit/workflows/internal/flow"
)

// Register adds every workflow to a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}) {
	registry.RegisterWorkflowWithOptions(rolloutWorkflow, workflow.RegisterOptions{Name: model.RolloutWorkflow})
	registry.RegisterWorkflowWithOptions(clusterWorkflow, workflow.RegisterOptions{Name: model.ClusterWorkflow})
	registry.RegisterWorkflowWithOptions(addonWorkflow, workflow.RegisterOptions{Name: model.AddonWorkflow})
	registry.RegisterWorkflowWithOptions(poolWorkflow, workflow.RegisterOptions{Name: model.PoolWorkflow})
	registry.RegisterWorkflowWithOptions(guardrailsWorkflow, workflow.RegisterOptions{Name: model.GuardrailsWorkflow})
	registry.RegisterWorkflowWithOptions(scheduledWorkflow, workflow.RegisterOptions{Name: model.ScheduledWorkflow})
	registry.RegisterWorkflowWithOptions(drift.Run, workflow.RegisterOptions{Name: model.DriftWorkflow})
	registry.RegisterWorkflowWithOptions(flow.Deliver, workflow.RegisterOptions{Name: model.NotifyWorkflow})
}
