package activities

import (
	"context"
	"errors"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// SetPool reads a pool, and writes whatever then differs from the wish.
func (a *Activities) SetPool(ctx context.Context, in model.PoolRef) (model.PoolWritten, error) {
	ctx, t, end := a.begin(ctx, in.GiveUpAt)
	defer end()
	client, diff, err := t.diffPool(ctx, in)
	if err != nil {
		return model.PoolWritten{}, err
	}
	if diff.Empty() {
		return model.PoolWritten{Wish: in.Wish, AsWished: diff.Write.Current.Applying == ""}, nil
	}
	if beyond := plan.Unconfirmed(diff.Edits, in.Confirmed); in.Confirmed != nil && len(beyond) > 0 {
		return model.PoolWritten{}, giveUp(model.Refused, "it has changed since the plan was confirmed, and would now also need: "+
			model.PoolChange{Edits: beyond}.Summary()+"; plan again")
	}
	written := model.PoolWritten{Wish: diff.Remember(in.Wish), Sent: true, Edits: diff.Edits}
	var failure error
	err = t.write(ctx, in.Deadline, func(ctx context.Context) error {
		failure = client.SetPool(ctx, in.Cluster, diff.Write)
		return failure
	})
	// A lost reply goes back to the workflow as it is.
	if part, ok := errors.AsType[*provider.Error](failure); ok && part.Partial && part.Kind != provider.Unavailable && in.ReportPart {
		return written, store.Failure(model.PartWritten, text.Clip(part.Message, longestReason), written)
	}
	return written, err
}

// AwaitPool reads a pool back until it, and its nodes, are as wished.
func (a *Activities) AwaitPool(ctx context.Context, in model.PoolPoll) (model.Polled, error) {
	ctx, t, end := a.begin(ctx, in.GiveUpAt)
	defer end()
	_, diff, err := t.diffPool(ctx, in.PoolRef)
	if err != nil {
		return model.Polled{}, err
	}
	verdict, reason := plan.JudgePool(diff)
	return t.conclude(ctx, in.Poll, model.Polled{Verdict: verdict, Reason: reason}, a.pollGap(in.Poll))
}

func (t attempt) diffPool(ctx context.Context, in model.PoolRef) (provider.Provider, plan.PoolDiff, error) {
	var pools []model.Pool
	client, err := t.client(in.Cluster)
	if err == nil {
		pools, err = client.Pools(ctx, in.Cluster)
	}
	if err != nil {
		return nil, plan.PoolDiff{}, t.readFailed(ctx, err, in.ReadBy)
	}
	pool, found := plan.FindPool(pools, in.Wish.Name)
	if !found {
		return nil, plan.PoolDiff{}, giveUp(model.Refused, "the cluster no longer has this pool")
	}
	if pool.Unfit != "" {
		return nil, plan.PoolDiff{}, giveUp(model.Refused, pool.Unfit)
	}
	return client, plan.DiffPool(in.Wish, pool, client.Traits().Pools), nil
}
