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

// AwaitListed returns once Temporal's listing has caught up with a workflow ID's newest run, and so with what came before it.
// A listing that lags would make a run, or its last changes, look as if they had never been.
func AwaitListed(ctx context.Context, c client.Client, workflowID string) error {
	described, err := c.DescribeWorkflowExecution(ctx, workflowID, "")
	if IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("describe %s: %w", workflowID, err)
	}
	query := caughtUpWith(described.GetWorkflowExecutionInfo())
	for deadline := time.Now().Add(longestLagWait); time.Now().Before(deadline); {
		switch listed, err := exists(ctx, c, query); {
		case err != nil:
			return fmt.Errorf("list the runs of %s: %w", workflowID, err)
		case listed:
			return nil
		}
		if err := wait.For(ctx, lagPoll); err != nil {
			return err
		}
	}
	return fmt.Errorf("the newest run of %s is not in Temporal's listing yet, so the record may lack changes. Try again; if this lasts, look at the server's visibility store", workflowID)
}

// caughtUpWith finds a closed run's end, or an open run's start. The first part of a long run may have passed retention.
func caughtUpWith(run *workflowpb.WorkflowExecutionInfo) (query string) {
	id := run.GetExecution().GetRunId()
	if run.GetCloseTime() != nil {
		return fmt.Sprintf("RunId = %q AND ExecutionStatus != 'Running'", id)
	}
	// Without the workflow's ID, SQLite reads every row.
	return fmt.Sprintf("WorkflowId = %q AND RunId IN (%q, %q)", run.GetExecution().GetWorkflowId(), run.GetFirstRunId(), id)
}
