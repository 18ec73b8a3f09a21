package rancher

import (
	"cmp"
	"context"
	"sync"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/text/versionrange"
)

func (i *index) offer(name string, offered chart, cluster model.Cluster) model.Offer {
	offer := model.Offer{Name: name, Version: offered.Version, Namespace: offered.namespace(), CRDs: i.crdsOf(offered), Stated: offered.kubeRanges()}
	// Only the dashboard heeds a chart's scope.
	switch scope, local := offered.Annotations.Scope, cluster.ID == managementCluster; {
	case scope == "management" && !local:
		offer.Unfit = "the chart is for Rancher's management cluster only"
	case scope == "downstream" && local:
		offer.Unfit = "the chart is not for Rancher's management cluster"
	}
	return offer
}

func (c *client) Catalog(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) (model.Catalog, error) {
	if err := c.checkRealm(cluster); err != nil {
		return nil, err
	}
	var catalog model.Catalog
	indexes := map[string]*index{}
	inventory := sync.OnceValues(func() (inventory, error) { return c.readInventory(ctx, cluster, false) })
	for _, wish := range wishes {
		// An app can be removed after its repository is gone.
		if wish.Version == fleet.Absent || wish.Name == fleet.Every {
			continue
		}
		repo := cmp.Or(wish.Repo, defaultRepo)
		if indexes[repo] == nil {
			read, err := c.readIndex(ctx, cluster, repo)
			if err != nil {
				return nil, err
			}
			indexes[repo] = read
		}
		if err := c.revealInstalled(ctx, cluster, indexes[repo], wish, inventory); err != nil {
			return nil, err
		}
		for _, offered := range indexes[repo].Entries[wish.Name] {
			catalog = append(catalog, indexes[repo].offer(wish.Name, offered, cluster))
		}
	}
	return catalog, nil
}

// revealInstalled adds the installed version to an index that hides it, with its
// CRD charts, if the wish may have to write that version again.
func (c *client) revealInstalled(ctx context.Context, cluster model.Cluster, in *index, wish fleet.Addon, read func() (inventory, error)) error {
	_, listed := in.find(wish.Name, wish.Version)
	chosen := wish.Version == fleet.Latest || wish.Version == fleet.Present || versionrange.Is(wish.Version)
	if listed || chosen && len(wish.Settings) == 0 {
		return nil
	}
	held, err := read()
	if err != nil {
		return err
	}
	for _, installed := range held.apps[wish.Name] {
		if !installed.release().fits(wish) {
			continue
		}
		wanted := append(in.crdsOf(installed.chart()), model.CRDChart{Name: wish.Name, Version: installed.chart().Version})
		for _, one := range wanted {
			if err := c.reveal(ctx, cluster, in, one.Name, one.Version); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *client) reveal(ctx context.Context, cluster model.Cluster, in *index, name, version string) error {
	if _, listed := in.find(name, version); listed {
		return nil
	}
	found, err := c.findChart(ctx, cluster, in, name, version, true)
	if err == nil {
		in.Entries[name] = append(in.Entries[name], found)
	}
	if is(err, provider.Rejected) { // it has left the repository
		return nil
	}
	return err
}
