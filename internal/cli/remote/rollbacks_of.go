package remote

import (
	"context"
	"slices"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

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
