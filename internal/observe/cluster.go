package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// Observe completes facts with what the wishes need read from facts.Cluster.
// facts.Catalog is the account's frozen one, and is read here where each
// cluster has its own. A cluster that was listed as not ready is read again.
func Observe(ctx context.Context, client provider.Provider, wishes model.Wishes, facts plan.Facts) (plan.Facts, error) {
	if !facts.Cluster.Ready() {
		fresh, err := Refresh(ctx, client, facts.Cluster)
		if err != nil {
			return facts, blameState(facts.Cluster, err)
		}
		facts.Cluster = fresh
	}
	facts, err := State(ctx, client, wishes, facts)
	if err != nil || !facts.Traits.CatalogPerCluster {
		return facts, blameState(facts.Cluster, err)
	}
	wanted := slices.DeleteFunc(plan.Expand(wishes.Addons, facts.Addons), func(w fleet.Addon) bool { return w.Version == fleet.Absent })
	if len(wanted) > 0 {
		facts.Catalog, err = readCatalog(ctx, client, facts.Cluster, wanted)
	}
	return facts, blameState(facts.Cluster, err)
}

// Refresh reads a cluster's present version and state.
func Refresh(ctx context.Context, client provider.Provider, cluster model.Cluster) (model.Cluster, error) {
	return persist(ctx, func(ctx context.Context) (model.Cluster, error) { return client.Refresh(ctx, cluster) })
}

func readCatalog(ctx context.Context, client provider.Provider, cluster model.Cluster, wanted []fleet.Addon) (model.Catalog, error) {
	return persist(ctx, func(ctx context.Context) (model.Catalog, error) { return client.Catalog(ctx, cluster, wanted) })
}

// blameState explains a failed read by the cluster's state, where that is not
// ready. The state then also decides whether to try again.
func blameState(cluster model.Cluster, err error) error {
	if err == nil || cluster.Ready() {
		return err
	}
	failure := *provider.Classify(err)
	failure.Message = cmp.Or(cluster.Unfit, cluster.Busy) + "; " + failure.Message
	if cluster.Unfit != "" {
		failure.Kind = provider.Rejected
	} else if !failure.Kind.Transient() {
		failure.Kind = provider.Busy
	}
	return &failure
}

// State is Observe without the catalog.
func State(ctx context.Context, client provider.Provider, wishes model.Wishes, facts plan.Facts) (plan.Facts, error) {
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
