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

// Installed reads a cluster that has just been listed, so it takes the listing's word for its state.
// Where each cluster has its own catalog, it reads the offers of the add-ons that compared picks.
func Installed(ctx context.Context, client provider.Provider, facts plan.Facts, compared func(model.Addon) bool) (plan.Facts, error) {
	facts, err := State(ctx, client, model.Wishes{Addons: []fleet.Addon{{Name: fleet.Every, Version: fleet.Latest}}}, facts)
	var wanted []fleet.Addon
	for _, addon := range facts.Addons {
		if facts.Traits.CatalogPerCluster && addon.Installed() && !addon.UnknownOrigin && compared(addon) {
			wanted = append(wanted, fleet.Addon{Name: addon.Name, Version: fleet.Latest, Repo: addon.Repo})
		}
	}
	if err == nil && len(wanted) > 0 {
		facts.Catalog, err = readCatalog(ctx, client, facts.Cluster, wanted)
	}
	return facts, blameState(facts.Cluster, err)
}

// EndsOfService completes the clusters of one account with when their versions go out of service, in one request at most.
func EndsOfService(ctx context.Context, client provider.Provider, clusters []*model.Cluster) error {
	lister, lists := client.(provider.LifetimeLister)
	if !lists || len(clusters) == 0 {
		return nil
	}
	lifetimes, err := persist(ctx, lister.Lifetimes)
	for _, cluster := range clusters {
		at := slices.IndexFunc(lifetimes, func(l model.Lifetime) bool {
			return l.Platform == cluster.Platform && l.Minor == plan.Minor(cluster.Version)
		})
		if at >= 0 {
			cluster.EndOfService = cmp.Or(cluster.EndOfService, lifetimes[at].EndOfService)
		}
	}
	return err
}
