package flow

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// Announce hands a message to a workflow of its own, so that a dead webhook holds nobody up.
func Announce(ctx workflow.Context, features model.Features, message model.Message) {
	if !features.Notifies {
		return
	}
	ctx = workflow.WithChildOptions(Uncancellable(ctx), Child(ctx, "", message.Text))
	if err := workflow.ExecuteChildWorkflow(ctx, model.NotifyWorkflow, message).GetChildWorkflowExecution().Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("could not start a notification", "error", err)
	}
}

// Deliver is the Notify workflow.
func Deliver(ctx workflow.Context, message model.Message) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             "post to the webhook",
		StartToCloseTimeout: model.AttemptTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 2 * time.Second, MaximumAttempts: 10},
	})
	if message.Event == "" {
		return workflow.ExecuteActivity(ctx, Do.PostMessage, message.Text).Get(ctx, nil)
	}
	return workflow.ExecuteActivity(ctx, Do.PostEvent, message).Get(ctx, nil)
}
