package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

func firstEvent(ctx context.Context, c client.Client, workflowID, runID string, filter enumspb.HistoryEventFilterType) (*historypb.HistoryEvent, error) {
	history := c.GetWorkflowHistory(ctx, workflowID, runID, false, filter)
	if !history.HasNext() {
		return nil, fmt.Errorf("%s has no history", workflowID)
	}
	return history.Next()
}

func startEvent(ctx context.Context, c client.Client, run model.Execution) (*historypb.WorkflowExecutionStartedEventAttributes, error) {
	event, err := firstEvent(ctx, c, run.WorkflowID, run.RunID, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	return event.GetWorkflowExecutionStartedEventAttributes(), err
}

// resultIn is a workflow's result, however it closed. Other events have none.
func resultIn(event *historypb.HistoryEvent) *commonpb.Payloads {
	return cmp.Or(
		event.GetWorkflowExecutionCompletedEventAttributes().GetResult(),
		event.GetWorkflowExecutionFailedEventAttributes().GetFailure().GetApplicationFailureInfo().GetDetails(),
		event.GetWorkflowExecutionCanceledEventAttributes().GetDetails(),
	)
}

// events yields a run's history. It ends with its first error.
func events(ctx context.Context, c client.Client, workflowID, runID string) iter.Seq2[*historypb.HistoryEvent, error] {
	return func(yield func(*historypb.HistoryEvent, error) bool) {
		history := c.GetWorkflowHistory(ctx, workflowID, runID, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for history.HasNext() {
			if event, err := history.Next(); !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// IsNotFound reports whether Temporal has no such workflow or schedule.
func IsNotFound(err error) bool {
	_, missing := errors.AsType[*serviceerror.NotFound](err)
	return missing
}

// lacksKey reports whether the codec withheld a history because it cannot decrypt it.
func lacksKey(err error) bool {
	_, withheld := errors.AsType[*serviceerror.FailedPrecondition](err)
	return withheld
}
