package rancher

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// defaultTimeout is how long Helm waits for a release unless the wish says.
// Helm's own five minutes would mark a merely slow one as failed.
const defaultTimeout = 30 * time.Minute

type upgradeAction struct {
	Namespace string         `json:"namespace"`
	Wait      bool           `json:"wait"`
	Timeout   string         `json:"timeout"`
	Charts    []chartUpgrade `json:"charts"`
}

type chartUpgrade struct {
	Chart       string            `json:"chartName"`
	Release     string            `json:"releaseName"`
	Version     string            `json:"version"`
	Annotations map[string]string `json:"annotations"`
	// Values replaces all of the release's values. Without any, Helm carries them forward.
	Values document `json:"values,omitempty"`
}

// Enable is Update: Rancher's upgrade also installs and, unlike its install, can be repeated.
func (c *client) Enable(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	return c.Update(ctx, cluster, write)
}

func (c *client) Update(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	wish := write.Wish
	values, err := parseSettings(wish.Settings)
	if err != nil {
		return err
	}
	offered, err := c.readIndex(ctx, cluster, cmp.Or(wish.Repo, write.Current.Repo, defaultRepo))
	if err != nil {
		return err
	}
	action, target, err := offered.action(write)
	if err != nil {
		return err
	}
	installed, err := c.occupant(ctx, cluster, target, wish.Name)
	if err != nil {
		return err
	}

	query := url.Values{"action": {"upgrade"}}
	var live document
	if installed != nil {
		// Rancher would add values of its own, and those would replace the release's.
		query.Set("skipPullSecrets", "true")
		if len(values) > 0 {
			if live, err = c.valuesInForce(ctx, cluster, *installed); err != nil {
				return err
			}
		}
	}
	action.Charts[len(action.Charts)-1].Values = merge(live, values)

	api := c.api
	api.Explain = func(status int, body []byte) (provider.Kind, string) {
		kind, reason := explain(status, body)
		return kind, blanker(live, values).Replace(reason)
	}
	return api.Send(ctx, http.MethodPost, inCluster(cluster, reposType, offered.repo), query, action)
}

// action is the request for a write, without its values. Rancher neither checks
// that a version fits the cluster nor installs a chart's CRDs, so both are done here.
func (i *index) action(write provider.AddonWrite) (upgradeAction, release, error) {
	wish := write.Wish
	main, err := i.find(wish.Name, wish.Version)
	if err != nil {
		return upgradeAction{}, release{}, err
	}
	var current release
	if write.Current.Installed() {
		current = release{write.Current.Namespace, write.Current.Release}
	}
	target := release{
		namespace: cmp.Or(wish.Namespace, current.namespace, main.Annotations.Namespace, "default"),
		name:      cmp.Or(wish.Release, current.name, main.Annotations.Release, wish.Name),
	}
	action := upgradeAction{
		Namespace: target.namespace,
		Wait:      true,
		Timeout:   cmp.Or(time.Duration(wish.Timeout), defaultTimeout).String(),
	}
	if name, version, _ := strings.Cut(main.Annotations.AutoInstall, "="); name != "" {
		if version == "" || version == "match" {
			version = wish.Version
		}
		if _, err := i.find(name, version); err != nil {
			return upgradeAction{}, release{}, rest.During(wish.Name+" needs its CRD chart", err)
		}
		action.Charts = append(action.Charts, i.upgrade(name, name, version))
	}
	action.Charts = append(action.Charts, i.upgrade(wish.Name, target.name, wish.Version))
	return action, target, nil
}

// upgrade records the repository on the release, as Rancher's UI does, so that
// both find the app's later versions.
func (i *index) upgrade(chart, release, version string) chartUpgrade {
	return chartUpgrade{Chart: chart, Release: release, Version: version, Annotations: map[string]string{
		"catalog.cattle.io/ui-source-repo-type": "cluster",
		"catalog.cattle.io/ui-source-repo":      i.repo,
	}}
}

// occupant returns the app that an upgrade of target would change, or nil. Helm
// would readily turn another chart's release into this one, deleting what it ran.
func (c *client) occupant(ctx context.Context, cluster model.Cluster, target release, chart string) (*app, error) {
	var found app
	err := c.api.Get(ctx, inCluster(cluster, appsType, target.namespace, target.name), nil, &found)
	switch {
	case isNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case found.release() != target:
		return nil, c.api.Unreadable("the app " + target.String())
	case found.health() == model.Absent:
		return nil, nil
	case found.chart().Name != chart:
		return nil, rest.Errorf(provider.Rejected, "the release %s belongs to the chart %s: give %s a place of its own with the option namespace or release",
			target, c.api.Quote(found.chart().Name), chart)
	case found.health() == model.Progressing:
		return nil, rest.Errorf(provider.Busy, "Helm is still working on %s (%s)", target, found.Spec.Info.Status)
	}
	return &found, nil
}

func (c *client) Disable(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	current := write.Current
	if !current.Installed() {
		return nil
	}
	path := inCluster(cluster, appsType, current.Namespace, current.Release)
	err := c.api.Send(ctx, http.MethodPost, path, url.Values{"action": {"uninstall"}}, struct{}{})
	if isNotFound(err) {
		return rest.Errorf(provider.Conflict, "the release %s/%s is already gone", current.Namespace, current.Release)
	}
	return err
}
