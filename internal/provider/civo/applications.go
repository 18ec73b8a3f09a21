package civo

import (
	"cmp"
	"context"
	"net/http"
	"slices"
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

// presentName is what the marketplace now calls an application, but for letter case.
func presentName(name string) string {
	for present, known := range knownApplications {
		if slices.ContainsFunc(known.Formerly, func(former string) bool { return strings.EqualFold(former, name) }) {
			return present
		}
	}
	return name
}

// wish finds the application under any of its names: old clusters list "MariaDB"
// and "argo-cd" for "mariadb" and "argocd", and those must not be installed twice.
// Where nothing wishes for it, the result has only its present name.
func (a application) wish(wishes []fleet.Addon) fleet.Addon {
	name := presentName(cmp.Or(a.Name, a.Application))
	// Of two wishes that mean it, only the one with the present name could install it again.
	for _, spelling := range []func(string) string{strings.ToLower, presentName} {
		if at := slices.IndexFunc(wishes, func(w fleet.Addon) bool { return strings.EqualFold(spelling(w.Name), name) }); at >= 0 {
			return wishes[at]
		}
	}
	return fleet.Addon{Name: name}
}

func (c *client) Addons(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) ([]model.Addon, error) {
	live, err := c.read(ctx, cluster)
	if err != nil {
		return nil, err
	}
	addons := make([]model.Addon, 0, len(live.Applications))
	for _, app := range live.Applications {
		wish := app.wish(wishes)
		// Civo can leave the flag false for good on a cluster's default applications.
		mayBeDefault := !app.Installed && live.cameWith(app)
		otherPlan := wish.Plan != "" && app.Plan != "" && !strings.EqualFold(wish.Plan, app.Plan)
		var listed offer
		if mayBeDefault || otherPlan {
			if listed, err = c.lookUp(ctx, cluster.Region, wish.Name); err != nil {
				return nil, err
			}
		}
		addon := model.Addon{Name: wish.Name, Version: app.Version, Size: app.Plan, Health: model.Healthy, Status: "installed"}
		if installed := app.Installed || mayBeDefault && listed.Default; !installed {
			addon.Health, addon.Status = model.Progressing, "installing"
		}
		// Civo may echo something other than the label, and labels have been reworded.
		if otherPlan && !listed.hasPlan(app.Plan) {
			addon.Size = ""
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
