package rancher

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/transport"
)

const appsType = "catalog.cattle.io.apps"

// systemNamespaces hold the releases that Rancher, RKE2 and K3s upgrade by themselves.
var systemNamespaces = []string{
	"kube-system", "calico-system", "tigera-operator", "cattle-system", "cattle-fleet-system",
	"cattle-fleet-local-system", "cattle-provisioning-capi-system", "cattle-capi-system", "cattle-turtles-system",
}

// release is where Helm keeps one installation of a chart.
type release struct{ namespace, name string }

func (r release) String() string { return r.namespace + "/" + r.name }

// fits reports whether the wish leaves room for this release.
func (r release) fits(wish fleet.Addon) bool {
	return cmp.Or(wish.Namespace, r.namespace) == r.namespace && cmp.Or(wish.Release, r.name) == r.name
}

// app mirrors the newest revision of a Helm release.
type app struct {
	object
	Spec struct {
		Revision int `json:"version"`
		Info     struct {
			Status string `json:"status"`
			// Description can quote the release's values.
			Description  string    `json:"description"`
			LastDeployed time.Time `json:"lastDeployed"`
		} `json:"info"`
		Chart struct {
			Metadata chart           `json:"metadata"`
			Defaults json.RawMessage `json:"values"`
		} `json:"chart"`
		// Values and the chart's defaults are shown only by servers before 2.8.10 and 2.9.4.
		Values document `json:"values"`
	} `json:"spec"`
}

func (a app) release() release { return release{a.Metadata.Namespace, a.Metadata.Name} }

func (a app) chart() chart { return a.Spec.Chart.Metadata }

func (a app) health() model.Health {
	switch a.Spec.Info.Status {
	case "deployed":
		return model.Healthy
	case "failed":
		return model.Broken
	case "pending-install", "pending-upgrade", "pending-rollback", "uninstalling":
		return model.Progressing
	case "uninstalled": // only its history was kept
		return model.Absent
	default:
		return model.Degraded
	}
}

func (a app) addon() model.Addon {
	chart := a.chart()
	repo := cmp.Or(a.Metadata.Labels["catalog.cattle.io/cluster-repo-name"], chart.Annotations.SourceRepo)
	bundled := repo == "rancher-rke2-charts" || a.isSystem() || isCRDChart(chart.Name)
	return model.Addon{
		Name:          chart.Name,
		Version:       chart.Version,
		Health:        a.health(),
		Status:        a.Spec.Info.Status,
		HealthUnknown: a.health() == model.Degraded,
		Revision:      a.Spec.Revision,
		Repo:          repo,
		Namespace:     a.Metadata.Namespace,
		Release:       a.Metadata.Name,
		CRDCharts:     chart.crdNames(),
		HoldsCRDs:     isCRDChart(chart.Name),
		NamedOnly:     repo == "" || bundled,
		Support:       model.Support{Ranges: chart.kubeRanges(), Bundled: bundled},
		Manager:       a.manager(),
		UnknownOrigin: repo == "",
	}
}

// manager is empty unless a controller keeps the app at a version of its own choice.
func (a app) manager() string {
	switch marks := a.chart().Annotations; {
	case marks.Bundle != "":
		return "Fleet"
	case marks.Managed == "true":
		return "Rancher"
	case marks.Managed != "" && marks.Managed != "false":
		return transport.Text(marks.Managed)
	}
	return knownCharts[a.chart().Name].Manager
}

func (a app) isSystem() bool {
	return a.manager() != "" || a.chart().Annotations.Hidden == "true" || slices.Contains(systemNamespaces, a.Metadata.Namespace)
}

// showsValues tells an older server's app with no values from a newer one's, which hides them.
func (a app) showsValues() bool {
	return len(a.Spec.Values) > 0 || len(a.Spec.Chart.Defaults) > len("null")
}

func (a app) pending() bool { return strings.HasPrefix(a.Spec.Info.Status, "pending-") }

// remedy says how to free a release from a Helm that was killed. Nothing else ever does.
func (a app) remedy() string {
	of := a.release()
	remedy := fmt.Sprintf("run `kubectl delete secret %s -n %s`", secretName(of, a.Spec.Revision), of.namespace)
	if a.Spec.Revision > 1 {
		remedy += fmt.Sprintf(", or `helm rollback %s REVISION -n %s` with its last deployed revision", of.name, of.namespace)
	}
	return transport.Text(remedy)
}

func isCRDChart(name string) bool {
	return strings.HasSuffix(name, "-crd") || strings.HasSuffix(name, "-crds")
}
