package activities

import (
	"context"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// SetPool reads a pool, and writes whatever then differs from the wish.
func (a *Activities) SetPool(ctx context.Context, in model.PoolRef) (model.PoolWritten, error) {
	ctx, cancel := context.WithTimeout(ctx, model.IOTimeout)
	defer cancel()
	client, diff, err := a.diffPool(ctx, in)
	if err != nil {
		return model.PoolWritten{}, err
	}
	if diff.Empty() {
		return model.PoolWritten{Wish: in.Wish, AsWished: diff.Write.Current.Applying == ""}, nil
	}
	if err := client.SetPool(ctx, in.Cluster, diff.Write); err != nil {
		return model.PoolWritten{}, a.writeFailed(ctx, err, in.Deadline)
	}
	return model.PoolWritten{Wish: diff.Remember(in.Wish), Sent: true}, nil
}

// AwaitPool reads a pool back until it, and its nodes, are as wished.
func (a *Activities) AwaitPool(ctx context.Context, in model.PoolPoll) (model.Polled, error) {
	ctx, cancel := context.WithTimeout(ctx, model.IOTimeout)
	defer cancel()
	_, diff, err := a.diffPool(ctx, in.PoolRef)
	if err != nil {
		return model.Polled{}, err
	}
	verdict, reason := plan.JudgePool(diff)
	return a.conclude(ctx, in.Poll, model.Polled{Verdict: verdict, Reason: reason}, a.pollGap(in.Poll))
}

func (a *Activities) diffPool(ctx context.Context, in model.PoolRef) (provider.Provider, plan.PoolDiff, error) {
	var pools []model.Pool
	client, err := a.client(in.Cluster)
	if err == nil {
		pools, err = client.Pools(ctx, in.Cluster)
	}
	if err != nil {
		return nil, plan.PoolDiff{}, a.readFailed(ctx, err, in.ReadBy)
	}
	pool, found := plan.FindPool(pools, in.Wish.Name)
	if !found {
		return nil, plan.PoolDiff{}, giveUp(model.Refused, "the cluster no longer has this pool")
	}
	return client, plan.DiffPool(in.Wish, pool, client.Traits().Pools), nil
}
