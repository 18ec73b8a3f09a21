package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
)

// ScheduleNames lists, in order, the rollouts whose schedules fire one of the workflow types, or may.
// A schedule that was just created is listed before its type is.
func ScheduleNames(ctx context.Context, c client.Client, workflowTypes ...string) (names []string, err error) {
	entries, err := c.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	for err == nil && entries.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = entries.Next(); err != nil {
			break
		}
		name, ours := strings.CutPrefix(entry.ID, model.ScheduleID(""))
		if fires := entry.WorkflowType.Name; ours && (fires == "" || slices.Contains(workflowTypes, fires)) {
			names = append(names, name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("list the schedules: %w", err)
	}
	slices.Sort(names)
	return names, nil
}

// LastDrift is what the newest closed firing of a check schedule found. It is nil
// if there is none since the schedule last applied, or the schedule does not check.
func LastDrift(ctx context.Context, c client.Client, payloads converter.DataConverter, schedule *client.ScheduleDescription) (*model.Drift, error) {
	if action, ok := schedule.Schedule.Action.(*client.ScheduleWorkflowAction); !ok || action.Workflow != model.DriftWorkflow {
		return nil, nil
	}
	for _, firing := range slices.Backward(schedule.Info.RecentActions) {
		if firing.StartWorkflowResult == nil {
			continue
		}
		described, err := c.DescribeWorkflowExecution(ctx, firing.StartWorkflowResult.WorkflowID, "")
		run := described.GetWorkflowExecutionInfo()
		switch {
		case err != nil && !IsNotFound(err):
			return nil, fmt.Errorf("read the last check: %w", err)
		case run.GetType().GetName() != model.DriftWorkflow:
			return nil, nil
		case run.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING:
			continue
		}
		memo := run.GetMemo().GetFields()[model.DriftMemo]
		if memo == nil {
			return &model.Drift{CheckedAt: run.GetCloseTime().AsTime(), Outages: []string{"the fleet: the check was cancelled or terminated"}}, nil
		}
		var found model.Drift
		if err := payloads.FromPayload(memo, &found); err != nil {
			return nil, fmt.Errorf("read the last check: %w", err)
		}
		return &found, nil
	}
	return nil, nil
}
