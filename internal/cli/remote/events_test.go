package remote

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/connect"
)

// reversedHistories serves each run's entries one to a page, and then an empty page.
type reversedHistories struct {
	workflowservice.WorkflowServiceClient
	runs map[string][]*historypb.HistoryEvent
}

func (h reversedHistories) GetWorkflowExecutionHistoryReverse(
	_ context.Context, request *workflowservice.GetWorkflowExecutionHistoryReverseRequest, _ ...grpc.CallOption,
) (*workflowservice.GetWorkflowExecutionHistoryReverseResponse, error) {
	page, entries, at := &workflowservice.GetWorkflowExecutionHistoryReverseResponse{}, h.runs[request.GetExecution().GetRunId()], len(request.GetNextPageToken())
	if at < len(entries) {
		page.History, page.NextPageToken = &historypb.History{Events: entries[at : at+1]}, make([]byte, at+1)
	}
	return page, nil
}

type historyClient struct {
	client.Client
	histories reversedHistories
}

func (c historyClient) WorkflowService() workflowservice.WorkflowServiceClient { return c.histories }

func numbered(first, last int) (events []model.Event) {
	for number := first; number <= last; number++ {
		events = append(events, model.Event{Number: number})
	}
	return events
}

func TestEventsAreFoundAcrossAContinueAsNew(t *testing.T) {
	payloads := converter.GetDefaultDataConverter()
	published := func(first, last int) *historypb.HistoryEvent {
		payload, err := payloads.ToPayload(model.Progress{Events: numbered(first, last)})
		require.NoError(t, err)
		memo := &commonpb.Memo{Fields: map[string]*commonpb.Payload{model.ProgressMemo: payload}}
		return &historypb.HistoryEvent{Attributes: &historypb.HistoryEvent_WorkflowPropertiesModifiedEventAttributes{
			WorkflowPropertiesModifiedEventAttributes: &historypb.WorkflowPropertiesModifiedEventAttributes{UpsertedMemo: memo},
		}}
	}
	startedAfter := func(run string) *historypb.HistoryEvent {
		return &historypb.HistoryEvent{Attributes: &historypb.HistoryEvent_WorkflowExecutionStartedEventAttributes{
			WorkflowExecutionStartedEventAttributes: &historypb.WorkflowExecutionStartedEventAttributes{ContinuedExecutionRunId: run},
		}}
	}
	server := historyClient{histories: reversedHistories{runs: map[string][]*historypb.HistoryEvent{
		"second": {published(9, 12), published(7, 9), published(5, 8), startedAfter("first")},
		"first":  {published(2, 4), published(1, 2), startedAfter("")},
	}}}
	remote := &Temporal{conn: &connect.Conn{Client: server, DataConverter: payloads}}
	looked := Rollout{Progress: model.Progress{Events: numbered(7, 9)}, latestRunID: "second"}
	for after := range 9 {
		assert.Equal(t, numbered(after+1, 9), remote.EventsAfter(t.Context(), looked, after))
	}
}
