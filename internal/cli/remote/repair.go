package remote

import (
	"context"

	"github.com/refit/refit/internal/run"
)

// Disabled lists the add-ons that Refit disabled and has not seen enabled again.
func (t *Temporal) Disabled(ctx context.Context) ([]run.Disabled, error) {
	return run.FindDisabled(ctx, t.conn.Client)
}
