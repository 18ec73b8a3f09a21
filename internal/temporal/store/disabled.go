package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

// FindDisabled lists the disabled add-ons, in a stable order.
func FindDisabled(ctx context.Context, c client.Client) ([]model.Disabled, error) {
	kept, err := FindKept(ctx, c)
	return slices.DeleteFunc(kept, func(d model.Disabled) bool { return d.Saved.Listed }), err
}

// FindKept is FindDisabled, and the add-ons that were listed when their runs closed, and may have gone since.
func FindKept(ctx context.Context, c client.Client) ([]model.Disabled, error) {
	// A run that completed holds nothing. The query needs no custom search attribute.
	runs, err := List(ctx, c, fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus != 'Completed' AND ExecutionStatus != 'ContinuedAsNew'", model.AddonWorkflow))
	if err != nil {
		return nil, fmt.Errorf("list add-on workflows: %w", err)
	}
	ids := map[string]bool{}
	for _, execution := range runs {
		memo := execution.GetMemo().GetFields()
		if memo[model.SavedMemo] != nil || memo[model.SpareMemo] != nil || execution.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED {
			ids[execution.GetExecution().GetWorkflowId()] = true
		}
	}
	var found []model.Disabled
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		disabled, err := ReadKept(ctx, c, id)
		if err != nil {
			return nil, err
		}
		if disabled != nil {
			found = append(found, *disabled)
		}
	}
	return found, nil
}

// FindKeptAsOf is FindKept, once the listing has caught up with a rollout's newest run, and so with what was left before it.
func FindKeptAsOf(ctx context.Context, c client.Client, rolloutID string) ([]model.Disabled, error) {
	if err := AwaitVisible(ctx, c, rolloutID); err != nil {
		return nil, err
	}
	return FindKept(ctx, c)
}

// ReadKept asks the newest run of an Addon workflow ID. It returns nil if
// there is none, it holds nothing, or it is open with its add-on listed.
func ReadKept(ctx context.Context, c client.Client, workflowID string) (*model.Disabled, error) {
	saved, open, err := ReadSaved(ctx, c, model.Execution{WorkflowID: workflowID})
	switch {
	case saved == nil || saved.Listed && open:
		return nil, err
	case !open:
		return &model.Disabled{State: model.Abandoned, Saved: *saved}, nil
	case saved.Stuck != "":
		return &model.Disabled{State: model.Stuck, Saved: *saved}, nil
	}
	return &model.Disabled{State: model.Reinstalling, Saved: *saved}, nil
}

// ReadSaved returns what a run of an Addon workflow holds, if anything, and whether it is open.
func ReadSaved(ctx context.Context, c client.Client, run model.Execution) (saved *model.Saved, open bool, err error) {
	described, err := c.DescribeWorkflow(ctx, run.WorkflowID, run.RunID)
	if IsNotFound(err) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("describe %s: %w", run.WorkflowID, err)
	}
	open = described.Status == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
	for _, key := range []string{model.SavedMemo, model.SpareMemo} {
		if described.Memo.GetFields()[key] == nil {
			continue
		}
		if err := described.GetMemoValue(key, &saved); err != nil {
			return nil, open, fmt.Errorf("read the saved settings of %[1]s: %[2]w. If their key is lost for good, "+
				"see that the add-on is enabled, and give them up with `temporal workflow delete --workflow-id %[1]s`", run.WorkflowID, err)
		}
		// With encryption on, the first release left a cleared memo as an encrypted nil, and could copy that as a blank.
		if saved != nil && !saved.Since.IsZero() {
			return saved, open, nil
		}
	}
	return nil, open, nil
}
