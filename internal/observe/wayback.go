package observe

import (
	"context"
	"slices"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// Archive is what earlier changes left in Temporal, as store.Archive reads it.
type Archive interface {
	Trace(ctx context.Context, run model.Execution) (model.Trace, error)
	Kept(ctx context.Context, cluster model.Cluster, addon string) (*model.Disabled, error)
}

// WayBack reads a cluster and the histories of its recorded changes, and plans how to put those back.
// catalog is the account's frozen one, and is read here if it is nil.
func WayBack(ctx context.Context, client provider.Provider, archive Archive, request model.WayBack, catalog model.Catalog) (model.Plan, error) {
	pasts := make([]plan.Past, len(request.Changes))
	for i, change := range request.Changes {
		trace, err := archive.Trace(ctx, change.Run)
		if err != nil {
			return model.Plan{}, err
		}
		pasts[i] = plan.Past{Change: change, Trace: trace}
	}
	net := plan.Fold(pasts)
	facts, err := Observe(ctx, client, net.Wishes(), plan.Facts{Cluster: request.Cluster, Catalog: catalog})
	if err == nil && catalog == nil && len(net.Addons) > 0 && !facts.Traits.CatalogPerCluster {
		facts.Catalog, err = readCatalog(ctx, client, facts.Cluster, nil)
	}
	if err != nil {
		return model.Plan{}, err
	}
	for i := range net.Addons {
		if err := compareSettings(ctx, client, facts, &net.Addons[i]); err != nil {
			return model.Plan{}, err
		}
		if err := findDisabled(ctx, archive, &facts, net.Addons[i].Wish.Name); err != nil {
			return model.Plan{}, err
		}
	}
	return plan.WayBack(net, facts, request), nil
}

func findDisabled(ctx context.Context, archive Archive, facts *plan.Facts, addon string) error {
	if !facts.Traits.Reinstalls {
		return nil
	}
	kept, err := archive.Kept(ctx, facts.Cluster, addon)
	switch {
	case kept == nil:
	case kept.State == model.Abandoned && !kept.Saved.Listed:
		facts.Abandoned = append(facts.Abandoned, addon)
	default:
		facts.Disabled = append(facts.Disabled, addon)
	}
	return err
}

func compareSettings(ctx context.Context, client provider.Provider, facts plan.Facts, net *plan.AddonNet) (err error) {
	now := model.FindAddon(facts.Addons, net.Wish.Name)
	if net.FoundInFull && net.Found.Installed() {
		if net.SinceFound, err = settingsSince(ctx, client, facts.Cluster, net.Found, now); err != nil {
			return err
		}
	}
	if net.Left != nil && net.Left.Installed() && now.Installed() {
		net.SinceLeft, err = settingsSince(ctx, client, facts.Cluster, *net.Left, now)
	}
	return err
}

// settingsSince is unknown where the cloud no longer has the old settings, or will not show them.
func settingsSince(ctx context.Context, client provider.Provider, cluster model.Cluster, then, now model.Addon) (plan.Difference, error) {
	historian, ok := client.(provider.SettingsHistorian)
	if !ok {
		return plan.Difference{}, nil
	}
	keys, err := persist(ctx, func(ctx context.Context) ([]string, error) { return historian.ChangedSettings(ctx, cluster, then, now) })
	if err != nil && slices.Contains([]provider.Kind{provider.NotFound, provider.Denied, provider.Unsupported}, provider.Classify(err).Kind) {
		return plan.Difference{}, nil
	}
	return plan.Difference{Known: err == nil, Keys: keys}, err
}
