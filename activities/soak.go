package activities

import (
	"context"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
)

// ReadSoak reads a batch of changed clusters afresh, and says of each whether it is as it was left.
func (a *Activities) ReadSoak(ctx context.Context, in model.Soak) ([]model.Polled, error) {
	batch := make([]model.Soaking, len(in.Clusters))
	for i, c := range in.Clusters {
		batch[i] = model.Soaking{Cluster: c.Cluster, Changed: in.Settings.AttachWishes(in.Changed[c.Changed])}
	}
	return a.readSoaking(ctx, batch, plan.Vouch)
}

// CheckSoaking is ReadSoak for a caller that does not know which versions it left, so it judges health alone.
func (a *Activities) CheckSoaking(ctx context.Context, batch []model.Soaking) ([]model.Polled, error) {
	return a.readSoaking(ctx, batch, plan.JudgeSoak)
}

// readSoaking gives a cluster that cannot be read neither a pass nor a fail.
func (a *Activities) readSoaking(
	ctx context.Context, batch []model.Soaking, judge func(model.Wishes, plan.Facts) (model.Verdict, string),
) ([]model.Polled, error) {
	defer keepAlive(ctx)()
	reads := make([]model.Polled, len(batch))
	observe.Each(len(batch), batchReaders, func(i int) {
		facts := plan.Facts{Cluster: batch[i].Cluster}
		client, err := a.client(facts.Cluster)
		if err == nil {
			facts.Cluster, err = observe.Refresh(ctx, client, facts.Cluster)
		}
		if err == nil {
			facts, err = observe.State(ctx, client, batch[i].Changed, facts)
		}
		if err != nil {
			reads[i] = model.Polled{Verdict: model.Underway, Reason: text.Clip("it cannot be read: "+err.Error(), longestReason)}
			return
		}
		reads[i].Verdict, reads[i].Reason = judge(batch[i].Changed, facts)
	})
	return reads, ctx.Err()
}
