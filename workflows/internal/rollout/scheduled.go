package rollout

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// latestStart keeps Saturday night's firing from running on Monday, when the workers come back.
const latestStart = time.Hour

// Scheduled is one firing of a schedule. It starts the rollout under the
// ID that a manual run has, so the two cannot overlap.
func Scheduled(ctx workflow.Context, in model.RolloutInput) (string, error) {
	var outcome string
	var err error
	if flow.UnlessReset(ctx, func(ctx workflow.Context) { outcome, err = fire(ctx, in) }) {
		return "reset: its rollout goes on by itself, and `starter schedule trigger` fires another", nil
	}
	return outcome, err
}

func fire(ctx workflow.Context, in model.RolloutInput) (string, error) {
	name := in.Fleet.Name
	if in.Fleet.Schedule.Mode == fleet.ModeCheck {
		return "", fmt.Errorf("the file of schedule %s only checks, so nothing is applied; run `starter schedule set` again", name)
	}
	if late := workflow.Now(ctx).Sub(workflow.GetInfo(ctx).WorkflowStartTime); late > latestStart {
		return fmt.Sprintf("skipped: no worker ran for %s after the firing", late.Round(time.Minute)), nil
	}
	if outcome, skipped := skipFrozen(ctx, in); skipped {
		return outcome, nil
	}
	options := flow.Child(ctx, model.RolloutID(name), "Scheduled rollout "+name)
	options.Memo = map[string]any{model.DigestMemo: in.Fleet.Digest()}
	in.Scheduled = true
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), model.RolloutWorkflow, in)
	err := child.Get(ctx, nil)
	switch {
	case err == nil:
		return "rollout " + name + " succeeded", nil
	case flow.IsLocked(err):
		return "skipped: rollout " + name + " is already running", nil
	case flow.ErrorType(err) == string(model.Halted):
		var run workflow.Execution
		_ = child.GetChildWorkflowExecution().Get(ctx, &run) // it has halted, so it did start
		hold := model.SchedulePause{Name: name, Note: model.NoteOfHalt(run.RunID)}
		if err := workflow.ExecuteActivity(flow.Asking(ctx, "pause the schedule"), flow.Do.PauseSchedule, hold).Get(ctx, nil); err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("rollout %s: %s", name, store.Message(err))
}
