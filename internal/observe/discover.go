// Package observe reads clouds on the planner's behalf. The CLI's plan and a
// rollout's survey both go through it, so they cannot disagree.
package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// Discover lists the accounts that the fleet names, and selects from them. Its
// error is a selection that the operator has to mend.
func Discover(ctx context.Context, configured accounts.Set, f fleet.Fleet, oneCluster bool) (model.Inventory, error) {
	inventory, listings, err := listAccounts(ctx, configured, f)
	if err != nil {
		return inventory, err
	}
	inventory.Selection, err = plan.Select(f, listings)
	if err == nil && oneCluster {
		err = cmp.Or(plan.One(inventory.Selection), vouchForName(f.Targets, inventory))
		for i := range inventory.Selection.Wishes {
			inventory.Selection.Wishes[i].OneOff = true
		}
	}
	return inventory, err
}

// listAccounts returns an inventory that has no selection yet.
func listAccounts(ctx context.Context, configured accounts.Set, f fleet.Fleet) (model.Inventory, []plan.Listing, error) {
	if len(configured) == 0 {
		return model.Inventory{}, nil, accounts.NoneConfigured
	}
	if misfits := unknownSources(f, configured[0].Prometheus); misfits != nil {
		return model.Inventory{}, nil, misfits
	}
	inventory, listings := listEach(ctx, configured, namedAccounts(configured, f), f)
	return inventory, listings, nil
}

// listEach lists the named accounts at once, and returns a listing for each. One that fails is an outage.
func listEach(ctx context.Context, configured accounts.Set, named []accountName, f fleet.Fleet) (model.Inventory, []plan.Listing) {
	var (
		listings = make([]plan.Listing, len(named))
		sources  = make([]model.Source, len(named))
		failures = make([]error, len(named))
	)
	Each(len(named), len(named), func(i int) {
		name := named[i]
		var clusters []model.Cluster
		account, err := configured.Get(name.provider, name.account)
		if err == nil {
			sources[i], clusters, err = list(ctx, account, f)
		}
		listings[i] = plan.Listing{Provider: name.provider, Account: name.account, Clusters: clusters, Unreadable: err != nil}
		failures[i] = err
	})

	inventory := model.Inventory{Transient: slices.ContainsFunc(failures, isTransient)}
	for i, name := range named {
		if failures[i] != nil {
			inventory.Outages = append(inventory.Outages, fmt.Sprintf("%s account %s: %v", name.provider, name.account, failures[i]))
		}
		if failures[i] == nil || len(listings[i].Clusters) > 0 {
			inventory.Sources = append(inventory.Sources, sources[i])
		}
	}
	return inventory, listings
}

// isTransient is true for an account that is not configured too, since another worker may have it.
func isTransient(failure error) bool {
	return failure != nil && provider.Classify(failure).Kind.Transient()
}

// vouchForName refuses a cluster that was picked by name while an account is unread,
// because the one that was meant may be there.
func vouchForName(targets []fleet.Target, inventory model.Inventory) error {
	if len(inventory.Outages) == 0 || len(inventory.Selection.Clusters) == 0 {
		return nil
	}
	c := inventory.Selection.Clusters[0].Cluster
	onEveryServer := c.Realm != "" && c.NamedOnly // a management cluster has the same ID on each
	if !onEveryServer && slices.ContainsFunc(targets, func(t fleet.Target) bool { return slices.Contains(t.Select.Names, c.ID) }) {
		return nil
	}
	advice := fmt.Sprintf("add --provider %s --account %s", c.Provider, c.Account)
	if !onEveryServer {
		advice = "give its ID, " + c.ID + ", or " + advice
	}
	return fmt.Errorf("another cluster may also be named %s, since not every account answered; to change the one that was found, %s\n%s",
		c.Name, advice, strings.Join(inventory.Outages, "\n"))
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

// list returns an error beside the clusters when it could find only some of them.
func list(ctx context.Context, account accounts.Account, f fleet.Fleet) (model.Source, []model.Cluster, error) {
	var wished []string
	withTags := plan.NeedsTags(f.Rollout)
	for _, target := range f.Targets {
		if plan.Covers(target, account.Provider, account.Name) {
			withTags = withTags || len(target.Select.Tags) > 0
			for _, addon := range target.Addons {
				wished = append(wished, addon.Name)
			}
		}
	}
	clusters, outage := persist(ctx, func(ctx context.Context) ([]model.Cluster, error) { return account.Client.Clusters(ctx, withTags) })
	for i := range clusters {
		clusters[i].Provider, clusters[i].Account = account.Provider, account.Name
	}

	traits := account.Client.Traits()
	source := model.Source{
		Provider: account.Provider, Account: account.Name, Endpoint: account.Endpoint.ID, Rate: account.Endpoint.Rate,
		Settle: account.Settle, Grace: account.Grace,
	}
	if len(wished) > 0 && len(clusters) > 0 && !traits.CatalogPerCluster {
		catalog, err := readCatalog(ctx, account.Client, clusters[0], nil)
		if err != nil {
			return model.Source{}, nil, fmt.Errorf("read the catalog: %w", err)
		}
		source.Catalog = narrow(catalog, wished)
	}
	return source, clusters, outage
}

// narrow keeps only the wished add-ons, since the catalog travels with every batch. If a
// name is unknown the whole catalog is kept, so that the planner can suggest the right one.
func narrow(catalog model.Catalog, wished []string) model.Catalog {
	for _, name := range wished {
		if !slices.ContainsFunc(catalog, func(r model.Offer) bool { return r.Name == name }) {
			return catalog
		}
	}
	return slices.DeleteFunc(slices.Clone(catalog), func(r model.Offer) bool { return !slices.Contains(wished, r.Name) })
}
