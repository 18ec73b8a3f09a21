// Package observe reads clouds on the planner's behalf. The CLI's plan and a
// rollout's survey both go through it, so they cannot disagree.
package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// Inventory is the clusters that a fleet selects, with what is read only once for all of them.
type Inventory struct {
	Selection plan.Selection `json:"selection"`
	Sources   []Source       `json:"sources,omitempty"`
	// Outages says which accounts could not be listed, and why.
	Outages []string `json:"outages,omitempty"`
}

// Source is one account, with its catalog frozen.
type Source struct {
	Provider string           `json:"provider"`
	Account  string           `json:"account"`
	Endpoint string           `json:"endpoint"`
	Rate     float64          `json:"rate,omitempty"`
	Settle   time.Duration    `json:"settle"`
	Grace    time.Duration    `json:"grace"`
	Catalog  provider.Catalog `json:"catalog,omitempty"`
}

// SourceOf finds the account of one of the inventory's clusters.
func SourceOf(sources []Source, cluster provider.Cluster) Source {
	for _, source := range sources {
		if source.Provider == cluster.Provider && source.Account == cluster.Account {
			return source
		}
	}
	return Source{}
}

// Discover lists the accounts that the fleet names, and selects from them. Its
// error is a selection that the operator has to mend.
func Discover(ctx context.Context, configured accounts.Set, f fleet.Fleet, oneCluster bool) (Inventory, error) {
	if len(configured) == 0 {
		return Inventory{}, accounts.NoneConfigured
	}
	var (
		named    = namedAccounts(configured, f)
		listings = make([]plan.Listing, len(named))
		sources  = make([]Source, len(named))
		failures = make([]error, len(named))
		lists    sync.WaitGroup
	)
	for i, name := range named {
		lists.Go(func() {
			var clusters []provider.Cluster
			account, err := configured.Get(name.provider, name.account)
			if err == nil {
				sources[i], clusters, err = list(ctx, account, f)
			}
			listings[i] = plan.Listing{Provider: name.provider, Account: name.account, Clusters: clusters, Unreadable: err != nil}
			failures[i] = err
		})
	}
	lists.Wait()

	var inventory Inventory
	for i, name := range named {
		if failures[i] != nil {
			inventory.Outages = append(inventory.Outages, fmt.Sprintf("%s account %s: %v", name.provider, name.account, failures[i]))
		} else {
			inventory.Sources = append(inventory.Sources, sources[i])
		}
	}
	var err error
	inventory.Selection, err = plan.Select(f, listings)
	if err == nil && oneCluster {
		err = inventory.Selection.One()
	}
	return inventory, err
}

type accountName struct{ provider, account string }

// namedAccounts includes those that are named but not configured, so that they show as outages.
func namedAccounts(configured accounts.Set, f fleet.Fleet) []accountName {
	var names []accountName
	add := func(name accountName) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, target := range f.Targets {
		covered := false
		for _, account := range configured {
			if plan.Covers(target, account.Provider, account.Name) {
				add(accountName{account.Provider, account.Name})
				covered = true
			}
		}
		if !covered {
			name := cmp.Or(target.Account, fleet.DefaultAccount)
			if name == fleet.Every {
				name = fleet.DefaultAccount
			}
			add(accountName{cmp.Or(target.Provider, configured[0].Provider), name})
		}
	}
	return names
}

func list(ctx context.Context, account accounts.Account, f fleet.Fleet) (Source, []provider.Cluster, error) {
	var wished []string
	withTags := slices.ContainsFunc(f.Rollout.Waves, func(w fleet.Wave) bool { return len(w.Select.Tags) > 0 })
	for _, target := range f.Targets {
		if plan.Covers(target, account.Provider, account.Name) {
			withTags = withTags || len(target.Select.Tags) > 0
			for _, addon := range target.Addons {
				wished = append(wished, addon.Name)
			}
		}
	}
	clusters, err := persist(ctx, func(ctx context.Context) ([]provider.Cluster, error) { return account.Client.Clusters(ctx, withTags) })
	if err != nil {
		return Source{}, nil, err
	}
	for i := range clusters {
		clusters[i].Provider, clusters[i].Account = account.Provider, account.Name
	}

	traits := account.Client.Traits()
	source := Source{
		Provider: account.Provider, Account: account.Name, Endpoint: account.Endpoint.ID, Rate: account.Endpoint.Rate,
		Settle: account.Settle, Grace: account.Grace,
	}
	if len(wished) > 0 && len(clusters) > 0 && !traits.CatalogPerCluster {
		catalog, err := persist(ctx, func(ctx context.Context) (provider.Catalog, error) {
			return account.Client.Catalog(ctx, clusters[0], nil)
		})
		if err != nil {
			return Source{}, nil, fmt.Errorf("read the catalog: %w", err)
		}
		source.Catalog = narrow(catalog, wished)
	}
	return source, clusters, nil
}

// narrow keeps the catalog small, since it travels with every batch. A name that
// it lacks keeps it whole, for the planner to suggest the right one.
func narrow(catalog provider.Catalog, wished []string) provider.Catalog {
	for _, name := range wished {
		if !slices.ContainsFunc(catalog, func(r provider.Release) bool { return r.Name == name }) {
			return catalog
		}
	}
	return slices.DeleteFunc(slices.Clone(catalog), func(r provider.Release) bool { return !slices.Contains(wished, r.Name) })
}
