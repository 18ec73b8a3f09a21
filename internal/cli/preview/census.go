package preview

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/survey"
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
	return r.census(ctx, target, survey.Observe)
}

// State reads each cluster's add-ons and pools.
func (r *Reader) State(ctx context.Context, scope Scope) (Census, error) {
	return r.census(ctx, scope.Target(), func(ctx context.Context, client provider.Provider, _ plan.Wishes, facts plan.Facts) (plan.Facts, error) {
		return survey.ObserveState(ctx, client, plan.Wishes{Addons: everyAddon, Pools: []fleet.Pool{{Name: "*"}}}, facts)
	})
}

func (r *Reader) census(ctx context.Context, target fleet.Target, observe observer) (Census, error) {
	var listed atomic.Int64
	counted := slices.Clone(r.Accounts)
	for i := range counted {
		counted[i].Client = counter{counted[i].Client, &listed}
	}
	inventory, err := survey.Discover(ctx, counted, fleet.Fleet{Targets: []fleet.Target{target}, Rollout: fleet.Rollout{Waves: []fleet.Wave{}}})
	// To select nothing is an error for a rollout. Here, empty accounts are an answer.
	empty := len(inventory.Sources) > 0 && listed.Load() == 0 && slices.Equal(target.Select.Names, []string{"*"})
	if err != nil && !empty {
		return Census{}, err
	}
	readings, err := r.readAll(ctx, inventory, observe)
	return Census{Readings: readings, Outages: inventory.Outages}, err
}

// counter counts the clusters that "*" can select.
type counter struct {
	provider.Provider
	listed *atomic.Int64
}

func (c counter) Clusters(ctx context.Context, withTags bool) ([]provider.Cluster, error) {
	clusters, err := c.Provider.Clusters(ctx, withTags)
	for _, cluster := range clusters {
		if !cluster.NamedOnly {
			c.listed.Add(1)
		}
	}
	return clusters, err
}

// Installed is an add-on on a cluster, beside the newest release that supports the cluster.
type Installed struct {
	provider.Addon
	Newest string
}

// Outdated reports whether a newer release is on offer.
func (i Installed) Outdated() bool {
	return i.Version != "" && i.Newest != "" && plan.CompareVersions(i.Newest, i.Version) > 0
}

// Installed lists the cluster's add-ons by name.
func (r Reading) Installed(outdatedOnly bool) []Installed {
	var all []Installed
	for _, addon := range r.Addons {
		installed := Installed{addon, plan.Newest(plan.Releases(r.Catalog, r.Cluster, addon.Name))}
		if addon.Installed() && (!outdatedOnly || installed.Outdated()) {
			all = append(all, installed)
		}
	}
	slices.SortStableFunc(all, func(a, b Installed) int { return strings.Compare(a.Name, b.Name) })
	return all
}
