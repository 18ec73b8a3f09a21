package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

// listing pages through several queries as if they were one, in Temporal's order: open runs, then the last to close.
type listing struct {
	client  client.Client
	cursors []*cursor
	lastRun string
}

type cursor struct {
	query string
	page  []*workflowpb.WorkflowExecutionInfo
	token []byte
	ended bool
}

func newListing(c client.Client, queries ...string) *listing {
	l := &listing{client: c}
	for _, query := range queries {
		l.cursors = append(l.cursors, &cursor{query: query})
	}
	return l
}

// next returns size more runs, or fewer if those are the last.
func (l *listing) next(ctx context.Context, size int) (runs []*workflowpb.WorkflowExecutionInfo, err error) {
	for len(runs) < size {
		for _, c := range l.cursors {
			if err := l.fill(ctx, c, size); err != nil {
				return nil, err
			}
		}
		if l.cursors = slices.DeleteFunc(l.cursors, func(c *cursor) bool { return len(c.page) == 0 }); len(l.cursors) == 0 {
			break
		}
		first := slices.MinFunc(l.cursors, func(a, b *cursor) int { return listOrder(a.page[0], b.page[0]) })
		run := first.page[0]
		if first.page = first.page[1:]; run.GetExecution().GetRunId() != l.lastRun {
			runs, l.lastRun = append(runs, run), run.GetExecution().GetRunId()
		}
	}
	return runs, nil
}

func (l *listing) fill(ctx context.Context, c *cursor, size int) error {
	for len(c.page) == 0 && !c.ended {
		page, err := l.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: c.query, PageSize: int32(size), NextPageToken: c.token})
		if err != nil {
			return err
		}
		c.page, c.token, c.ended = page.GetExecutions(), page.GetNextPageToken(), len(page.GetNextPageToken()) == 0
	}
	return nil
}

func listOrder(a, b *workflowpb.WorkflowExecutionInfo) int {
	closed := func(run *workflowpb.WorkflowExecutionInfo) int64 {
		if run.GetCloseTime() == nil {
			return math.MaxInt64
		}
		return run.GetCloseTime().AsTime().UnixNano()
	}
	return cmp.Or(cmp.Compare(closed(b), closed(a)), newestFirst(a, b), cmp.Compare(a.GetExecution().GetRunId(), b.GetExecution().GetRunId()))
}

// List returns every page of the runs that a visibility query finds.
func List(ctx context.Context, c client.Client, query string) (runs []*workflowpb.WorkflowExecutionInfo, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query}
	for {
		page, err := c.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		runs = append(runs, page.GetExecutions()...)
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

func startOf(run *workflowpb.WorkflowExecutionInfo) time.Time { return run.GetStartTime().AsTime() }

func executionOf(run *workflowpb.WorkflowExecutionInfo) model.Execution {
	return model.Execution{WorkflowID: run.GetExecution().GetWorkflowId(), RunID: run.GetExecution().GetRunId()}
}

// runsOf lists the runs of a workflow ID, newest first, except those in passedOver.
func runsOf(ctx context.Context, c client.Client, workflowID string, passedOver ...string) ([]*workflowpb.WorkflowExecutionInfo, error) {
	if _, err := awaitNewest(ctx, c, workflowID, time.Now().Add(longestLagWait)); err != nil {
		return nil, err
	}
	runs, err := List(ctx, c, fmt.Sprintf("WorkflowId = %q", workflowID))
	if err != nil {
		return nil, fmt.Errorf("list the runs of %s: %w", workflowID, err)
	}
	slices.SortFunc(runs, newestFirst)
	return slices.DeleteFunc(runs, func(run *workflowpb.WorkflowExecutionInfo) bool {
		return slices.Contains(passedOver, run.GetExecution().GetRunId())
	}), nil
}

func newestFirst(a, b *workflowpb.WorkflowExecutionInfo) int { return startOf(b).Compare(startOf(a)) }
