package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

// guardrailsWorkflow folds edits into its input, so that its history stays short. Readers do
// the same fold, and so do not wait for it. It never ends, not even when it is cancelled.
func guardrailsWorkflow(ctx workflow.Context, rules model.Guardrails) error {
	ctx = flow.Uncancellable(ctx)
	edits := workflow.GetSignalChannel(ctx, model.GuardrailSignal)
	if err := workflow.Await(ctx, func() bool { return edits.Len() > 0 }); err != nil {
		return err
	}
	// The server rejects the close if another edit arrives meanwhile, and the task is then run again with it.
	for edits.Len() > 0 {
		if edit := (model.GuardrailEdit{}); edits.ReceiveAsync(&edit) {
			rules = rules.With(edit)
		}
	}
	return flow.ContinueAsNew(ctx, rules.At(workflow.Now(ctx)))
}
