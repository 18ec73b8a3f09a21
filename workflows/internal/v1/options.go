package v1

import (
	"errors"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/activities"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// do names the activities. It is never called.
var do *activities.Activities

// Who goes first when an endpoint's request budget is short.
const (
	enablePriority   = 1 // the enable that ends a reinstall
	disabledPriority = 2 // reads of an add-on that is out of service
	writePriority    = 3
	readPriority     = 4
)

// summary makes plain text fit for the Web UI, which takes 400 bytes of Markdown.
func summary(plain string) string { return text.Markdown(text.Clip(plain, 150)) }

func retryForever() *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 3 * time.Second}
}

// reading is for an activity of one short attempt at a time. It ends its own retries.
func reading(ctx workflow.Context, queue string, priority int, step string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           queue,
		Summary:             summary(step),
		Priority:            temporal.Priority{PriorityKey: priority},
		StartToCloseTimeout: model.AttemptTimeout,
		RetryPolicy:         retryForever(),
	})
}

// writing is reading for a write. A timeout comes back to the workflow, as a
// lost reply does, and the lock is held until an attempt in flight has ended.
func writing(ctx workflow.Context, queue string, priority int, step string) workflow.Context {
	options := workflow.GetActivityOptions(reading(ctx, queue, priority, step))
	options.WaitForCancellation = true
	options.RetryPolicy.NonRetryableErrorTypes = []string{"TemporalTimeout:StartToClose"}
	return workflow.WithActivityOptions(ctx, options)
}

// batching is for an activity that reads many things, and sends heartbeats.
func batching(ctx workflow.Context, queue, step string) workflow.Context {
	options := workflow.GetActivityOptions(reading(ctx, queue, readPriority, step))
	options.StartToCloseTimeout, options.HeartbeatTimeout = time.Hour, model.AttemptTimeout
	return workflow.WithActivityOptions(ctx, options)
}

// asking is for a question to Temporal itself.
func asking(ctx workflow.Context, step string) workflow.Context {
	return reading(ctx, workflow.GetInfo(ctx).TaskQueueName, writePriority, step)
}

// child outlives its parent, and a cancellation waits for it.
func child(id, what string) workflow.ChildWorkflowOptions {
	return workflow.ChildWorkflowOptions{
		WorkflowID:          id,
		StaticSummary:       summary(what),
		ParentClosePolicy:   enumspb.PARENT_CLOSE_POLICY_ABANDON,
		WaitForCancellation: true,
	}
}

// childAt is a child that can be searched for by its site.
func childAt(site model.Site, id, what string, more ...temporal.SearchAttributeUpdate) workflow.ChildWorkflowOptions {
	options := child(id, site.Cluster.Name+": "+what)
	if site.Features.Indexed {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(append(more,
			store.RolloutAttribute.ValueSet(site.Rollout),
			store.ProviderAttribute.ValueSet(site.Cluster.Provider),
			store.ClusterAttribute.ValueSet(site.Cluster.Name),
		)...)
	}
	return options
}

func isLocked(err error) bool {
	held := new(temporal.ChildWorkflowExecutionAlreadyStartedError)
	return errors.As(err, &held)
}

func errorType(err error) string {
	if failure := new(temporal.ApplicationError); errors.As(err, &failure) {
		return failure.Type()
	}
	return ""
}

func pause(ctx workflow.Context, d time.Duration, why string) error {
	return workflow.NewTimerWithOptions(ctx, d, workflow.TimerOptions{Summary: summary(why)}).Get(ctx, nil)
}

// historyIsLong is when to continue as new. The length is ours, so that a
// server with laxer limits does not make replays slow.
func historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > 4000
}

// upsertMemo can only fail to encode, which is a bug: the panic holds the run until that is mended.
func upsertMemo(ctx workflow.Context, memo map[string]any) {
	if err := workflow.UpsertMemo(ctx, memo); err != nil {
		panic(err)
	}
}
