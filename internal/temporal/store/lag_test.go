package store

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// lateRun says when the listing shows a run's start, and its end. One whose end is zero is open.
type lateRun struct {
	start, end time.Duration
	child      string
}

// behind describes its runs at once, and lists them late. Each has its workflow's ID for its own.
type behind struct {
	client.Client
	runs  map[string]lateRun
	since time.Time
}

func (b behind) DescribeWorkflowExecution(_ context.Context, id, _ string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	run, found := b.runs[id]
	if !found {
		return nil, serviceerror.NewNotFound("no such workflow")
	}
	info := &workflowpb.WorkflowExecutionInfo{Execution: &commonpb.WorkflowExecution{WorkflowId: id, RunId: id}}
	if run.end > 0 {
		info.CloseTime = timestamppb.New(b.since)
	}
	return &workflowservice.DescribeWorkflowExecutionResponse{
		WorkflowExecutionInfo: info, PendingChildren: []*workflowpb.PendingChildExecutionInfo{{WorkflowId: run.child}},
	}, nil
}

func (b behind) ListWorkflow(_ context.Context, request *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	page := &workflowservice.ListWorkflowExecutionsResponse{}
	for id, run := range b.runs {
		due := run.start
		if strings.Contains(request.GetQuery(), "ExecutionStatus != 'Running'") {
			due = run.end
		}
		if strings.Contains(request.GetQuery(), strconv.Quote(id)) && time.Since(b.since) >= due {
			page.Executions = append(page.Executions, &workflowpb.WorkflowExecutionInfo{})
		}
	}
	return page, nil
}

func TestDisabledAddonsAreNotReadFromAListingThatLags(t *testing.T) {
	const second, never = time.Second, time.Hour
	for name, c := range map[string]struct {
		runs    map[string]lateRun
		waited  time.Duration
		refusal string
	}{
		"no run":                      {},
		"in step":                     {runs: map[string]lateRun{"rollout": {}}},
		"a late start":                {runs: map[string]lateRun{"rollout": {start: 3 * second}}, waited: 3 * second},
		"a late end":                  {runs: map[string]lateRun{"rollout": {end: 4 * second}}, waited: 4 * second},
		"an open run's child":         {runs: map[string]lateRun{"rollout": {child: "cluster"}, "cluster": {start: never}}},
		"an end that is never listed": {runs: map[string]lateRun{"rollout": {end: never}}, waited: longestLagWait, refusal: "the newest run of rollout is not in Temporal's listing yet"},
		"changes that outlived it": {
			runs:   map[string]lateRun{"rollout": {end: second, child: "cluster"}, "cluster": {end: 2 * second, child: "addon"}, "addon": {start: 5 * second}},
			waited: 5 * second,
		},
		"one deadline for a run and its children": {
			runs:   map[string]lateRun{"rollout": {end: 8 * second, child: "cluster"}, "cluster": {start: 16 * second}},
			waited: longestLagWait, refusal: "the newest run of cluster is not",
		},
		"a child that is listed by the deadline": {
			runs:   map[string]lateRun{"rollout": {end: longestLagWait, child: "cluster"}, "cluster": {}},
			waited: longestLagWait,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := behind{runs: c.runs, since: time.Now()}
				_, err := FindKeptAsOf(t.Context(), server, "rollout")
				assert.Equal(t, c.waited, time.Since(server.since))
				if c.refusal == "" {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, c.refusal)
				}
			})
		})
	}
}

func TestEarlierRunsWaitForTheirOwnRowAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := behind{runs: map[string]lateRun{"rollout": {end: time.Second, child: "cluster"}, "cluster": {start: time.Hour}}, since: time.Now()}
		_, err := runsOf(t.Context(), server, "rollout")
		assert.NoError(t, err)
		assert.Equal(t, time.Second, time.Since(server.since))
	})
}
