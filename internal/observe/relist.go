package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// Relist is Discover for clusters that are already known, and selects each as it is now, in the same order. It freezes
// the catalog of the named add-ons. A cluster that its account no longer has is left out, with a warning.
func Relist(ctx context.Context, configured accounts.Set, known []model.Selected, addons []string) model.Inventory {
	var named []accountName
	for _, selected := range known {
		if name := (accountName{selected.Cluster.Provider, selected.Cluster.Account}); !slices.Contains(named, name) {
			named = append(named, name)
		}
	}
	everywhere := fleet.Target{Account: fleet.Every}
	for _, name := range addons {
		everywhere.Addons = append(everywhere.Addons, fleet.Addon{Name: name})
	}
	sources, listings, failures := make([]model.Source, len(named)), make([][]model.Cluster, len(named)), make([]error, len(named))
	Each(len(named), len(named), func(i int) {
		account, err := configured.Get(named[i].provider, named[i].account)
		if err == nil {
			sources[i], listings[i], err = list(ctx, account, fleet.Fleet{Targets: []fleet.Target{everywhere}})
		}
		failures[i] = err
	})

	inventory, listed := model.Inventory{Transient: slices.ContainsFunc(failures, mayPass)}, map[string]model.Cluster{}
	for i, name := range named {
		if failures[i] != nil {
			inventory.Outages = append(inventory.Outages, fmt.Sprintf("%s account %s: %v", name.provider, name.account, failures[i]))
		}
		if len(listings[i]) > 0 {
			inventory.Sources = append(inventory.Sources, sources[i])
		}
		for _, cluster := range listings[i] {
			cluster.Tags = nil
			listed[name.account+" "+cluster.Key()] = cluster
		}
	}
	var gone []string
	for _, selected := range known {
		was := selected.Cluster
		if now, found := listed[was.Account+" "+was.Key()]; found {
			selected.Cluster = now
			inventory.Selection.Clusters = append(inventory.Selection.Clusters, selected)
		} else if failures[slices.Index(named, accountName{was.Provider, was.Account})] == nil {
			gone = append(gone, was.Name)
		}
	}
	if len(gone) > 0 {
		inventory.Selection.Warnings = []string{"left out, as their accounts no longer list them: " + text.List(gone, 20)}
	}
	return inventory
}
