package observe

import (
	"context"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// Observe completes facts with what the wishes need read from facts.Cluster.
// facts.Catalog is the account's frozen one, and is read here where each
// cluster has its own.
func Observe(ctx context.Context, client provider.Provider, wishes model.Wishes, facts plan.Facts) (plan.Facts, error) {
	facts, err := ObserveState(ctx, client, wishes, facts)
	if err != nil || !facts.Traits.CatalogPerCluster {
		return facts, err
	}
	wanted := slices.DeleteFunc(plan.Expand(wishes.Addons, facts.Addons), func(w fleet.Addon) bool { return w.Version == fleet.Absent })
	if len(wanted) > 0 {
		facts.Catalog, err = persist(ctx, func(ctx context.Context) (model.Catalog, error) {
			return client.Catalog(ctx, facts.Cluster, wanted)
		})
	}
	return facts, err
}

// ObserveState is Observe without the catalog.
func ObserveState(ctx context.Context, client provider.Provider, wishes model.Wishes, facts plan.Facts) (plan.Facts, error) {
	var err error
	facts.Traits = client.Traits()
	if len(wishes.Addons) > 0 {
		facts.Addons, err = persist(ctx, func(ctx context.Context) ([]model.Addon, error) {
			return client.Addons(ctx, facts.Cluster, wishes.Addons)
		})
		if err != nil {
			return facts, err
		}
	}
	if len(wishes.Pools) > 0 {
		facts.Pools, err = persist(ctx, func(ctx context.Context) ([]model.Pool, error) {
			return client.Pools(ctx, facts.Cluster)
		})
		if err != nil && provider.Classify(err).Kind == provider.Unsupported {
			facts.NoPools, err = err.Error(), nil
		}
	}
	return facts, err
}
