package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/text/glob"
)

// Filter narrows an inventory. Its fields combine with AND, and an empty one narrows nothing.
type Filter struct {
	Scope
	// Addons holds names or globs.
	Addons              []string
	Outdated, Unhealthy bool
}

// PicksAddons reports whether the filter leaves out add-ons, and so the clusters that have none of the rest.
func (f Filter) PicksAddons() bool { return len(f.Addons) > 0 || f.Outdated || f.Unhealthy }

func (f Filter) takes(addon model.Addon) bool {
	named := len(f.Addons) == 0 || slices.ContainsFunc(f.Addons, func(pattern string) bool {
		return glob.Match(strings.ToLower(pattern), strings.ToLower(addon.Name))
	})
	return addon.Installed() && named && (!f.Unhealthy || addon.Health != model.Healthy)
}

// Installed is an add-on on a cluster, beside the newest release that supports the cluster.
type Installed struct {
	model.Addon
	Newest     string
	Deprecated bool
	// Bans are those on its version, and on newer ones.
	Bans []model.Ban
}

// Outdated reports whether a newer release is on offer.
func (i Installed) Outdated() bool {
	return i.Version != "" && i.Newest != "" && !plan.SameVersion(i.Newest, i.Version) && !plan.Downgrades(i.Version, i.Newest)
}

// Installed lists, by name, the cluster's add-ons that the filter takes.
func (r Reading) Installed(filter Filter) []Installed {
	var all []Installed
	for _, addon := range r.Addons {
		if !filter.takes(addon) {
			continue
		}
		newest := plan.NewestFrom(plan.Offers(r.Catalog, r.Cluster, addon.Name), addon.Version)
		if installed := (Installed{addon, newest, plan.Deprecated(addon, r.Traits), plan.BansFrom(addon, r.Facts)}); !filter.Outdated || installed.Outdated() {
			all = append(all, installed)
		}
	}
	slices.SortStableFunc(all, func(a, b Installed) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// shows keeps a cluster that could not be read, as it may have what is looked for.
func (f Filter) shows(r Reading) bool {
	itselfUnhealthy := f.Unhealthy && !f.Outdated && len(f.Addons) == 0 && !r.Cluster.Ready()
	return r.Err != nil || !f.PicksAddons() || itselfUnhealthy || len(r.Installed(f)) > 0
}

// Inventory is a census as a filter shows it.
type Inventory struct {
	Census
	Filter Filter
	// Read counts the clusters that were read, shown or not.
	Read     int
	Rules    SharedRules
	Warnings []string
}

// Inventory reads each cluster's add-ons, and the catalog that says what is newer.
func (r *Reader) Inventory(ctx context.Context, filter Filter) (Inventory, error) {
	return r.inventory(ctx, filter, func(_ model.Cluster, addon model.Addon) bool { return !addon.NamedOnly })
}

// inventory reads the offers of only those add-ons that compared picks, where that takes a request.
func (r *Reader) inventory(ctx context.Context, filter Filter, compared func(model.Cluster, model.Addon) bool) (Inventory, error) {
	census, err := r.census(ctx, filter.Scope, everyAddon, func(ctx context.Context, client provider.Provider, _ model.Wishes, facts plan.Facts) (plan.Facts, error) {
		return observe.Installed(ctx, client, facts, func(addon model.Addon) bool { return filter.takes(addon) && compared(facts.Cluster, addon) })
	})
	if err != nil {
		return Inventory{}, err
	}
	inventory := Inventory{Census: census, Filter: filter, Read: len(census.Readings)}
	inventory.Readings = slices.DeleteFunc(census.Readings, func(r Reading) bool { return !filter.shows(r) })
	inventory.Rules = r.RulesOn(inventory.Readings)
	for _, account := range r.Accounts {
		var own []*model.Cluster
		for i := range inventory.Readings {
			if cluster := &inventory.Readings[i].Cluster; cluster.Provider == account.Provider && cluster.Account == account.Name {
				own = append(own, cluster)
			}
		}
		if err := observe.EndsOfService(ctx, account.Client, own); err != nil {
			inventory.Warnings = append(inventory.Warnings, fmt.Sprintf("%s account %s: ends of service could not be read: %v", account.Provider, account.Name, err))
		}
	}
	return inventory, nil
}

// Spread counts the clusters that have one version of an add-on.
type Spread struct {
	Name, Version                 string
	Clusters, Outdated, Unhealthy int
	Deprecated                    bool
}

// Summary is sorted by add-on, and then from the oldest version to the newest.
func (i Inventory) Summary() []Spread {
	var spreads []Spread
	places := map[[2]string]int{}
	for _, reading := range i.Readings {
		for _, addon := range reading.Installed(i.Filter) {
			at, known := places[[2]string{addon.Name, addon.Version}]
			if !known {
				at, places[[2]string{addon.Name, addon.Version}] = len(spreads), len(spreads)
				spreads = append(spreads, Spread{Name: addon.Name, Version: addon.Version})
			}
			spreads[at].count(addon)
		}
	}
	slices.SortFunc(spreads, func(a, b Spread) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), plan.CompareVersions(a.Version, b.Version))
	})
	return spreads
}

func (s *Spread) count(addon Installed) {
	s.Clusters++
	s.Deprecated = s.Deprecated || addon.Deprecated
	if addon.Outdated() {
		s.Outdated++
	}
	if addon.Health != model.Healthy {
		s.Unhealthy++
	}
}
