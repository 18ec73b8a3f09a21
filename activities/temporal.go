package activities

import (
	"context"
	"errors"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// FindSaved returns what a closed run of this Addon workflow saved and never restored, if anything.
func (a *Activities) FindSaved(ctx context.Context, workflowID string) (*model.Saved, error) {
	disabled, err := store.ReadDisabled(ctx, a.Temporal, workflowID)
	if disabled == nil {
		return nil, err
	}
	return &disabled.Saved, nil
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
	for i, execution := range runs {
		described, err := a.Temporal.DescribeWorkflow(ctx, execution.WorkflowID, execution.RunID)
		switch {
		case store.IsNotFound(err):
			results[i] = model.ClusterResult{State: model.Failed, Reason: "its workflow was deleted"}
		case err != nil:
			return nil, err
		case described.Status != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING:
			err := a.Temporal.GetWorkflow(ctx, execution.WorkflowID, execution.RunID).Get(ctx, &results[i])
			if closed := new(temporal.WorkflowExecutionError); err != nil && !errors.As(err, &closed) {
				return nil, err
			}
			results[i] = store.ClusterOutcome(results[i], err)
		}
	}
	return results, nil
}

// PauseSchedule pauses a rollout's schedule, if it still has one.
func (a *Activities) PauseSchedule(ctx context.Context, in model.SchedulePause) error {
	err := a.Temporal.ScheduleClient().GetHandle(ctx, model.ScheduleID(in.Name)).Pause(ctx, client.SchedulePauseOptions{Note: in.Note})
	if store.IsNotFound(err) {
		return nil
	}
	return err
}
