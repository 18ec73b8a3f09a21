// Package flow is what all of Refit's workflows do alike: how they call
// activities, start children, record decisions and close.
package flow

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// Decide runs decide once and records its answer. A replay reads the record and
// calls nothing, so a later release may decide differently without a version guard.
func Decide[T any](ctx workflow.Context, decide func() T) (decision T) {
	if err := workflow.SideEffect(ctx, func(workflow.Context) any { return decide() }).Get(&decision); err != nil {
		panic(err) // a bug: hold the run until it is mended
	}
	return decision
}

// Sleep waits, and shows why in the Web UI.
func Sleep(ctx workflow.Context, d time.Duration, why string) error {
	return workflow.NewTimerWithOptions(ctx, d, workflow.TimerOptions{Summary: summary(why)}).Get(ctx, nil)
}

// Uncancellable is ctx for work that an abort must not cut short.
func Uncancellable(ctx workflow.Context) workflow.Context {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return ctx
}

// HistoryIsLong is when to continue as new. The length is ours, so that a
// server with laxer limits does not make replays slow.
func HistoryIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > 4000
}

// ContinueAsNew moves the run to the queue that no older worker polls.
func ContinueAsNew[T any](ctx workflow.Context, input T) error {
	return workflow.NewContinueAsNewError(workflow.WithWorkflowTaskQueue(ctx, Queue(ctx)), workflow.GetInfo(ctx).WorkflowType.Name, input)
}

// UpsertMemo can only fail to encode, which is a bug: the panic holds the run until that is mended.
func UpsertMemo(ctx workflow.Context, memo map[string]any) {
	if err := workflow.UpsertMemo(ctx, memo); err != nil {
		panic(err)
	}
}

// CloseAs lets only a success show as Completed.
func CloseAs[T any](ctx workflow.Context, state model.State, reason string, result T) (T, error) {
	switch {
	case state == model.Changed || state == model.Unchanged:
		return result, nil
	case state == model.Stopped && ctx.Err() != nil:
		return result, temporal.NewCanceledError(result)
	}
	return result, store.Failure(string(state), reason, result)
}

// ErrorType is the type that an activity or a child gave its failure, if any.
func ErrorType(err error) string {
	if failure := new(temporal.ApplicationError); errors.As(err, &failure) {
		return failure.Type()
	}
	return ""
}

// summary makes plain text fit for the Web UI, which takes 400 bytes of Markdown.
func summary(plain string) string { return text.Markdown(text.Clip(plain, 150)) }
