package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/change"
	"github.com/refit/refit/workflows/internal/flow"
	"github.com/refit/refit/workflows/internal/rollout"
	v1 "github.com/refit/refit/workflows/internal/v1"
)

// beganOnFirstRelease comes first in every workflow, which fixes the run's format from its first task.
func beganOnFirstRelease(ctx workflow.Context) bool { return flow.Format(ctx) == 1 }

// rolloutInput leaves State for either side of the fork to read. Today's reads the first
// release's too, which is how an old rollout moves over when it continues as new.
type rolloutInput struct {
	model.RolloutInput
	State json.RawMessage `json:"state,omitempty"`
}

func rolloutWorkflow(ctx workflow.Context, in rolloutInput) (model.Report, error) {
	if beganOnFirstRelease(ctx) {
		old := v1.RolloutInput{RolloutInput: in.RolloutInput}
		readState(in.State, &old.State)
		return v1.Rollout(ctx, old)
	}
	current := rollout.Input{RolloutInput: in.RolloutInput}
	readState(in.State, &current.State)
	return rollout.Run(ctx, current)
}

func readState[T any](stored json.RawMessage, state *T) {
	if len(stored) == 0 {
		return
	}
	if err := json.Unmarshal(stored, state); err != nil { //workflowcheck:ignore it decodes the same way each time
		panic(err) // a bug: hold the run until it is mended
	}
}

func clusterWorkflow(ctx workflow.Context, in model.ClusterInput) (model.ClusterResult, error) {
	if beganOnFirstRelease(ctx) {
		return v1.Cluster(ctx, in)
	}
	return change.Cluster(ctx, in)
}

func addonWorkflow(ctx workflow.Context, in model.AddonInput) (model.ChangeResult, error) {
	if beganOnFirstRelease(ctx) {
		return v1.Addon(ctx, in)
	}
	return change.Addon(ctx, in)
}

func poolWorkflow(ctx workflow.Context, in model.PoolInput) (model.ChangeResult, error) {
	if beganOnFirstRelease(ctx) {
		return v1.Pool(ctx, in)
	}
	return change.Pool(ctx, in)
}

func scheduledWorkflow(ctx workflow.Context, in model.RolloutInput) (string, error) {
	if beganOnFirstRelease(ctx) {
		return v1.Scheduled(ctx, in)
	}
	return rollout.Scheduled(ctx, in)
}
