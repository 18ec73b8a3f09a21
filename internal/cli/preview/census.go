package preview

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// Scope narrows a command to some clusters. An empty field narrows nothing.
type Scope struct {
	Provider, Account string
	Clusters          []string
	// Tags and Regions are no part of the Target, as it is no error if they match nothing.
	Tags, Regions []string
}

// Target selects the scope's clusters, and asks nothing of them yet.
func (s Scope) Target() fleet.Target {
	target := fleet.Target{Provider: strings.ToLower(s.Provider), Account: cmp.Or(s.Account, fleet.Every)}
	if strings.EqualFold(s.Account, fleet.DefaultAccount) {
		target.Account = fleet.DefaultAccount
	}
	if target.Select.Names = s.Clusters; len(s.Clusters) == 0 {
		target.Select.Names = []string{"*"}
	}
	return target
}

// Census is what is on some clusters.
type Census struct {
	Readings []Reading
	Outages  []string
	// listed also holds the clusters that were not selected.
	listed []model.Cluster
}

// Complete reports whether everything could be read.
func (c Census) Complete() bool {
	return len(c.Outages)+c.Unreadable() == 0
}

// Unreadable counts the clusters that could not be read.
func (c Census) Unreadable() (n int) {
	for _, reading := range c.Readings {
		if reading.Err != nil {
			n++
		}
	}
	return n
}

var everyAddon = []fleet.Addon{{Name: fleet.Every, Version: fleet.Latest}}

// State reads each cluster's add-ons and pools.
func (r *Reader) State(ctx context.Context, scope Scope) (Census, error) {
	return r.census(ctx, scope, nil, func(ctx context.Context, client provider.Provider, _ model.Wishes, facts plan.Facts) (plan.Facts, error) {
		return observe.State(ctx, client, model.Wishes{Addons: everyAddon, Pools: []fleet.Pool{{Name: "*"}}}, facts)
	})
}

func (r *Reader) census(ctx context.Context, scope Scope, wishes []fleet.Addon, read observer) (Census, error) {
	target := scope.Target()
	target.Addons = wishes
	listings := make([][]model.Cluster, len(r.Accounts))
	recorded := slices.Clone(r.Accounts)
	for i, account := range recorded {
		recorded[i].Client = recorder{account.Client, &listings[i], len(scope.Tags) > 0}
	}
	inventory, err := observe.Discover(ctx, recorded, fleet.Fleet{Targets: []fleet.Target{target}}, false)
	census := Census{Outages: inventory.Outages}
	for i, account := range r.Accounts {
		for _, cluster := range listings[i] {
			cluster.Provider, cluster.Account = account.Provider, account.Name
			census.listed = append(census.listed, cluster)
		}
	}
	// To select nothing is an error for a rollout. Here, empty accounts are an answer.
	empty := len(inventory.Sources) > 0 && slices.Equal(target.Select.Names, []string{"*"}) &&
		!slices.ContainsFunc(census.listed, func(c model.Cluster) bool { return !c.NamedOnly })
	if err != nil && !empty {
		return Census{}, err
	}
	inventory.Selection.Clusters = scope.narrow(inventory.Selection.Clusters, census.listed)
	census.Readings, err = r.readAll(ctx, inventory, read)
	return census, err
}

// narrow applies Tags and Regions. It looks the clusters up in the listing, as a selection holds no tags.
func (s Scope) narrow(selection []model.Selected, listed []model.Cluster) []model.Selected {
	matched := map[string]bool{}
	for _, cluster := range listed {
		matched[listingKey(cluster)] = plan.Matches(fleet.Selector{Tags: s.Tags, Regions: s.Regions}, cluster)
	}
	return slices.DeleteFunc(selection, func(one model.Selected) bool { return !matched[listingKey(one.Cluster)] })
}

// listingKey tells apart the listings of a cluster that two accounts see.
func listingKey(cluster model.Cluster) string { return cluster.Key() + " " + cluster.Account }

// recorder keeps an account's whole listing, of which an Inventory has only the selected part.
type recorder struct {
	provider.Provider
	listing  *[]model.Cluster
	withTags bool
}

func (r recorder) Clusters(ctx context.Context, withTags bool) (_ []model.Cluster, err error) {
	*r.listing, err = r.Provider.Clusters(ctx, withTags || r.withTags)
	return *r.listing, err
}
