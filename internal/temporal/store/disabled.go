package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

// FindDisabled lists the disabled add-ons, in a stable order.
func FindDisabled(ctx context.Context, c client.Client) ([]model.Disabled, error) {
	// No Addon workflow ends by itself with its add-on disabled, unless it took
	// over from a terminated one. The query needs no custom search attribute.
	runs, err := List(ctx, c, fmt.Sprintf("WorkflowType = '%s' AND (ExecutionStatus = 'Running' OR ExecutionStatus = 'Terminated')", model.AddonWorkflow))
	if err != nil {
		return nil, fmt.Errorf("list add-on workflows: %w", err)
	}
	ids := map[string]bool{}
	for _, execution := range runs {
		if execution.GetMemo().GetFields()[model.SavedMemo] != nil || execution.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED {
			ids[execution.GetExecution().GetWorkflowId()] = true
		}
	}
	var found []model.Disabled
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		disabled, err := ReadDisabled(ctx, c, id)
		if err != nil {
			return nil, err
		}
		if disabled != nil {
			found = append(found, *disabled)
		}
	}
	return found, nil
}

// AbandonedByCluster names, by cluster key, the add-ons that terminated runs left disabled.
func AbandonedByCluster(disabled []model.Disabled) map[string][]string {
	abandoned := map[string][]string{}
	for _, d := range disabled {
		if key := d.Saved.Site.Cluster.Key(); d.State == model.Abandoned {
			abandoned[key] = append(abandoned[key], d.Saved.Change.Wish.Name)
		}
	}
	return abandoned
}

// ReadDisabled asks the newest run of an Addon workflow ID. It returns nil if
// that run has saved nothing, or there is none.
func ReadDisabled(ctx context.Context, c client.Client, workflowID string) (*model.Disabled, error) {
	described, err := c.DescribeWorkflow(ctx, workflowID, "")
	if IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("describe %s: %w", workflowID, err)
	}
	if described.Memo.GetFields()[model.SavedMemo] == nil {
		return nil, nil
	}
	disabled := model.Disabled{State: model.Reinstalling}
	if err := described.GetMemoValue(model.SavedMemo, &disabled.Saved); err != nil {
		return nil, fmt.Errorf("read the saved settings of %s: %w", workflowID, err)
	}
	if described.Status != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
		disabled.State = model.Abandoned
	} else if disabled.Saved.Stuck != "" {
		disabled.State = model.Stuck
	}
	return &disabled, nil
}

// IsNotFound reports whether Temporal has no such workflow or schedule.
func IsNotFound(err error) bool {
	missing := new(serviceerror.NotFound)
	return errors.As(err, &missing)
}
