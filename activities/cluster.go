package activities

import (
	"context"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// CheckCluster confirms that a cluster's own state allows a change now.
func (a *Activities) CheckCluster(ctx context.Context, in model.ClusterRef) error {
	ctx, t, end := a.begin(ctx, time.Time{})
	defer end()
	_, _, err := t.readyCluster(ctx, in)
	return err
}

// readyCluster reads a cluster again. One that is busy fails as Unreadable, so that it is tried later.
func (t attempt) readyCluster(ctx context.Context, in model.ClusterRef) (provider.Provider, model.Cluster, error) {
	var cluster model.Cluster
	client, err := t.client(in.Cluster)
	if err == nil {
		cluster, err = client.Refresh(ctx, in.Cluster)
	}
	switch {
	case err != nil:
		err = t.readFailed(ctx, err, in.ReadBy)
	case in.PoolsOnly && plan.TakesPools(cluster, in.Pools):
	case cluster.Unfit != "":
		err = giveUp(model.Refused, cluster.Unfit)
	case cluster.Busy != "":
		err = giveUp(model.Unreadable, cluster.Busy)
	}
	return client, cluster, err
}
