package store

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// behind knows of its newest run at once, and lists it only from a moment on.
type behind struct {
	client.Client
	newest   *workflowpb.WorkflowExecutionInfo
	listedAt time.Time
}

func (b behind) DescribeWorkflowExecution(context.Context, string, string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	if b.newest == nil {
		return nil, serviceerror.NewNotFound("no such workflow")
	}
	return &workflowservice.DescribeWorkflowExecutionResponse{WorkflowExecutionInfo: b.newest}, nil
}

func (b behind) ListWorkflow(context.Context, *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	if b.newest == nil || time.Now().Before(b.listedAt) {
		return &workflowservice.ListWorkflowExecutionsResponse{}, nil
	}
	return &workflowservice.ListWorkflowExecutionsResponse{Executions: []*workflowpb.WorkflowExecutionInfo{b.newest}}, nil
}

func TestEarlierRunsAreNotReadFromAListingThatLags(t *testing.T) {
	run := &workflowpb.WorkflowExecutionInfo{Execution: &commonpb.WorkflowExecution{RunId: "newest"}}
	for name, c := range map[string]struct {
		newest      *workflowpb.WorkflowExecutionInfo
		lag, waited time.Duration
		runs        int
		refusal     string
	}{
		"no run":  {},
		"in step": {newest: run, runs: 1},
		"late":    {newest: run, lag: 3 * time.Second, waited: 3 * time.Second, runs: 1},
		"never":   {newest: run, lag: time.Hour, waited: longestLagWait, refusal: "the newest run of rollout/shop is not in Temporal's listing yet"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				runs, err := runsOf(t.Context(), behind{newest: c.newest, listedAt: start.Add(c.lag)}, "rollout/shop")
				assert.Len(t, runs, c.runs)
				assert.Equal(t, c.waited, time.Since(start))
				if c.refusal == "" {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, c.refusal)
				}
			})
		})
	}
}
