package rancher

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

const (
	reposType   = "catalog.cattle.io.clusterrepos"
	defaultRepo = "rancher-charts"
)

type chart struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Annotations struct {
		AutoInstall string `json:"catalog.cattle.io/auto-install"`
		Namespace   string `json:"catalog.cattle.io/namespace"`
		Release     string `json:"catalog.cattle.io/release-name"`
		Hidden      string `json:"catalog.cattle.io/hidden"`
		Managed     string `json:"catalog.cattle.io/managed"`
		SourceRepo  string `json:"catalog.cattle.io/ui-source-repo"`
	} `json:"annotations"`
}

// index is a repository's charts, less the versions that do not fit the cluster.
type index struct {
	repo    string
	Entries map[string][]chart `json:"entries"`
}

func (c *client) readIndex(ctx context.Context, cluster model.Cluster, repo string) (*index, error) {
	found := &index{repo: repo}
	err := c.api.Get(ctx, inCluster(cluster, reposType, repo), url.Values{"link": {"index"}}, found)
	if isNotFound(err) {
		if _, err := c.Refresh(ctx, cluster); err != nil {
			return nil, err
		}
		return nil, rest.Errorf(provider.Rejected, "the cluster has no chart repository %q: add it in Rancher, or name another with the option repo", repo)
	}
	if err != nil {
		return nil, rest.During("reading the chart repository "+repo, err)
	}
	if found.Entries == nil {
		return nil, c.api.Unreadable("the index of " + repo)
	}
	return found, nil
}

func (i *index) find(name, version string) (chart, error) {
	versions := i.Entries[name]
	at := slices.IndexFunc(versions, func(c chart) bool { return c.Version == version })
	if at < 0 {
		return chart{}, rest.Errorf(provider.Rejected, "the repository %s does not offer %s %s for this cluster", i.repo, name, version)
	}
	return versions[at], nil
}

func (c *client) Catalog(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) (model.Catalog, error) {
	var catalog model.Catalog
	indexes := map[string]*index{}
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
		for _, offered := range indexes[repo].Entries[wish.Name] {
			catalog = append(catalog, model.Offer{Name: wish.Name, Version: offered.Version})
		}
	}
	return catalog, nil
}
