package rancher

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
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
	KubeVersion string `json:"kubeVersion"`
	Annotations struct {
		KubeVersion string `json:"catalog.cattle.io/kube-version"`
		AutoInstall string `json:"catalog.cattle.io/auto-install"`
		Namespace   string `json:"catalog.cattle.io/namespace"`
		Release     string `json:"catalog.cattle.io/release-name"`
		Hidden      string `json:"catalog.cattle.io/hidden"`
		Managed     string `json:"catalog.cattle.io/managed"`
		Bundle      string `json:"fleet.cattle.io/bundle-id"`
		Scope       string `json:"catalog.cattle.io/scope"`
		SourceRepo  string `json:"catalog.cattle.io/ui-source-repo"`
	} `json:"annotations"`
}

// kubeRanges are Rancher's constraint and Helm's own, as far as the chart has them.
func (c chart) kubeRanges() (ranges []string) {
	for _, span := range []string{c.Annotations.KubeVersion, c.KubeVersion} {
		if span != "" && !slices.Contains(ranges, span) {
			ranges = append(ranges, span)
		}
	}
	return ranges
}

func (c chart) namespace() string { return cmp.Or(c.Annotations.Namespace, "default") }

func (c chart) release() string { return cmp.Or(c.Annotations.Release, c.Name) }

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

func (i *index) find(name, version string) (chart, bool) {
	versions := i.Entries[name]
	at := slices.IndexFunc(versions, func(c chart) bool { return c.Version == version })
	if at < 0 {
		return chart{}, false
	}
	found := versions[at]
	found.Name = name
	return found, true
}

// findChart can look beyond the index, which hides the versions that Rancher or
// Kubernetes have outgrown, even one that is installed.
func (c *client) findChart(ctx context.Context, cluster model.Cluster, in *index, name, version string, evenHidden bool) (chart, error) {
	if found, listed := in.find(name, version); listed {
		return found, nil
	}
	if evenHidden {
		var info struct {
			Chart chart `json:"chart"`
		}
		err := c.api.Get(ctx, inCluster(cluster, reposType, in.repo), url.Values{"link": {"info"}, "chartName": {name}, "version": {version}}, &info)
		// Rancher reads an unknown version as a constraint, which another build can meet.
		if err == nil && info.Chart.Version == version {
			info.Chart.Name = name
			return info.Chart, nil
		}
		if err != nil && !isNotFound(err) && !is(err, provider.Rejected) {
			return chart{}, rest.During("looking up "+name+" "+version, err)
		}
	}
	return chart{}, rest.Errorf(provider.Rejected, "the repository %s does not offer %s %s for this cluster", in.repo, name, version)
}

// autoInstalls yields the names and versions of a list such as "a-crd=match,b-crd=1.2.0,c-crd".
func (c chart) autoInstalls(yield func(name, version string) bool) {
	for entry := range strings.SplitSeq(c.Annotations.AutoInstall, ",") {
		name, version, _ := strings.Cut(strings.TrimSpace(entry), "=")
		if name != "" && name != c.Name && !yield(name, version) {
			return
		}
	}
}

func (c chart) crdNames() (names []string) {
	for name := range c.autoInstalls {
		names = append(names, name)
	}
	return names
}

// crdsOf finds a chart's CRD charts. A bare name stands for the newest version.
func (i *index) crdsOf(main chart) []model.CRDChart {
	var needs []model.CRDChart
	for name, version := range main.autoInstalls {
		switch version {
		case "match":
			version = main.Version
		case "":
			version = cmp.Or(i.newest(name), main.Version)
		}
		found, listed := i.find(name, version)
		needs = append(needs, model.CRDChart{Name: name, Version: version, Release: cmp.Or(found.release(), name), Missing: !listed})
	}
	return needs
}

func (i *index) newest(name string) string {
	var versions model.Catalog
	for _, listed := range i.Entries[name] {
		versions = append(versions, model.Offer{Name: name, Version: listed.Version})
	}
	return plan.Newest(plan.Offers(versions, model.Cluster{}, name))
}
