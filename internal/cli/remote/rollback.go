package remote

import (
	"context"
	"slices"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/rollback"
	"github.com/refit/refit/internal/temporal/store"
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

// RollbacksOf returns the rollbacks that were asked to put the run back, oldest first and without their clusters.
func (t *Temporal) RollbacksOf(ctx context.Context, run store.Run) (rollbacks []Rollout, err error) {
	for later, err := range t.Runs(ctx, model.RollbackName(run.Name)) {
		if err != nil {
			return nil, err
		}
		if later.Progress.StartedAt.Before(run.Progress.StartedAt) {
			break
		}
		input, err := t.ReadInput(ctx, later)
		if err != nil {
			return nil, err
		}
		if input.Rollback != nil && slices.Contains(input.Rollback.Runs, run.ID) {
			rollbacks = append(rollbacks, t.rolloutOf(later))
		}
	}
	slices.Reverse(rollbacks)
	return rollbacks, nil
}
