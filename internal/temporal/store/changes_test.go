package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/refit/refit/internal/model"
)

// listed answers a query with the runs under its first term, in pages.
type listed struct {
	client.Client
	runs  map[string][]*workflowpb.WorkflowExecutionInfo
	pages int
}

func (l *listed) ListWorkflow(_ context.Context, request *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	term, _, _ := strings.Cut(request.GetQuery(), " AND ")
	runs, known := l.runs[term]
	if l.pages++; !known {
		return nil, errors.New("the server is away")
	}
	from, _ := strconv.Atoi(string(request.GetNextPageToken()))
	to := min(from+int(request.GetPageSize()), len(runs))
	page := &workflowservice.ListWorkflowExecutionsResponse{Executions: runs[from:to]}
	if to < len(runs) {
		page.NextPageToken = []byte(strconv.Itoa(to))
	}
	return page, nil
}

const everyChange = "WorkflowType IN ('Addon', 'Pool')"

func minutesAgo(n int) time.Time {
	return time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC).Add(-time.Duration(n) * time.Minute)
}

func closedRun(t *testing.T, id, firstID string, age int) *workflowpb.WorkflowExecutionInfo {
	memo, err := converter.GetDefaultDataConverter().ToPayload(model.Change{
		FirstRunID: firstID, Cluster: model.Cluster{Name: "shop"}, Origin: model.Origin{Request: model.Request{By: "ana"}},
		Result: model.ChangeResult{Record: model.Record{Wrote: true}},
	})
	require.NoError(t, err)
	return &workflowpb.WorkflowExecutionInfo{
		Execution: &commonpb.WorkflowExecution{RunId: id}, StartTime: timestamppb.New(minutesAgo(age)), CloseTime: timestamppb.New(minutesAgo(age)),
		Memo: &commonpb.Memo{Fields: map[string]*commonpb.Payload{model.ChangeMemo: memo}},
	}
}

func runIDs(t *testing.T, c client.Client, filter ChangeFilter) (ids []string) {
	for change, err := range Changes(t.Context(), c, converter.GetDefaultDataConverter(), filter) {
		require.NoError(t, err)
		ids = append(ids, change.Run.RunID)
	}
	return ids
}

func TestSeveralQueriesReadAsOneAcrossPages(t *testing.T) {
	const named = "RefitCluster = 'shop'"
	server := &listed{runs: map[string][]*workflowpb.WorkflowExecutionInfo{}}
	var want []string
	for i := range firstPageSize + 2*pageSize {
		id := fmt.Sprint("run-", i)
		want = append(want, id)
		for _, term := range [][]string{{named}, {unnamed}, {named, unnamed}}[i%3] {
			server.runs[term] = append(server.runs[term], closedRun(t, id, id, i))
		}
	}
	assert.Equal(t, want, runIDs(t, server, ChangeFilter{Clusters: []string{"shop"}}))
}

func TestOpenChangesTakeTheirPlaceInTimeAndComeOnce(t *testing.T) {
	open := func(id string, age int) *workflowpb.WorkflowExecutionInfo {
		run := closedRun(t, id, id, age)
		run.CloseTime = nil
		return run
	}
	server := &listed{runs: map[string][]*workflowpb.WorkflowExecutionInfo{everyChange: {
		open("oldest", 9), open("closing", 3), open("newest", 0),
		closedRun(t, "closing", "closing", 1), closedRun(t, "after a reset", "displaced", 2), closedRun(t, "displaced", "displaced", 4), closedRun(t, "plain", "plain", 5),
	}}}
	assert.Equal(t, []string{"newest", "after a reset", "closing", "plain", "oldest"}, runIDs(t, server, ChangeFilter{}))
}

func TestTheNewestChangeCostsOnePage(t *testing.T) {
	server := &listed{runs: map[string][]*workflowpb.WorkflowExecutionInfo{}}
	for i := range 3 * firstPageSize {
		server.runs[everyChange] = append(server.runs[everyChange], closedRun(t, strconv.Itoa(i), strconv.Itoa(i), i))
	}
	for _, err := range Changes(t.Context(), server, converter.GetDefaultDataConverter(), ChangeFilter{}) {
		require.NoError(t, err)
		break
	}
	assert.Equal(t, 1, server.pages)
}

func TestAListingThatFailsIsNoEmptyRecord(t *testing.T) {
	var errs []error
	for _, err := range Changes(t.Context(), &listed{}, converter.GetDefaultDataConverter(), ChangeFilter{}) {
		errs = append(errs, err)
	}
	require.Len(t, errs, 1)
	assert.ErrorContains(t, errs[0], "the server is away")
}
