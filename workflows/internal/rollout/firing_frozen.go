package rollout

import (
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

// skipFrozen skips a firing whose clusters are all frozen, or its rollout would start at whatever hour the freeze ends.
func skipFrozen(ctx workflow.Context, in model.RolloutInput) (outcome string, skipped bool) {
	if flow.Format(ctx) < 3 {
		return "", false
	}
	var frozen model.Frozen
	call := flow.Call{Step: "see whether all its clusters are frozen", Queue: flow.Queue(ctx), Priority: flow.ReadPriority, Within: longestBatch}
	_ = workflow.ExecuteActivity(call.On(ctx), flow.Do.FindFrozen, in).Get(ctx, &frozen) // the rollout's own gates hold what is unknown
	if len(frozen.Freezes) == 0 {
		return "", false
	}
	var freezes []string
	for _, f := range frozen.Freezes {
		freezes = append(freezes, f.String())
	}
	reason := "all its clusters are held by " + strings.Join(freezes, "; ")
	flow.Announce(ctx, frozen.Features, model.Message{
		Event: model.EventSkipped, Text: "Rollout " + in.Fleet.Name + " skipped a firing: " + reason, Rollout: in.Fleet.Name, Code: model.CodeFrozen, Reason: reason,
	})
	return "skipped: " + reason, true
}
