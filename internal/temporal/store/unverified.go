package store

import (
	"context"
	"fmt"
	"slices"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

// ReadUnverified returns what the last run of a rollout that had checks left unverified. Some runs can be passed over.
func ReadUnverified(ctx context.Context, c client.Client, name string, passedOver ...string) (unverified model.Unverified, err error) {
	id := model.RolloutID(name)
	runs, err := List(ctx, c, fmt.Sprintf("WorkflowId = %q", id))
	if err != nil {
		return nil, fmt.Errorf("list the runs of %s: %w", id, err)
	}
	runs = slices.DeleteFunc(runs, func(run *workflowpb.WorkflowExecutionInfo) bool {
		return slices.Contains(passedOver, run.GetExecution().GetRunId())
	})
	slices.SortFunc(runs, func(a, b *workflowpb.WorkflowExecutionInfo) int {
		return b.GetStartTime().AsTime().Compare(a.GetStartTime().AsTime())
	})
	for _, run := range runs {
		// A listing lags, so it can rule out only a run that it already shows as closed.
		if run.GetCloseTime() != nil && run.GetMemo().GetFields()[model.UnverifiedMemo] == nil {
			continue
		}
		described, err := c.DescribeWorkflow(ctx, id, run.GetExecution().GetRunId())
		switch {
		case IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("describe %s: %w", id, err)
		case described.Memo.GetFields()[model.UnverifiedMemo] != nil:
			err = described.GetMemoValue(model.UnverifiedMemo, &unverified)
			return unverified, err
		}
	}
	return nil, nil
}
