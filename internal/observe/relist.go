package observe

import (
	"context"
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
	inventory, listings := listEach(ctx, configured, named, fleet.Fleet{Targets: []fleet.Target{everywhere}})
	listed := map[string]model.Cluster{}
	for _, listing := range listings {
		for _, cluster := range listing.Clusters {
			cluster.Tags = nil
			listed[listing.Account+" "+cluster.Key()] = cluster
		}
	}
	var gone []string
	for _, selected := range known {
		was := selected.Cluster
		if now, found := listed[was.Account+" "+was.Key()]; found {
			selected.Cluster = now
			inventory.Selection.Clusters = append(inventory.Selection.Clusters, selected)
		} else if !listings[slices.Index(named, accountName{was.Provider, was.Account})].Unreadable {
			gone = append(gone, was.Name)
		}
	}
	if len(gone) > 0 {
		inventory.Selection.Warnings = []string{"left out, as their accounts no longer list them: " + text.List(gone, 20)}
	}
	return inventory
}
