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
	return len(c.Outages) == 0 && !slices.ContainsFunc(c.Readings, func(r Reading) bool { return r.Err != nil })
}

var everyAddon = []fleet.Addon{{Name: fleet.Every, Version: fleet.Latest}}

// Addons reads each cluster's add-ons, and the catalog that says what is newer.
func (r *Reader) Addons(ctx context.Context, scope Scope) (Census, error) {
	target := scope.Target()
	target.Addons = everyAddon
	return r.census(ctx, target, observe.Observe)
}

// State reads each cluster's add-ons and pools.
func (r *Reader) State(ctx context.Context, scope Scope) (Census, error) {
	return r.census(ctx, scope.Target(), func(ctx context.Context, client provider.Provider, _ model.Wishes, facts plan.Facts) (plan.Facts, error) {
		return observe.State(ctx, client, model.Wishes{Addons: everyAddon, Pools: []fleet.Pool{{Name: "*"}}}, facts)
	})
}

func (r *Reader) census(ctx context.Context, target fleet.Target, read observer) (Census, error) {
	listings := make([][]model.Cluster, len(r.Accounts))
	recorded := slices.Clone(r.Accounts)
	for i, account := range recorded {
		recorded[i].Client = recorder{account.Client, &listings[i]}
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
	census.Readings, err = r.readAll(ctx, inventory, read)
	return census, err
}

// recorder keeps an account's whole listing, of which an Inventory has only the selected part.
type recorder struct {
	provider.Provider
	listing *[]model.Cluster
}

func (r recorder) Clusters(ctx context.Context, withTags bool) (_ []model.Cluster, err error) {
	*r.listing, err = r.Provider.Clusters(ctx, withTags)
	return *r.listing, err
}

// Installed is an add-on on a cluster, beside the newest release that supports the cluster.
type Installed struct {
	model.Addon
	Newest string
}

// Outdated reports whether a newer release is on offer.
func (i Installed) Outdated() bool {
	return i.Version != "" && i.Newest != "" && !plan.SameVersion(i.Newest, i.Version) && !plan.Downgrades(i.Version, i.Newest)
}

// Installed lists the cluster's add-ons by name.
func (r Reading) Installed(outdatedOnly bool) []Installed {
	var all []Installed
	for _, addon := range r.Addons {
		installed := Installed{addon, plan.NewestFrom(plan.Offers(r.Catalog, r.Cluster, addon.Name), addon.Version)}
		if addon.Installed() && (!outdatedOnly || installed.Outdated()) {
			all = append(all, installed)
		}
	}
	slices.SortStableFunc(all, func(a, b Installed) int { return strings.Compare(a.Name, b.Name) })
	return all
}
