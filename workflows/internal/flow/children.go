package flow

import (
	"errors"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// Child outlives its parent, and a cancellation waits for it.
func Child(ctx workflow.Context, id, what string) workflow.ChildWorkflowOptions {
	return workflow.ChildWorkflowOptions{
		WorkflowID:          id,
		TaskQueue:           Queue(ctx),
		StaticSummary:       summary(what),
		ParentClosePolicy:   enumspb.PARENT_CLOSE_POLICY_ABANDON,
		WaitForCancellation: true,
	}
}

// ChildAt is a Child that can be searched for by its site.
func ChildAt(ctx workflow.Context, site model.Site, id, what string, more ...temporal.SearchAttributeUpdate) workflow.ChildWorkflowOptions {
	options := Child(ctx, id, site.Cluster.Name+": "+what)
	if site.Features.Indexed {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(append(more,
			store.RolloutAttribute.ValueSet(site.Rollout),
			store.ProviderAttribute.ValueSet(site.Cluster.Provider),
			store.ClusterAttribute.ValueSet(site.Cluster.Name),
		)...)
	}
	return options
}

// IsLocked reports whether a child could not start because its ID is taken.
func IsLocked(err error) bool {
	held := new(temporal.ChildWorkflowExecutionAlreadyStartedError)
	return errors.As(err, &held)
}

// TellRollout signals the site's rollout. One that is gone cannot be told, and need not be.
func TellRollout[T any](ctx workflow.Context, site model.Site, signal string, report T) {
	ctx = Uncancellable(ctx)
	_ = workflow.SignalExternalWorkflow(ctx, model.RolloutID(site.Rollout), "", signal, report).Get(ctx, nil)
}

// TellFinished gives the rollout a cluster's result. Sent from a local activity, the signal needs no further workflow task,
// but goes out even if that task then fails. So only a change, which is in the history by then, is told that way:
// a cluster that was held could be let through by the task's next attempt, and write with nobody watching.
func TellFinished(ctx workflow.Context, site model.Site, result model.ClusterResult) {
	ctx = Uncancellable(ctx)
	finished := model.Finished{Rollout: site.Rollout, Result: result}
	early := Format(ctx) >= 3 && result.State == model.Changed
	if !early || workflow.ExecuteLocalActivity(LookingUp(ctx, "tell the rollout"), Do.TellFinished, finished).Get(ctx, nil) != nil {
		TellRollout(ctx, site, model.FinishedSignal, result)
	}
}
