package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
)

// leftUnfinished lists the clusters that the rollout's last run did not see through, if that is known.
func (a *Activities) leftUnfinished(ctx context.Context, name string) (keys []string, known bool) {
	for run, err := range store.Runs(ctx, a.Temporal, a.Payloads, name) {
		if err != nil {
			return nil, false
		}
		if run.LastRunID == activity.GetInfo(ctx).WorkflowExecution.RunID {
			continue
		}
		report, err := store.ReadReport(ctx, a.Temporal, a.Payloads, run)
		keys, known = plan.Unfinished(report)
		return keys, known && err == nil
	}
	return nil, true
}
