package remote

import (
	"context"
	"fmt"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// Guardrails reads the bans and freezes.
func (t *Temporal) Guardrails(ctx context.Context) (model.Guardrails, error) {
	rules, err := store.ReadGuardrails(ctx, t.conn.Client, t.conn.DataConverter)
	if err != nil {
		return rules, fmt.Errorf("the shared rules cannot be read: %w", err)
	}
	return rules, nil
}

// EditGuardrails returns once the edit holds.
func (t *Temporal) EditGuardrails(ctx context.Context, edit model.GuardrailEdit) error {
	return store.EditGuardrails(ctx, t.conn.Client, t.conn.DataConverter, t.conn.TaskQueue, edit)
}

// RestoreGuardrails starts their workflow anew, from its last state or with no rules.
func (t *Temporal) RestoreGuardrails(ctx context.Context, empty bool) (model.Guardrails, error) {
	return store.RestoreGuardrails(ctx, t.conn.Client, t.conn.DataConverter, t.conn.TaskQueue, empty)
}

// Emergency gives one to an open run.
func (t *Temporal) Emergency(ctx context.Context, r Rollout, control model.Control) (string, error) {
	answer, err := t.Control(ctx, r, model.Emergency, control)
	if err == nil {
		return answer, nil
	}
	described, _ := t.describeRollout(ctx, r.Name)
	if run := described.GetWorkflowExecutionInfo(); isOpen(run.GetStatus()) && model.QueueFormat(run.GetTaskQueue()) < model.Format {
		return "", fmt.Errorf("rollout %s was started by an earlier release, and took no emergency. "+
			"End it with `starter abort %[1]s`, and start it again with --emergency (%w)", r.Name, err)
	}
	return "", err
}
