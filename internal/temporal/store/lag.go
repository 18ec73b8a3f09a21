package store

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/wait"
)

const (
	longestLagWait = 10 * time.Second
	// lagPoll leaves room for others: a server allows 10 listings a second unless it is told otherwise.
	lagPoll = 250 * time.Millisecond
)

// AwaitVisible returns once Temporal's listing has caught up with a workflow ID's newest run, and with the children that outlived it.
// A listing that lags would make a run, or its last changes, look as if they had never been.
func AwaitVisible(ctx context.Context, c client.Client, workflowID string) error {
	deadline := time.Now().Add(longestLagWait)
	for due := []string{workflowID}; len(due) > 0; due = due[1:] {
		described, err := awaitNewest(ctx, c, due[0], deadline)
		if err != nil {
			return err
		}
		// A backlog skips the start of a run that has ended, so these may be listed only after their parent's end.
		if described.GetWorkflowExecutionInfo().GetCloseTime() != nil {
			for _, child := range described.GetPendingChildren() {
				due = append(due, child.GetWorkflowId())
			}
		}
	}
	return nil
}

// awaitNewest waits for the start of a workflow ID's newest run, or for its end if it is closed. It returns nil if there is no run.
// It looks once even after the deadline, which a long walk over a current listing may pass.
func awaitNewest(ctx context.Context, c client.Client, workflowID string, deadline time.Time) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	described, err := c.DescribeWorkflowExecution(ctx, workflowID, "")
	if IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("describe %s: %w", workflowID, err)
	}
	run := described.GetWorkflowExecutionInfo()
	query := fmt.Sprintf("RunId = %q", executionOf(run).RunID)
	if run.GetCloseTime() != nil {
		query += " AND ExecutionStatus != 'Running'"
	}
	for {
		switch listed, err := exists(ctx, c, query); {
		case err != nil:
			return nil, fmt.Errorf("list the runs of %s: %w", workflowID, err)
		case listed:
			return described, nil
		case !time.Now().Before(deadline):
			return nil, fmt.Errorf("the newest run of %s is not in Temporal's listing yet, so the record may lack changes. If this lasts, look at the server's visibility store", workflowID)
		}
		if err := wait.For(ctx, lagPoll); err != nil {
			return nil, err
		}
	}
}
