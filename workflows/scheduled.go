package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/run"
	"github.com/refit/refit/internal/task"
	"github.com/refit/refit/internal/text"
)

// latestStart keeps Saturday night's firing from running on Monday, when the workers come back.
const latestStart = time.Hour

// scheduledWorkflow is one firing of a schedule. It starts the rollout under the
// ID that a manual run has, so the two cannot overlap.
func scheduledWorkflow(ctx workflow.Context, in run.RolloutInput) (string, error) {
	name := in.Fleet.Name
	if late := workflow.Now(ctx).Sub(workflow.GetInfo(ctx).WorkflowStartTime); late > latestStart {
		return fmt.Sprintf("skipped: no worker ran for %s after the firing", late.Round(time.Minute)), nil
	}
	options := child(run.RolloutID(name), "Scheduled rollout "+name)
	options.Memo = map[string]any{run.DigestMemo: in.Fleet.Digest()}
	in.Scheduled = true
	err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), run.RolloutWorkflow, in).Get(ctx, nil)
	switch {
	case err == nil:
		return "rollout " + name + " succeeded", nil
	case isLocked(err):
		return "skipped: rollout " + name + " is already running", nil
	case errorType(err) == string(run.Halted):
		hold := task.SchedulePause{Name: name, Note: text.Clip("Paused because the rollout halted: "+run.Message(err), 500)}
		if err := workflow.ExecuteActivity(asking(ctx, "pause the schedule"), do.PauseSchedule, hold).Get(ctx, nil); err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("rollout %s: %s", name, run.Message(err))
}
