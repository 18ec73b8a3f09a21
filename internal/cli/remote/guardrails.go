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
		return rules, fmt.Errorf("the bans and freezes cannot be read: %w", err)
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
