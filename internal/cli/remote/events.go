package remote

import (
	"context"
	"slices"

	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/internal/model"
)

// EventsAfter returns the run's events that follow a number. The memo has the latest, and the
// history every earlier memo, which is read backwards for as far as it takes.
func (t *Temporal) EventsAfter(ctx context.Context, r Rollout, number int) []model.Event {
	events, err := t.eventsBackTo(ctx, r, number)
	if r.Open && transient(err) {
		return nil // the next look has them, in order
	}
	return slices.DeleteFunc(slices.Clone(events), func(e model.Event) bool { return e.Number <= number })
}

// eventsBackTo returns as many as it could read, even with an error. Their numbers show what is missing.
func (t *Temporal) eventsBackTo(ctx context.Context, r Rollout, number int) ([]model.Event, error) {
	events := r.Events
	lacking := func() bool { return len(events) > 0 && events[0].Number > number+1 }
	request := &workflowservice.GetWorkflowExecutionHistoryReverseRequest{
		Namespace: t.conn.Namespace,
		Execution: &commonpb.WorkflowExecution{WorkflowId: model.RolloutID(r.Name), RunId: r.latestRunID},
	}
	var runBefore string
	for lacking() && request.Execution.RunId != "" {
		page, err := t.historyPage(ctx, request)
		if err != nil {
			return events, err
		}
		for _, entry := range page.GetHistory().GetEvents() {
			if events, err = t.withEarlier(events, entry); err != nil {
				return events, err
			}
			runBefore = entry.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			request.Execution.RunId = runBefore
		}
	}
	return events, nil
}

func (t *Temporal) historyPage(ctx context.Context, request *workflowservice.GetWorkflowExecutionHistoryReverseRequest) (*workflowservice.GetWorkflowExecutionHistoryReverseResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return t.conn.Client.WorkflowService().GetWorkflowExecutionHistoryReverse(ctx, request)
}

// withEarlier puts in front of the events those that an entry of the history published before them.
func (t *Temporal) withEarlier(events []model.Event, entry *historypb.HistoryEvent) ([]model.Event, error) {
	var published struct {
		Events []model.Event `json:"events"`
	}
	err := t.readMemo(entry.GetWorkflowPropertiesModifiedEventAttributes().GetUpsertedMemo(), model.ProgressMemo, &published)
	earlier := slices.DeleteFunc(published.Events, func(e model.Event) bool { return e.Number >= events[0].Number })
	if len(earlier) == 0 {
		return events, err
	}
	return append(earlier, events...), err
}
