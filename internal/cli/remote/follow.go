package remote

import (
	"context"
	"fmt"
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/wait"
)

const (
	// stepCost spaces the reads of steps, so that a watcher makes about ten requests a second at most.
	stepCost = 250 * time.Millisecond
	// A dead worker keeps its workflow tasks for five seconds. Activities also queue for the request budget.
	taskPatience     = 6 * time.Second
	activityPatience = 10 * time.Second
)

// Follow shows each new look at the run until it closes or ctx ends, and returns the last.
// It reads the steps of every running cluster, or of a sample.
func (t *Temporal) Follow(ctx context.Context, r Rollout, everyStep bool, show func(Rollout)) (Rollout, error) {
	var stepsDue time.Time
	var stepsNotice string
	for r.Open {
		next, err := t.refresh(ctx, r)
		if err == nil && next.Open {
			next.Steps = r.Steps
			if time.Now().After(stepsDue) {
				next.Steps, stepsNotice = t.stepsToFollow(ctx, next, everyStep)
				stepsDue = time.Now().Add(time.Duration(len(next.Steps)) * stepCost)
			}
			if next.Notice == "" {
				next.Notice = stepsNotice
			}
		}
		switch {
		case ctx.Err() != nil:
			return r, nil //nolint:nilerr // to stop watching is no failure
		case transient(err):
			r.Notice = t.lostServer()
		case err != nil:
			return r, err
		default:
			r = next
		}
		show(r)
		if r.Open {
			_ = wait.For(ctx, pollInterval)
		}
	}
	return r, nil
}

func (t *Temporal) stepsToFollow(ctx context.Context, r Rollout, everyStep bool) (steps []Step, notice string) {
	if everyStep {
		r.Running = t.EveryRunning(ctx, r)
	}
	return t.Steps(ctx, r)
}

func (t *Temporal) lostServer() string {
	return fmt.Sprintf("Temporal at %s does not answer. The run is kept there, and goes on when it is back.", t.conn.Address)
}

// refresh reads the same run again, even if a later one has taken over the name.
func (t *Temporal) refresh(ctx context.Context, r Rollout) (Rollout, error) {
	described, err := t.describeChain(ctx, model.RolloutID(r.Name), r.RunID, r.latestRunID)
	if err != nil {
		return r, err
	}
	return t.read(ctx, described)
}

// describeChain describes the last run of the chain that began with firstRunID and holds knownRunID.
func (t *Temporal) describeChain(ctx context.Context, id, firstRunID, knownRunID string) (*description, error) {
	described, err := t.describe(ctx, id, "")
	if err != nil || described.GetWorkflowExecutionInfo().GetFirstRunId() == firstRunID {
		return described, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	chain := t.conn.Client.GetWorkflow(ctx, id, knownRunID)
	if err := chain.Get(ctx, nil); err != nil && !is[*temporal.WorkflowExecutionError](err) {
		return nil, err
	}
	return t.describe(ctx, id, chain.GetRunID())
}

// stall says what is wrong if the workflow has work that nobody takes. The task
// queue cannot tell: it lists a killed worker for minutes.
func (t *Temporal) stall(described *description, lastProgress time.Time) string {
	task := described.GetPendingWorkflowTask()
	if task.GetAttempt() > 3 {
		return "The workers cannot make progress on this run. Their log and the Web UI say why."
	}
	unclaimed := task.GetState() == enumspb.PENDING_WORKFLOW_TASK_STATE_SCHEDULED && time.Since(task.GetScheduledTime().AsTime()) > taskPatience
	for _, activity := range described.GetPendingActivities() {
		waiting := activity.GetState() == enumspb.PENDING_ACTIVITY_STATE_SCHEDULED && activity.GetNextAttemptScheduleTime() == nil
		if waiting && min(time.Since(activity.GetScheduledTime().AsTime()), time.Since(lastProgress)) > activityPatience {
			unclaimed = true
		}
	}
	if !unclaimed {
		return ""
	}
	return fmt.Sprintf("No worker is taking this run's work. It goes on when a worker with its cloud accounts polls the task queue %q.",
		described.GetExecutionConfig().GetTaskQueue().GetName())
}

var listingActivities = []string{"ListClusters", "ListRollback", "DiscoverClusters"}

// listingFailure says why the listing is being tried again. The workflow learns of it only once it gives up.
func (t *Temporal) listingFailure(described *description) string {
	for _, activity := range described.GetPendingActivities() {
		failure := activity.GetLastFailure()
		if failure.GetApplicationFailureInfo() != nil && slices.Contains(listingActivities, activity.GetActivityType().GetName()) {
			return "It cannot list its clusters yet, and keeps trying: " + store.Message(t.conn.FailureConverter.FailureToError(failure))
		}
	}
	return ""
}
