package remote

import (
	"context"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/rollback"
)

// Record is what a rollback is made from.
func (t *Temporal) Record() rollback.Record {
	return rollback.Record{Client: t.conn.Client, Payloads: t.conn.DataConverter}
}

// RollbackInput is rollback.Record.Input, with FindRun's errors for a name or a run that is unknown.
func (t *Temporal) RollbackInput(ctx context.Context, asked model.Rollback, runID string) (model.RolloutInput, error) {
	if _, err := t.FindRun(ctx, asked.Of, runID); err != nil {
		return model.RolloutInput{}, err
	}
	return t.Record().Input(ctx, asked, runID)
}
