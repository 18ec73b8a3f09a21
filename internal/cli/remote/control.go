package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/wait"
)

// controlTimeout outlasts the five seconds for which Temporal still sends a run's tasks to a dead worker.
const controlTimeout = 15 * time.Second

// Control sends an operator's command to an open run, and returns the run's answer.
func (t *Temporal) Control(ctx context.Context, r Rollout, action string, control model.Control) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	for {
		answer, err := t.update(ctx, r, action, control)
		refusal, refused := errors.AsType[*temporal.ApplicationError](err)
		switch {
		case err == nil:
			return answer, nil
		case ctx.Err() != nil:
			return "", fmt.Errorf("no worker answered, so the %s may or may not take effect: check that `worker` is running, and send it again", action)
		case store.IsNotFound(err):
			return "", fmt.Errorf("rollout %s has ended; `starter status %[1]s` shows its result", r.Name)
		case refused && refusal.Type() != overtakenUpdate:
			return "", errors.New(refusal.Message())
		case !refused && !undelivered(err):
			return "", err
		}
		_ = wait.For(ctx, pollInterval/2)
	}
}

// undelivered says whether an update is worth sending again. The server calls a run not ready when it has thrown away
// the task that held the update, as it does when news arrives while the run is continuing as new.
func undelivered(err error) bool {
	return transient(err) || is[*serviceerror.WorkflowNotReady](err) || is[*client.WorkflowUpdateServiceTimeoutOrCanceledError](err)
}

// overtakenUpdate is the server's word for an update whose run closed, perhaps to continue as new.
const overtakenUpdate = "AcceptedUpdateCompletedWorkflow"

func (t *Temporal) update(ctx context.Context, r Rollout, action string, control model.Control) (answer string, err error) {
	handle, err := t.conn.Client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID:          model.RolloutID(r.Name),
		FirstExecutionRunID: r.RunID,
		UpdateName:          action,
		Args:                []any{control},
		WaitForStage:        client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = handle.Get(ctx, &answer)
	}
	return answer, err
}

// Emergency lets an open run pass windows, and the freezes that the control names.
func (t *Temporal) Emergency(ctx context.Context, r Rollout, control model.Control) (string, error) {
	answer, err := t.Control(ctx, r, model.Emergency, control)
	if err == nil {
		return answer, nil
	}
	described, _ := t.describeRollout(ctx, r.Name)
	if run := described.GetWorkflowExecutionInfo(); isOpen(run.GetStatus()) && model.QueueFormat(run.GetTaskQueue()) < model.Format {
		return "", fmt.Errorf("rollout %s was started by an earlier release of Refit, so it cannot take --emergency. "+
			"End it with `starter abort %[1]s`, and start it again with --emergency (%w)", r.Name, err)
	}
	return "", err
}
