package rancher

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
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
			Metadata chart `json:"metadata"`
		} `json:"chart"`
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
	return model.Addon{
		Name:      chart.Name,
		Version:   chart.Version,
		Health:    a.health(),
		Status:    a.Spec.Info.Status,
		Repo:      repo,
		Namespace: a.Metadata.Namespace,
		Release:   a.Metadata.Name,
		NamedOnly: repo == "" || repo == "rancher-rke2-charts" || a.isSystem() || a.isCRDs(),
	}
}

func (a app) isSystem() bool {
	marks := a.chart().Annotations
	return marks.Managed == "true" || marks.Hidden == "true" || slices.Contains(systemNamespaces, a.Metadata.Namespace)
}

func (a app) isCRDs() bool {
	return strings.HasSuffix(a.chart().Name, "-crd") || strings.HasSuffix(a.chart().Name, "-crds")
}
