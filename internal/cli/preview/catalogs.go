package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
)

// Catalogs is what some accounts offer, for checking the spelling of a ban.
type Catalogs struct {
	// Offers is by provider.
	Offers map[string]model.Catalog
	// Read names the catalogs that were read, and Unread says why each other was not.
	Read, Unread []string
}

// Catalogs asks each account of the provider, or of all, once. It reads at least the offers of the add-on.
func (r *Reader) Catalogs(ctx context.Context, provider, addon string) Catalogs {
	asked := slices.DeleteFunc(slices.Clone(r.Accounts), func(a accounts.Account) bool { return provider != "" && a.Provider != provider })
	offers, names, errs := make([]model.Catalog, len(asked)), make([]string, len(asked)), make([]error, len(asked))
	observe.Each(len(asked), len(asked), func(i int) { offers[i], names[i], errs[i] = catalogOf(ctx, asked[i], addon) })
	catalogs := Catalogs{Offers: map[string]model.Catalog{}}
	for i, account := range asked {
		if errs[i] != nil {
			catalogs.Unread = append(catalogs.Unread, fmt.Sprintf("%s: %v", names[i], errs[i]))
			continue
		}
		catalogs.Read = append(catalogs.Read, names[i])
		catalogs.Offers[account.Provider] = append(catalogs.Offers[account.Provider], offers[i]...)
	}
	return catalogs
}

// catalogOf reads one cluster's catalog where each has its own.
func catalogOf(ctx context.Context, account accounts.Account, addon string) (_ model.Catalog, name string, _ error) {
	name = account.Provider + " account " + account.Name
	var cluster model.Cluster
	if account.Client.Traits().CatalogPerCluster {
		clusters, err := account.Client.Clusters(ctx, false)
		at := slices.IndexFunc(clusters, func(c model.Cluster) bool { return c.Ready() && !c.NamedOnly })
		if at < 0 {
			return nil, name, cmp.Or(err, errors.New("it has no ready cluster to ask"))
		}
		cluster = clusters[at]
		name += " (the default repository of cluster " + cluster.Name + ")"
	}
	catalog, err := account.Client.Catalog(ctx, cluster, []fleet.Addon{{Name: strings.ToLower(addon), Version: fleet.Latest}})
	return catalog, name, err
}

// Mismatch says why the ban covers nothing that is on offer. It is empty if the ban does cover something.
func (c Catalogs) Mismatch(ban model.Ban) string {
	var names, versions []string
	for _, provider := range slices.Sorted(maps.Keys(c.Offers)) {
		for _, offer := range c.Offers[provider] {
			if _, covered := plan.FindBan([]model.Ban{ban}, provider, offer.Name, offer.Version); covered {
				return ""
			}
			if names = append(names, offer.Name); strings.EqualFold(offer.Name, ban.Addon) {
				versions = append(versions, offer.Version)
			}
		}
	}
	where := text.List(c.Read, 3)
	if len(versions) > 0 {
		slices.SortFunc(versions, func(a, b string) int { return plan.CompareVersions(b, a) })
		return fmt.Sprintf("%s has no version %s in the catalog of %s, which offers %s.", ban.Addon, ban.Version, where, text.List(slices.Compact(versions), 8))
	}
	mismatch := fmt.Sprintf("no add-on is named %q in the catalog of %s.", ban.Addon, where)
	if nearest := text.Nearest(ban.Addon, names); nearest != "" {
		mismatch += fmt.Sprintf(" Did you mean %q?", nearest)
	}
	return mismatch
}
