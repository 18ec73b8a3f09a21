package flow

import (
	"strconv"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// ResetWatch notices Temporal's Reset, which terminates a run and starts another
// from an earlier point in its history. That one remembers a past that is over:
// it may wait for a child that has closed, or not know that it disabled an add-on.
type ResetWatch struct {
	// asked is the workflow task in which it last looked, by the length of history.
	asked int
}

// Await waits for condition, and reports whether a Reset came first. It has to run in
// the workflow's first coroutine, so that nothing acts on the old past before it.
func (w *ResetWatch) Await(ctx workflow.Context, condition func() bool) (reset bool) {
	ctx, info := Uncancellable(ctx), workflow.GetInfo(ctx)
	isCopy := info.OriginalRunID != "" && info.OriginalRunID != info.WorkflowExecution.RunID
	due := func() bool { return isCopy && w.asked != info.GetCurrentHistoryLength() }
	for {
		if due() {
			// The copied tasks must replay as they ran. GetVersion gives its default in
			// those, with no command, and its version in the first task after them.
			w.asked = info.GetCurrentHistoryLength()
			if workflow.GetVersion(ctx, "reset-at-"+strconv.Itoa(w.asked), workflow.DefaultVersion, 1) == 1 {
				return true
			}
		}
		if condition() {
			return false
		}
		_ = workflow.Await(ctx, func() bool { return condition() || due() }) // ctx is never cancelled
	}
}

// UnlessReset runs body, and reports whether a Reset came before its end. The caller must then close at once.
func UnlessReset(ctx workflow.Context, body func(workflow.Context)) (reset bool) {
	ctx, cancel := workflow.WithCancel(ctx)
	done := false
	workflow.Go(ctx, func(ctx workflow.Context) {
		if !reset {
			body(ctx)
		}
		done = true
	})
	if reset = new(ResetWatch).Await(ctx, func() bool { return done }); reset {
		cancel() // body has one more turn before the run closes, in which it must start no child
	}
	return reset
}

// RunID is this run's ID. After a Reset it goes into the next run's input, for FindDisplaced.
func RunID(ctx workflow.Context) string { return workflow.GetInfo(ctx).WorkflowExecution.RunID }

// FindDisplaced returns what the run that a Reset ended had in hand.
func FindDisplaced(ctx workflow.Context, resetRun string) (displaced model.Displaced, err error) {
	ctx = Asking(Uncancellable(ctx), "it was reset: see what the run before had in hand")
	reset := model.Execution{WorkflowID: workflow.GetInfo(ctx).WorkflowExecution.ID, RunID: resetRun}
	err = workflow.ExecuteActivity(ctx, Do.FindDisplaced, reset).Get(ctx, &displaced)
	return displaced, err
}
