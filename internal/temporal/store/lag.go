package store

import (
	"context"
	"fmt"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/wait"
)

const (
	longestLagWait = 10 * time.Second
	lagPoll        = 100 * time.Millisecond
)

// AwaitVisible returns once Temporal's listing has caught up with a workflow ID's newest run, and with the children that outlived it.
// A listing that lags would make a run, or its last changes, look as if they had never been.
func AwaitVisible(ctx context.Context, c client.Client, workflowID string) error {
	described, err := c.DescribeWorkflowExecution(ctx, workflowID, "")
	if IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("describe %s: %w", workflowID, err)
	}
	run := described.GetWorkflowExecutionInfo()
	if err := awaitRow(ctx, c, run); err != nil || run.GetCloseTime() == nil {
		return err
	}
	// A backlog skips the start of a run that has ended, so these may be listed only after their parent's end.
	for _, child := range described.GetPendingChildren() {
		if err := AwaitVisible(ctx, c, child.GetWorkflowId()); err != nil {
			return err
		}
	}
	return nil
}

// awaitRow waits for an open run's start, or a closed run's end.
func awaitRow(ctx context.Context, c client.Client, run *workflowpb.WorkflowExecutionInfo) error {
	at := executionOf(run)
	query := fmt.Sprintf("RunId = %q", at.RunID)
	if run.GetCloseTime() != nil {
		query += " AND ExecutionStatus != 'Running'"
	}
	for deadline := time.Now().Add(longestLagWait); time.Now().Before(deadline); {
		switch listed, err := exists(ctx, c, query); {
		case err != nil:
			return fmt.Errorf("list the runs of %s: %w", at.WorkflowID, err)
		case listed:
			return nil
		}
		if err := wait.For(ctx, lagPoll); err != nil {
			return err
		}
	}
	return fmt.Errorf("the newest run of %s is not in Temporal's listing yet, so the record may lack changes. If this lasts, look at the server's visibility store", at.WorkflowID)
}
