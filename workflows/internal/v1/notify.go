package v1

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// notify hands a message to a workflow of its own, so that a dead webhook holds nobody up.
func notify(ctx workflow.Context, features model.Features, message string) {
	if !features.Notifies {
		return
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithChildOptions(ctx, child("", message))
	if err := workflow.ExecuteChildWorkflow(ctx, model.NotifyWorkflow, message).GetChildWorkflowExecution().Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("could not start a notification", "error", err)
	}
}
