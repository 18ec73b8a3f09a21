package flow

import (
	"context"
	"errors"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/activities"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// Do names the activities. It is never called.
var Do *activities.Activities

// Priority says who goes first when an API's request budget is short.
type Priority int

// The priorities.
const (
	EnablePriority   Priority = 1 // the enable that ends a reinstall
	DisabledPriority Priority = 2 // reads of an add-on that is out of service
	WritePriority    Priority = 3
	ReadPriority     Priority = 4
)

// longestAttempt allows for a row of slow requests. A dead worker is noticed sooner, by its silence.
const longestAttempt = 15 * time.Minute

// Queue is where this run's children and its questions to Temporal go.
func Queue(ctx workflow.Context) string {
	return model.CurrentQueue(workflow.GetInfo(ctx).TaskQueueName)
}

// QueueOf is the task queue of a cluster's account.
func QueueOf(ctx workflow.Context, cluster model.Cluster) string {
	return model.AccountQueue(workflow.GetInfo(ctx).TaskQueueName, cluster.Provider, cluster.Account)
}

// Call is how one activity is to be run. Temporal retries it until it ends itself, or Within has passed.
type Call struct {
	// Step is what the Web UI shows.
	Step string
	// Subject, if set, names the activity to whoever describes the workflow.
	Subject  string
	Queue    string
	Priority Priority
	// Within holds even if no worker takes the task, as none does while an API throttles. Zero is no limit.
	Within time.Duration
	// Writes brings a silent attempt back to the workflow, as it may have taken
	// effect, and makes a cancellation wait for the attempt in flight.
	Writes bool
}

// On returns the context to execute the activity with.
func (c Call) On(ctx workflow.Context) workflow.Context {
	retry := &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 3 * time.Second}
	if c.Writes {
		retry.NonRetryableErrorTypes = []string{"TemporalTimeout:StartToClose", "TemporalTimeout:Heartbeat"}
	}
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              c.Queue,
		ActivityID:             c.Subject,
		Summary:                summary(c.Step),
		Priority:               temporal.Priority{PriorityKey: int(c.Priority)},
		ScheduleToCloseTimeout: c.Within,
		StartToCloseTimeout:    longestAttempt,
		HeartbeatTimeout:       model.AttemptTimeout,
		WaitForCancellation:    c.Writes,
		RetryPolicy:            retry,
	})
}

// Asking is for a question to Temporal itself that may take a while.
func Asking(ctx workflow.Context, step string) workflow.Context {
	return Call{Step: step, Queue: Queue(ctx), Priority: WritePriority}.On(ctx)
}

// LookingUp is for a quick question to Temporal, asked by a local activity.
func LookingUp(ctx workflow.Context, step string) workflow.Context {
	return workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary:             summary(step),
		StartToCloseTimeout: model.IOTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumAttempts: 3},
	})
}

// AwaitClosed waits until none of the workflows is open.
func AwaitClosed(ctx workflow.Context, why string, workflowIDs ...string) error {
	return workflow.ExecuteActivity(Asking(ctx, why), Do.AwaitClosed, workflowIDs).Get(ctx, nil)
}

// LastRead runs a wait to its end. One that failed as model.Unmet still has its result.
func LastRead[In, Out any](ctx workflow.Context, wait func(context.Context, In) (Out, error), in In) (last Out, err error) {
	err = workflow.ExecuteActivity(ctx, wait, in).Get(ctx, &last)
	if unmet, ok := store.ResultOf[Out](err); ok && ErrorType(err) == model.Unmet {
		return unmet, nil
	}
	return last, err
}

// WentSilent reports whether an attempt began, and was never heard of again.
func WentSilent(err error) bool {
	timeout := new(temporal.TimeoutError)
	return errors.As(err, &timeout) &&
		(timeout.TimeoutType() == enumspb.TIMEOUT_TYPE_HEARTBEAT || timeout.TimeoutType() == enumspb.TIMEOUT_TYPE_START_TO_CLOSE)
}

// RanOut reports whether an activity still wanted another attempt when its time was up, or it was cancelled.
func RanOut(err error) bool { return temporal.IsTimeoutError(err) || ErrorType(err) == model.Waiting }
