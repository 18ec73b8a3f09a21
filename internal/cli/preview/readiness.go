package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/plan/draft"
	"github.com/refit/refit/internal/text"
)

// Readiness is how clusters stand to a later Kubernetes or OpenShift version.
type Readiness struct {
	Inventory
	// Verdicts has one for each of Readings. That of a cluster which could not be read is unknown.
	Verdicts []plan.ClusterReadiness
}

// Readiness judges each cluster against a version or, if that is empty, against its own next minor version.
func (r *Reader) Readiness(ctx context.Context, filter Filter, to string) (Readiness, error) {
	target := func(cluster model.Cluster) string { return cmp.Or(to, plan.NextMinor(cluster)) }
	inventory, err := r.inventory(ctx, filter, func(cluster model.Cluster, addon model.Addon) bool {
		return filter.Outdated || plan.MayHoldBack(addon, target(cluster))
	})
	if err != nil {
		return Readiness{}, err
	}
	if err := inventory.keepPlatformOf(to); err != nil {
		return Readiness{}, err
	}
	// A slip such as 1.3 for 1.30 makes any fleet ready.
	notPast := func(r Reading) bool { return !plan.Beyond(r.Cluster, to) }
	if to != "" && len(inventory.Readings) > 0 && !slices.ContainsFunc(inventory.Readings, notPast) {
		inventory.Warnings = append(inventory.Warnings, fmt.Sprintf("every cluster is past %s, so there is nothing to report; check --to", to))
	}
	readiness := Readiness{Inventory: inventory}
	for _, reading := range inventory.Readings {
		verdict := plan.ClusterReadiness{To: target(reading.Cluster), Verdict: plan.Unknown}
		if shown := reading.Installed(filter); reading.Err == nil {
			verdict = plan.ReadinessFor(reading.Facts, verdict.To, func(addon model.Addon) bool {
				return slices.ContainsFunc(shown, func(i Installed) bool { return i.Name == addon.Name })
			})
		}
		readiness.Verdicts = append(readiness.Verdicts, verdict)
	}
	return readiness, nil
}

// keepPlatformOf leaves out the clusters that can never have the version. With none
// left it fails, so that a mistyped filter or version does not pass for a ready fleet.
func (i *Inventory) keepPlatformOf(version string) error {
	var others []string
	i.Readings = slices.DeleteFunc(i.Readings, func(r Reading) bool {
		other := version != "" && !plan.SamePlatform(r.Cluster, version)
		if other {
			others = append(others, r.Cluster.Name)
		}
		return other
	})
	why := fmt.Sprintf("%s is not a version of the platform of %s", version, text.List(others, 6))
	switch {
	case len(i.Readings)+len(i.Outages) > 0 && len(others) > 0:
		i.Warnings = append(i.Warnings, fmt.Sprintf("%s left out: %s", text.Count(len(others), "cluster"), why))
	case len(others) > 0:
		return errors.New(why + "; Kubernetes versions look like 1.32, and OpenShift's like 4.17")
	case len(i.Readings)+len(i.Outages) == 0:
		return errors.New("no cluster matches; `starter list` shows them all")
	}
	return nil
}

// Count is the number of clusters that could be read and have the verdict.
func (r Readiness) Count(verdict plan.Readiness) (n int) {
	for i, one := range r.Verdicts {
		if one.Verdict == verdict && r.Readings[i].Err == nil {
			n++
		}
	}
	return n
}

// Fleet asks for the upgrades that have to come first. It is draft.ErrNothing if there are none.
func (r Readiness) Fleet(name string) (fleet.Fleet, []string, error) {
	wishes, reinstalled := map[string][]fleet.Addon{}, map[string]bool{}
	var warnings []string
	for i, verdict := range r.Verdicts {
		key := listingKey(r.Readings[i].Cluster)
		wishes[key] = verdict.Wishes()
		for _, wish := range wishes[key] {
			if wish.Reinstall == fleet.Allow && !reinstalled[wish.Name] {
				reinstalled[wish.Name] = true
				warnings = append(warnings, fmt.Sprintf("the file allows a reinstall of %s, which has no other route; read its plan before you apply it", wish.Name))
			}
		}
	}
	clusters := make([]draft.Cluster, len(r.listed))
	for i, c := range r.listed {
		clusters[i] = draft.Cluster{Provider: c.Provider, Account: c.Account, ID: c.ID, Name: c.Name, Addons: wishes[listingKey(c)]}
	}
	f, skipped, err := draft.Fleet(name, clusters)
	return f, append(warnings, skipped...), err
}
