package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/observe/checks"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
)

// ReadSoak reads a batch of changed clusters afresh, and says of each whether it is as it was left, and passes its checks.
func (a *Activities) ReadSoak(ctx context.Context, in model.Soak) ([]model.Soaked, error) {
	defer keepAlive(ctx)()
	// Clusters that are slow to answer must not cost the readings of the others.
	whole := ctx
	ctx, cancel := context.WithDeadline(ctx, activity.GetInfo(ctx).Deadline.Add(-model.AttemptTimeout))
	defer cancel()
	reads := make([]model.Soaked, len(in.Clusters))
	observe.Each(len(reads), batchReaders, func(i int) {
		c := in.Clusters[i]
		changed := in.Settings.AttachWishes(in.Changed[c.Changed])
		reads[i].Verdict, reads[i].Reason = a.readSoaking(ctx, c.Cluster, changed, func(changed model.Wishes, facts plan.Facts) (model.Verdict, string) {
			reads[i].Unhealthy, reads[i].Drifted = plan.Unhealthy(changed, facts), plan.Drifted(changed, facts)
			return plan.Vouch(changed, facts)
		})
		if account, err := a.Accounts.Get(c.Cluster.Provider, c.Cluster.Account); err == nil {
			readings := append(readChecks(ctx, account, c.Cluster, changed.Checks), checks.Pools(ctx, account, c.Cluster, changed.Pools)...)
			reads[i] = plan.WithChecks(reads[i], changed.Checks, readings, c.Streaks)
		}
	})
	return reads, whole.Err()
}

// CheckSoaking is ReadSoak for a caller that does not know which versions it left, so it judges health alone.
func (a *Activities) CheckSoaking(ctx context.Context, batch []model.Soaking) ([]model.Polled, error) {
	defer keepAlive(ctx)()
	reads := make([]model.Polled, len(batch))
	observe.Each(len(batch), batchReaders, func(i int) {
		reads[i].Verdict, reads[i].Reason = a.readSoaking(ctx, batch[i].Cluster, batch[i].Changed, plan.JudgeSoak)
	})
	return reads, ctx.Err()
}

// readSoaking gives a cluster that cannot be read neither a pass nor a fail.
func (a *Activities) readSoaking(
	ctx context.Context, cluster model.Cluster, changed model.Wishes, judge func(model.Wishes, plan.Facts) (model.Verdict, string),
) (model.Verdict, string) {
	var facts plan.Facts
	client, err := a.client(cluster)
	if err == nil {
		facts.Cluster, err = observe.Refresh(ctx, client, cluster)
	}
	if err == nil {
		facts, err = observe.State(ctx, client, changed, facts)
	}
	if err != nil {
		return model.Underway, text.Clip("it cannot be read: "+err.Error(), longestReason)
	}
	return judge(changed, facts)
}
