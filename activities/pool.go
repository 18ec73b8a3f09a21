package activities

import (
	"context"

	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/task"
)

// SetPool reads a pool, and writes whatever then differs from the wish.
func (a *Activities) SetPool(ctx context.Context, in task.Pool) (task.PoolWritten, error) {
	ctx, cancel := context.WithTimeout(ctx, task.IOTimeout)
	defer cancel()
	client, diff, err := a.diffPool(ctx, in)
	if err != nil {
		return task.PoolWritten{}, err
	}
	if diff.Empty() {
		return task.PoolWritten{Wish: in.Wish, Settled: diff.Write.Current.Applying == ""}, nil
	}
	if err := client.SetPool(ctx, in.Cluster, diff.Write); err != nil {
		return task.PoolWritten{}, a.writeFailed(ctx, err, in.Deadline)
	}
	return task.PoolWritten{Wish: diff.Remember(in.Wish), Sent: true}, nil
}

// AwaitPool reads a pool back until it, and its nodes, are as wished.
func (a *Activities) AwaitPool(ctx context.Context, in task.PoolPoll) (task.Polled, error) {
	ctx, cancel := context.WithTimeout(ctx, task.IOTimeout)
	defer cancel()
	_, diff, err := a.diffPool(ctx, in.Pool)
	if err != nil {
		return task.Polled{}, err
	}
	verdict, reason := plan.JudgePool(diff)
	return a.conclude(ctx, in.Poll, task.Polled{Verdict: verdict, Reason: reason}, a.pollGap(in.Poll))
}

func (a *Activities) diffPool(ctx context.Context, in task.Pool) (provider.Provider, plan.PoolDiff, error) {
	var pools []provider.Pool
	client, err := a.client(in.Cluster)
	if err == nil {
		pools, err = client.Pools(ctx, in.Cluster)
	}
	if err != nil {
		return nil, plan.PoolDiff{}, a.readFailed(ctx, err, in.ReadBy)
	}
	pool, found := plan.FindPool(pools, in.Wish.Name)
	if !found {
		return nil, plan.PoolDiff{}, giveUp(task.Refused, "the cluster no longer has this pool")
	}
	return client, plan.DiffPool(in.Wish, pool, client.Traits().Pools), nil
}
