package civo

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

type pool struct {
	ID     string            `json:"id"`
	Labels map[string]string `json:"labels"`
	Taints []fleet.Taint     `json:"taints"`
}

// custom leaves out the keys that are Civo's.
func (p pool) custom() model.Pool {
	maps.DeleteFunc(p.Labels, func(key, _ string) bool { return poolTraits.Owns(key) })
	taints := slices.DeleteFunc(p.Taints, func(t fleet.Taint) bool { return poolTraits.Owns(t.Key) })
	return model.Pool{ID: p.ID, Name: p.ID, Labels: p.Labels, Taints: taints}
}

// Pools reports what Civo has accepted, so that an edit builds on the last
// one, and marks a pool as Applying until it is also what Civo observes.
func (c *client) Pools(ctx context.Context, cluster model.Cluster) ([]model.Pool, error) {
	live, err := c.read(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var pools []model.Pool
	for _, observed := range live.Pools {
		pools = append(pools, observed.custom())
	}
	for _, required := range live.RequiredPools {
		accepted := required.custom()
		i := slices.IndexFunc(pools, func(p model.Pool) bool { return p.ID == accepted.ID })
		switch {
		case i < 0:
			accepted.Applying = "Civo has yet to create the pool"
			pools = append(pools, accepted)
		case !maps.Equal(pools[i].Labels, accepted.Labels) || !sameTaints(pools[i].Taints, accepted.Taints):
			accepted.Applying = "Civo has accepted the labels and taints, and has yet to apply them"
			pools[i] = accepted
		}
	}
	return pools, nil
}

func sameTaints(a, b []fleet.Taint) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(t fleet.Taint) bool { return !slices.Contains(b, t) })
}

// SetPool sends no node count, which could undo an autoscaler's work.
func (c *client) SetPool(ctx context.Context, cluster model.Cluster, write model.PoolWrite) error {
	if write.Labels == nil && write.Taints == nil {
		return nil
	}
	body := struct {
		Region string            `json:"region"`
		Labels map[string]string `json:"labels,omitzero"`
		Taints []fleet.Taint     `json:"taints,omitzero"`
	}{cluster.Region, write.Labels, write.Taints}
	return c.api.Send(ctx, http.MethodPut, clusterPath(cluster, "pools", write.Current.ID), inRegion(cluster.Region), body)
}
