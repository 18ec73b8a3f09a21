package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Attempts is a rollout's runs since it last finished, the open one included.
// A run of an edited file counts too: an edit is how a failure is often mended.
type Attempts struct {
	Client    client.Client
	Payloads  converter.DataConverter
	RolloutID string
	// Scheduled lets a run that ended incomplete count as finished, so that one
	// cluster that is always blocked does not stop a schedule for the others.
	Scheduled bool

	once  sync.Once
	since time.Time
	err   error
}

// Aimed gives the version that each of the cluster's add-ons was last sent
// towards, if that was during these attempts. It is safe for concurrent use.
func (a *Attempts) Aimed(ctx context.Context, cluster model.Cluster, addons []string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	aimed := map[string]string{}
	for _, name := range addons {
		version, err := a.lastTarget(ctx, model.AddonID(cluster, name))
		if err != nil {
			return nil, fmt.Errorf("look for an earlier step of %s: %w", name, err)
		}
		if version != "" && version != fleet.Absent {
			aimed[name] = version
		}
	}
	return aimed, nil
}

func (a *Attempts) lastTarget(ctx context.Context, workflowID string) (string, error) {
	described, err := a.Client.DescribeWorkflowExecution(ctx, workflowID, "")
	if IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	change := described.GetWorkflowExecutionInfo()
	a.once.Do(func() { a.since, a.err = a.began(ctx) })
	if a.err != nil || a.since.IsZero() || startOf(change).Before(a.since) {
		return "", a.err
	}
	started, err := startEvent(ctx, a.Client, executionOf(change))
	if err != nil {
		return "", err
	}
	var input model.AddonInput
	err = a.Payloads.FromPayloads(started.GetInput(), &input)
	return input.Change.Wish.Version, err
}

// began is when the first of the attempts started, or zero if there is none.
func (a *Attempts) began(ctx context.Context) (since time.Time, err error) {
	runs, err := runsOf(ctx, a.Client, a.RolloutID)
	if err != nil {
		return since, err
	}
	for _, run := range runs {
		if finished, err := a.finished(ctx, run); finished || err != nil {
			return since, err
		}
		since = startOf(run)
	}
	return since, nil
}

func (a *Attempts) finished(ctx context.Context, run *workflowpb.WorkflowExecutionInfo) (bool, error) {
	if run.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
		// A listing can lag behind a run's end.
		described, err := a.Client.DescribeWorkflowExecution(ctx, a.RolloutID, run.GetExecution().GetRunId())
		if err != nil {
			return false, err
		}
		run = described.GetWorkflowExecutionInfo()
	}
	memo := run.GetMemo().GetFields()[model.ProgressMemo]
	if a.Scheduled && run.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_FAILED && memo != nil {
		var progress model.Progress
		err := a.Payloads.FromPayload(memo, &progress)
		return progress.Phase == model.Incomplete, err
	}
	return run.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED, nil
}
