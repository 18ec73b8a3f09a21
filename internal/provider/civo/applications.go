package civo

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// firstInstalls is how long after a cluster is built its default applications may be recorded.
const firstInstalls = 10 * time.Minute

type application struct {
	Name        string    `json:"name"`
	Application string    `json:"application"`
	Version     string    `json:"version"`
	Plan        string    `json:"plan"`
	Installed   bool      `json:"installed"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// name prefers the wish's spelling: old clusters list "MariaDB" for what the
// marketplace now calls "mariadb", and it must not be installed twice.
func (a application) name(wishes []fleet.Addon) string {
	name := cmp.Or(a.Name, a.Application)
	for _, wish := range wishes {
		if strings.EqualFold(wish.Name, name) {
			return wish.Name
		}
	}
	return name
}

func (c *client) Addons(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) ([]model.Addon, error) {
	live, err := c.read(ctx, cluster)
	if err != nil {
		return nil, err
	}
	addons := make([]model.Addon, 0, len(live.Applications))
	for _, app := range live.Applications {
		addon := model.Addon{Name: app.name(wishes), Version: app.Version, Size: app.Plan, Health: model.Healthy, Status: "installed"}
		installed := app.Installed
		// Civo can leave the flag false for good on a cluster's default applications.
		if !installed && live.cameWith(app) {
			if installed, err = c.isDefault(ctx, cluster.Region, addon.Name); err != nil {
				return nil, err
			}
		}
		if !installed {
			addon.Health, addon.Status = model.Progressing, "installing"
		}
		addons = append(addons, addon)
	}
	return addons, nil
}

// cameWith reports whether the cluster is up, and app has not been touched since it was built.
func (c cluster) cameWith(app application) bool {
	return c.Ready && !c.BuiltAt.IsZero() && app.UpdatedAt.Before(c.BuiltAt.Add(firstInstalls))
}

func (c *client) Enable(ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
	// Civo takes "name:plan,name,-name", with no way to escape a separator.
	entry, plan := write.Wish.Name, write.Wish.Plan
	if entry == "" || strings.ContainsAny(entry, ",:") || strings.HasPrefix(strings.TrimSpace(entry), "-") {
		return rest.Errorf(provider.Rejected, "%q is not the name of a Civo application: name one application, and give its plan as the option plan", entry)
	}
	if strings.Contains(plan, ",") {
		return rest.Errorf(provider.Rejected, "Civo cannot be sent the plan %q, because it holds a comma", plan)
	}
	if plan != "" {
		entry += ":" + plan
	}
	body := map[string]string{"region": cluster.Region, "applications": entry}
	return c.api.Send(ctx, http.MethodPut, clusterPath(cluster), inRegion(cluster.Region), body)
}

func (*client) Update(context.Context, model.Cluster, provider.AddonWrite) error {
	return &provider.Error{Kind: provider.Unsupported, Message: immutable}
}

func (*client) Disable(context.Context, model.Cluster, provider.AddonWrite) error {
	return &provider.Error{Kind: provider.Unsupported, Message: immutable}
}
