// Package remote is the CLI's side of Temporal. It starts workflows by name,
// and reads runs from what the server holds, so that looking needs no worker.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc/codes"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/connect"
	"github.com/refit/refit/internal/wait"
)

const (
	callTimeout  = 10 * time.Second
	pollInterval = 500 * time.Millisecond
	// workerPatience covers a worker that was started just before this command.
	workerPatience = 4 * time.Second
)

// Temporal is an open connection.
type Temporal struct {
	conn *connect.Conn
	// ui is the Web UI's address, or empty if nobody knows it.
	ui string
}

// Dial connects as the environment says.
func Dial(ctx context.Context) (*Temporal, error) {
	conn, err := connect.Dial(ctx, connect.Options{})
	if err != nil {
		return nil, err
	}
	return &Temporal{conn: conn, ui: conn.UIAddress(ctx, os.Getenv("REFIT_UI_URL"))}, nil
}

// Close closes the connection.
func (t *Temporal) Close() { t.conn.Close() }

// RequireWorker fails unless a worker has polled the task queue lately.
func (t *Temporal) RequireWorker(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, workerPatience+callTimeout)
	defer cancel()
	for began := time.Now(); time.Since(began) < workerPatience; {
		queue, err := t.conn.Client.DescribeTaskQueue(ctx, model.CurrentQueue(t.conn.TaskQueue), enumspb.TASK_QUEUE_TYPE_WORKFLOW)
		if err != nil {
			return fmt.Errorf("look for a worker: %w", err)
		}
		if len(queue.GetPollers()) > 0 {
			return nil
		}
		if err := wait.For(ctx, pollInterval/2); err != nil {
			return err
		}
	}
	return fmt.Errorf("no worker polls the task queue %q at %s, or only one that is older than this starter: "+
		"start `worker` or `standalone`, upgrade it, or check REFIT_TASK_QUEUE and TEMPORAL_NAMESPACE", t.conn.TaskQueue, t.conn.Address)
}

// link is the workflow's page in the Web UI, or "" if nobody knows where that is.
func (t *Temporal) link(workflowID string) string {
	if t.ui == "" {
		return ""
	}
	return t.ui + "/namespaces/" + url.PathEscape(t.conn.Namespace) + "/workflows/" + url.PathEscape(workflowID)
}

type description = workflowservice.DescribeWorkflowExecutionResponse

// describe asks the service itself, as the SDK's answer leaves out what is pending.
func (t *Temporal) describe(ctx context.Context, workflowID, runID string) (*description, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return t.conn.Client.WorkflowService().DescribeWorkflowExecution(ctx, &workflowservice.DescribeWorkflowExecutionRequest{
		Namespace: t.conn.Namespace,
		Execution: &commonpb.WorkflowExecution{WorkflowId: workflowID, RunId: runID},
	})
}

// readMemo leaves value as it is if the memo lacks the key.
func (t *Temporal) readMemo(memo *commonpb.Memo, key string, value any) error {
	payload := memo.GetFields()[key]
	if payload == nil {
		return nil
	}
	if err := t.conn.DataConverter.FromPayload(payload, value); err != nil {
		return fmt.Errorf("read the run's %s: %w", key, err)
	}
	return nil
}

// startOptions makes a start fail if the ID is in use. By default the SDK would return the other run.
func (t *Temporal) startOptions(id, summary string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:                                       id,
		TaskQueue:                                model.CurrentQueue(t.conn.TaskQueue),
		StaticSummary:                            summary,
		WorkflowIDConflictPolicy:                 enumspb.WORKFLOW_ID_CONFLICT_POLICY_FAIL,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
}

func isOpen(status enumspb.WorkflowExecutionStatus) bool {
	return status == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING || status == enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW ||
		status == enumspb.WORKFLOW_EXECUTION_STATUS_PAUSED
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// transient reports whether the error is of a server that is down, restarting or busy.
func transient(err error) bool {
	if refusal, ok := errors.AsType[serviceerror.ServiceError](err); ok {
		switch refusal.Status().Code() {
		case codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Internal, codes.Aborted, codes.Canceled:
			return true
		}
	}
	return errors.Is(err, context.DeadlineExceeded)
}
