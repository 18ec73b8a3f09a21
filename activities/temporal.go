package activities

import (
	"context"
	"errors"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// FindSaved returns what the last run of this Addon workflow saved and never restored, if anything.
func (a *Activities) FindSaved(ctx context.Context, workflowID string) (*model.Saved, error) {
	saved, _, err := store.ReadSaved(ctx, a.Temporal, model.Execution{WorkflowID: workflowID})
	return saved, err
}

// FindLock says who holds a cluster.
func (a *Activities) FindLock(ctx context.Context, cluster model.Cluster) (model.Lock, error) {
	return store.ReadLock(ctx, a.Temporal, cluster)
}

// FindLocks says who holds each of the clusters.
func (a *Activities) FindLocks(ctx context.Context, clusters []model.Cluster) ([]model.FoundLock, error) {
	defer keepAlive(ctx)()
	found := make([]model.FoundLock, len(clusters))
	observe.Each(len(clusters), batchReaders, func(i int) {
		var err error
		if found[i].Lock, err = store.ReadLock(ctx, a.Temporal, clusters[i]); err != nil {
			found[i].Problem = text.Clip(err.Error(), longestReason)
		}
	})
	return found, ctx.Err()
}

// TellFinished signals a cluster's result to its rollout. One that is gone cannot be told, and need not be.
func (a *Activities) TellFinished(ctx context.Context, in model.Finished) error {
	if err := a.Temporal.SignalWorkflow(ctx, model.RolloutID(in.Rollout), "", model.FinishedSignal, in.Result); !store.IsNotFound(err) {
		return err
	}
	return nil
}

// FindStuck returns the stuck add-ons of each cluster.
func (a *Activities) FindStuck(ctx context.Context, clusters []model.Cluster) ([][]model.StuckReport, error) {
	defer keepAlive(ctx)()
	stuck := make([][]model.StuckReport, len(clusters))
	for i, cluster := range clusters {
		lock, err := store.ReadLock(ctx, a.Temporal, cluster)
		if err != nil {
			return nil, err
		}
		stuck[i] = lock.Stuck
	}
	return stuck, nil
}

// FindDisplaced returns what the run that a Reset ended had in hand.
func (a *Activities) FindDisplaced(ctx context.Context, reset model.Execution) (model.Displaced, error) {
	defer keepAlive(ctx)()
	return store.ReadDisplaced(ctx, a.Temporal, reset, activity.GetInfo(ctx).WorkflowExecution.RunID)
}

// AwaitClosed waits until none of the workflows is open.
func (a *Activities) AwaitClosed(ctx context.Context, workflowIDs []string) error {
	for _, id := range workflowIDs {
		_, open, err := store.ReadSaved(ctx, a.Temporal, model.Execution{WorkflowID: id})
		if err != nil {
			return err
		}
		if open {
			return again(id+" is still open", 2*time.Second)
		}
	}
	return nil
}

// FindHolder names the workflow on whose behalf another one holds its ID.
func (a *Activities) FindHolder(ctx context.Context, workflowID string) (string, error) {
	described, err := a.Temporal.DescribeWorkflow(ctx, workflowID, "")
	if err != nil {
		return "", err
	}
	if described.ParentWorkflowExecution != nil {
		return described.ParentWorkflowExecution.ID, nil
	}
	return workflowID, nil
}

// FindClosed returns the result of each Cluster workflow that has closed, and an empty one for the others.
func (a *Activities) FindClosed(ctx context.Context, runs []model.Execution) ([]model.ClusterResult, error) {
	defer keepAlive(ctx)()
	results := make([]model.ClusterResult, len(runs))
	for i, run := range runs {
		var err error
		if results[i], err = a.resultOf(ctx, run); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// resultOf follows a Cluster workflow through a Reset, which leaves its first run terminated.
func (a *Activities) resultOf(ctx context.Context, first model.Execution) (result model.ClusterResult, err error) {
	described, err := a.Temporal.DescribeWorkflowExecution(ctx, first.WorkflowID, "")
	if err == nil && described.GetWorkflowExecutionInfo().GetFirstRunId() != first.RunID {
		described, err = a.Temporal.DescribeWorkflowExecution(ctx, first.WorkflowID, first.RunID)
	}
	last := described.GetWorkflowExecutionInfo()
	switch {
	case store.IsNotFound(err):
		return model.ClusterResult{State: model.Failed, Code: model.CodeTerminated, Reason: "its workflow was deleted"}, nil
	case err != nil || last.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING:
		return result, err
	}
	err = a.Temporal.GetWorkflow(ctx, first.WorkflowID, last.GetExecution().GetRunId()).Get(ctx, &result)
	if closed := new(temporal.WorkflowExecutionError); err != nil && !errors.As(err, &closed) {
		return result, err
	}
	return store.ClusterOutcome(result, err), nil
}

// PauseSchedule pauses a rollout's schedule, if it still has one.
func (a *Activities) PauseSchedule(ctx context.Context, in model.SchedulePause) error {
	err := a.Temporal.ScheduleClient().GetHandle(ctx, model.ScheduleID(in.Name)).Pause(ctx, client.SchedulePauseOptions{Note: in.Note})
	if store.IsNotFound(err) {
		return nil
	}
	return err
}
