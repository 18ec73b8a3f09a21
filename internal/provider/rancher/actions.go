package rancher

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// defaultTimeout is how long Helm waits for a release unless the wish says.
// Helm's own five minutes would mark a merely slow one as failed.
const defaultTimeout = 30 * time.Minute

// helmBudget is the part of an operation's life that its charts may spend waiting.
const helmBudget = operationLife - 10*time.Minute

type upgradeAction struct {
	Namespace  string         `json:"namespace"`
	Wait       bool           `json:"wait"`
	Timeout    string         `json:"timeout"`
	Charts     []chartUpgrade `json:"charts"`
	HistoryMax int            `json:"historyMax,omitempty"`
}

type chartUpgrade struct {
	Chart       string            `json:"chartName"`
	Release     string            `json:"releaseName"`
	Version     string            `json:"version"`
	Annotations map[string]string `json:"annotations"`
	// Values replaces all of the release's values. Without any, Helm carries them forward, unless ResetValues.
	Values      document `json:"values,omitempty"`
	ResetValues bool     `json:"resetValues,omitempty"`
}

// Enable is Update: Rancher's upgrade also installs and, unlike its install, can be repeated.
func (c *client) Enable(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	return c.Update(ctx, cluster, write)
}

// upgrade is one Helm operation as it is put together: a chart, behind its CRD charts.
type upgrade struct {
	*client
	cluster model.Cluster
	write   provider.AddonWrite
	repo    *index
	chart   chart
	// hidden says that the index no longer lists the chart's version, which is the installed one.
	hidden bool
	target release
	// installed is nil before a first install.
	installed *app
	values    document
	// reverts says that values are all that the release is to have, even if there are none.
	reverts    bool
	historyMax int

	charts []chartUpgrade
	// secrets are all the values that a refusal could quote.
	secrets []document
	// keepsValues says that some release has values which must not be replaced unseen.
	keepsValues bool
}

func (c *client) Update(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	u := &upgrade{client: c, cluster: cluster, write: write}
	return u.run(ctx, u.gatherValues)
}

func (u *upgrade) run(ctx context.Context, chooseValues func(context.Context) error) error {
	if err := u.checkRealm(u.cluster); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{u.locate, chooseValues, u.addCRDs, u.send} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// locate finds the chart and its release. Rancher would not check that the version fits the cluster.
func (u *upgrade) locate(ctx context.Context) (err error) {
	wish, current := u.write.Wish, u.write.Current
	if u.repo, err = u.readIndex(ctx, u.cluster, cmp.Or(wish.Repo, current.Repo, defaultRepo)); err != nil {
		return err
	}
	if !current.Installed() {
		current = model.Addon{}
	}
	_, listed := u.repo.find(wish.Name, wish.Version)
	u.hidden = !listed && current.Version == wish.Version
	if u.chart, err = u.findChart(ctx, u.cluster, u.repo, wish.Name, wish.Version, u.hidden); err != nil {
		return err
	}
	u.target = release{
		namespace: cmp.Or(wish.Namespace, current.Namespace, u.chart.namespace()),
		name:      cmp.Or(wish.Release, current.Release, u.chart.release()),
	}
	u.installed, err = u.occupant(ctx, u.cluster, u.target, wish.Name, false)
	u.keepsValues = u.installed != nil
	return err
}

// gatherValues lays the settings over the release's values or, at first, over Rancher's own.
func (u *upgrade) gatherValues(ctx context.Context) error {
	settings, err := parseSettings(u.write.Wish.Settings)
	if err != nil {
		return err
	}
	var base document
	switch {
	case u.installed == nil:
		base, err = u.globals(ctx, u.cluster)
	case len(settings) > 0:
		base, err = u.valuesInForce(ctx, u.cluster, *u.installed)
		u.secrets = append(u.secrets, base)
	}
	u.values, u.secrets = merge(base, settings), append(u.secrets, settings)
	return err
}

func (u *upgrade) send(ctx context.Context) error {
	own := u.repo.upgrade(u.chart.Name, u.target.name, u.chart.Version, u.values)
	own.ResetValues = u.reverts && len(u.values) == 0
	u.charts = append(u.charts, own)
	// Each chart gets the whole timeout, and a Helm that Rancher kills leaves its release pending for good.
	timeout := min(cmp.Or(time.Duration(u.write.Wish.Timeout), defaultTimeout), helmBudget/time.Duration(len(u.charts)))
	query := url.Values{"action": {"upgrade"}}
	if u.keepsValues {
		// Rancher would add values of its own, and those would replace the release's.
		query.Set("skipPullSecrets", "true")
	}
	api := u.api
	api.Explain = func(status int, body []byte) (provider.Kind, string) {
		kind, reason := explain(status, body)
		return kind, blanker(u.secrets...).Replace(reason)
	}
	return api.Send(ctx, http.MethodPost, inCluster(u.cluster, reposType, u.repo.repo), query,
		upgradeAction{Namespace: u.target.namespace, Wait: true, Timeout: timeout.Round(time.Second).String(), Charts: u.charts, HistoryMax: u.historyMax})
}

// upgrade records the repository on the release, as Rancher's UI does, so that
// both find the app's later versions.
func (i *index) upgrade(chart, release, version string, values document) chartUpgrade {
	return chartUpgrade{Chart: chart, Release: release, Version: version, Values: values, Annotations: map[string]string{
		"catalog.cattle.io/ui-source-repo-type": "cluster",
		"catalog.cattle.io/ui-source-repo":      i.repo,
	}}
}

// occupant returns the app that an upgrade of target would change, or nil. Helm
// would readily turn another chart's release into this one, deleting what it ran.
// Only a CRD chart may take over from another, as one that was renamed does.
func (c *client) occupant(ctx context.Context, cluster model.Cluster, target release, chart string, crds bool) (*app, error) {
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
	case found.chart().Name != chart && (!crds || !isCRDChart(found.chart().Name)):
		return nil, rest.Errorf(provider.Rejected, "the release %s belongs to the chart %s: install %s elsewhere, with the option namespace or release",
			target, c.api.Quote(found.chart().Name), chart)
	case found.health() == model.Progressing:
		return nil, rest.Errorf(provider.Busy, "Helm is still working on %s (%s)", target, found.Spec.Info.Status)
	}
	return &found, nil
}

func (c *client) Disable(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	current := write.Current
	if err := c.checkRealm(cluster); err != nil || !current.Installed() {
		return err
	}
	path := inCluster(cluster, appsType, current.Namespace, current.Release)
	err := c.api.Send(ctx, http.MethodPost, path, url.Values{"action": {"uninstall"}}, struct{}{})
	if isNotFound(err) {
		return rest.Errorf(provider.Conflict, "the release %s/%s is already gone", current.Namespace, current.Release)
	}
	return err
}
