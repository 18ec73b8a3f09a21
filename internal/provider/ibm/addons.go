package ibm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

const addonsPath = "/v1/clusters/{cluster}/addons"

// addon is an entry of the catalog or of a cluster's list.
type addon struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// DefaultVersion is IBM's default for the add-on, not the goal of an update.
	DefaultVersion string `json:"targetVersion"`
	KubeRange      string `json:"supportedKubeRange"`
	OCPRange       string `json:"supportedOCPRange"`
	Template       struct {
		Content string `json:"content"`
	} `json:"installOptionsTemplate"`

	Upgrades     []string `json:"allowed_upgrade_versions"`
	HealthState  string   `json:"healthState"`
	HealthStatus string   `json:"healthStatus"`
	Options      string   `json:"options"`
	Deprecated   bool     `json:"deprecated"`
}

// ranges has an entry for each platform that the version supports.
func (a addon) ranges() map[string]string {
	ranges := map[string]string{kubernetes: a.KubeRange, openshift: a.OCPRange}
	maps.DeleteFunc(ranges, func(_, r string) bool { return r == "" || strings.EqualFold(r, "unsupported") })
	return ranges
}

// support takes only the range of the cluster's own platform.
func (a addon) support(cluster model.Cluster) model.Support {
	support := model.Support{Deprecated: a.Deprecated}
	if span := a.ranges()[cluster.Platform]; span != "" {
		support.Ranges = []string{span}
	}
	return support
}

func (c *client) listAddons(ctx context.Context, path string, cluster model.Cluster) ([]addon, error) {
	var listed []addon
	if err := c.call(ctx, c.containers, request{method: http.MethodGet, path: path, cluster: cluster}, &listed); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(listed, func(a addon) bool { return a.Name == "" }) {
		return nil, c.containers.unreadable()
	}
	return listed, nil
}

func (c *client) offered(ctx context.Context) ([]addon, error) {
	return c.listAddons(ctx, "/v1/addons", model.Cluster{})
}

func (c *client) Catalog(ctx context.Context, _ model.Cluster, _ []fleet.Addon) (model.Catalog, error) {
	offered, err := c.offered(ctx)
	if err != nil {
		return nil, err
	}
	catalog := make(model.Catalog, len(offered))
	for i, a := range offered {
		catalog[i] = model.Offer{
			Name:     a.Name,
			Version:  a.Version,
			Default:  a.Version == a.DefaultVersion,
			Ranges:   a.ranges(),
			Settings: slices.Sorted(maps.Keys(optionValues(a.Template.Content))),
		}
	}
	return catalog, nil
}

func (c *client) Addons(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) ([]model.Addon, error) {
	listed, err := c.listAddons(ctx, addonsPath, cluster)
	if err != nil {
		return nil, err
	}
	addons := make([]model.Addon, len(listed))
	for i, a := range listed {
		addons[i] = model.Addon{
			Name:     a.Name,
			Version:  a.Version,
			Health:   a.health(),
			Status:   a.status(),
			Upgrades: a.Upgrades,
			Support:  a.support(cluster),
			Options:  a.Options,
			// The code for an unsupported version can outlast the update that ends it.
			HealthLags:    a.health() == model.Broken,
			HealthUnknown: a.healthUnknown(),
		}
		for _, wish := range wishes {
			if wish.Name == a.Name {
				// An add-on enabled without options runs on its template's.
				addons[i].UnmetSettings = unmet(cmp.Or(a.Options, a.Template.Content), wish.Settings)
			}
		}
	}
	return addons, nil
}

func (a addon) health() model.Health {
	switch strings.ToLower(a.HealthState) {
	case "normal":
		return model.Healthy
	case "warning", "critical":
		if strings.Contains(a.HealthStatus, "H1509") { // the version is unsupported
			return model.Broken
		}
		return model.Degraded
	default:
		return model.Progressing
	}
}

// undetermined matches the codes with which IBM says that it could not find out an add-on's health.
var undetermined = regexp.MustCompile(`\bH150[4-8]\b`)

func (a addon) healthUnknown() bool {
	return a.health() == model.Degraded && undetermined.MatchString(a.HealthStatus)
}

func (a addon) status() string {
	switch {
	case a.health() == model.Healthy:
		return ""
	case a.HealthState == "" || a.HealthStatus == "":
		return transport.Text(a.HealthState + a.HealthStatus)
	default:
		return transport.Text(a.HealthState + ": " + a.HealthStatus)
	}
}

// patch changes an add-on. IBM disables it when neither flag is true.
type patch struct {
	Addons []patchAddon `json:"addons"`
	Enable bool         `json:"enable"`
	Update bool         `json:"update"`
}

type patchAddon struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Options string `json:"options,omitempty"`
}

func (c *client) Enable(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	options, err := c.installOptions(ctx, write)
	if err != nil {
		return err
	}
	change := patch{Enable: true, Addons: []patchAddon{{write.Wish.Name, write.Wish.Version, options}}}
	return c.patch(ctx, cluster, change)
}

func (c *client) Update(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	return c.patch(ctx, cluster, patch{Update: true, Addons: []patchAddon{{Name: write.Wish.Name, Version: write.Wish.Version}}})
}

func (c *client) Disable(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	return c.patch(ctx, cluster, patch{Addons: []patchAddon{{Name: write.Wish.Name, Version: write.Current.Version}}})
}

func (c *client) patch(ctx context.Context, cluster model.Cluster, change patch) error {
	changed := change.Addons[0]
	if changed.Version == "" && (change.Enable || change.Update) {
		return rejected("%s needs an exact version: IBM's default can be older than the installed one", changed.Name)
	}
	var reply patchReply
	r := request{method: http.MethodPatch, path: addonsPath, cluster: cluster, body: change, private: privateValues(changed.Options)}
	if err := c.call(ctx, c.containers, r, &reply); err != nil {
		return err
	}
	if blocked := reply.dependency(); blocked != nil {
		return blocked
	}
	return nil
}

// patchReply can say, under a status of success, that nothing was done.
type patchReply struct {
	Missing  []addon            `json:"missingDeps"`
	Orphaned map[string][]addon `json:"orphanedAddons"`
}

func (r patchReply) dependency() *provider.Error {
	addons, format := r.Missing, "IBM Cloud needs %s to be installed first"
	if len(addons) == 0 {
		addons, format = slices.Concat(slices.Collect(maps.Values(r.Orphaned))...), "IBM Cloud needs %s to be removed first"
	}
	if len(addons) == 0 {
		return nil
	}
	var names []string
	for _, a := range addons {
		names = append(names, a.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return &provider.Error{
		Kind:    provider.Dependency,
		Message: fmt.Sprintf(format, transport.Text(strings.Join(names, ", "))),
		Addons:  names,
	}
}
