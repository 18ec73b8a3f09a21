package store

import (
	"context"
	"fmt"

	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

// ReadUnverified returns the clusters that a rollout's last run with checks left unverified. It ignores the run IDs in passedOver.
func ReadUnverified(ctx context.Context, c client.Client, name string, passedOver ...string) (unverified model.Unverified, err error) {
	id := model.RolloutID(name)
	runs, err := runsOf(ctx, c, id, passedOver...)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		// A listing lags, so it can rule out only a run that it already shows as closed.
		if run.GetCloseTime() != nil && run.GetMemo().GetFields()[model.UnverifiedMemo] == nil {
			continue
		}
		described, err := c.DescribeWorkflow(ctx, id, run.GetExecution().GetRunId())
		switch {
		case IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("describe %s: %w", id, err)
		case described.Memo.GetFields()[model.UnverifiedMemo] != nil:
			err = described.GetMemoValue(model.UnverifiedMemo, &unverified)
			return unverified, err
		}
	}
	return nil, nil
}
