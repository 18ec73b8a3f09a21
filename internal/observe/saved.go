package observe

import (
	"context"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
)

// DiscoverSaved is Discover among a saved plan's clusters.
func DiscoverSaved(ctx context.Context, configured accounts.Set, f fleet.Fleet, saved model.SavedPlan) (model.Inventory, error) {
	inventory, listings, err := listAccounts(ctx, configured, f)
	if err != nil {
		return inventory, err
	}
	for _, outage := range saved.Outages {
		inventory.Outages = append(inventory.Outages, outage+" (when the plan was saved, so its clusters are left out)")
	}
	inventory.Selection, err = plan.SelectSaved(f, saved, listings)
	return inventory, err
}
