package e2e

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/rollback"
)

// lagging leaves the runs that began after a moment out of its first listings.
type lagging struct {
	client.Client
	after    time.Time
	listings int
}

func (l *lagging) ListWorkflow(ctx context.Context, request *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	page, err := l.Client.ListWorkflow(ctx, request)
	if l.listings--; err == nil && l.listings >= 0 {
		page.Executions = slices.DeleteFunc(page.Executions, func(run *workflowpb.WorkflowExecutionInfo) bool { return run.GetStartTime().AsTime().After(l.after) })
	}
	return page, err
}

func rollbackWhileTheListingLags(s *story) {
	s.apply(0, s.wish("ibm", "lagging", "pools: {edge: {labels: {tier: good}}}"))
	behind := &lagging{Client: s.connection(), after: time.Now(), listings: 5}
	s.apply(0, s.wish("ibm", "lagging", "pools: {edge: {labels: {tier: bad}}}"))
	last, err := s.connection().DescribeWorkflowExecution(s.soon(), model.RolloutID("lagging"), "")
	s.must(err)

	record := rollback.Record{Client: behind, Payloads: s.payloads()}
	input, err := record.Input(s.soon(), model.Rollback{Of: "lagging"}, "")
	s.must(err)
	assert.Equal(s.t, []string{last.GetWorkflowExecutionInfo().GetFirstRunId()}, input.Rollback.Runs)
}
