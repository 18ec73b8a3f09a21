package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/observe/checks"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text/glob"
)

// Checked is one read of a fleet file's checks.
type Checked struct {
	Name     string
	Clusters []CheckedCluster
	Outages  []string
	Warnings []string
}

// CheckedCluster has at least one reading.
type CheckedCluster struct {
	Cluster  model.Cluster
	Readings []model.Reading
}

// Verdict is that of the cluster's worst reading.
func (c CheckedCluster) Verdict() model.CheckVerdict { return plan.Worst(c.Readings...).Verdict }

// Count counts the clusters with a verdict.
func (c Checked) Count(verdict model.CheckVerdict) int {
	return len(slices.DeleteFunc(slices.Clone(c.Clusters), func(one CheckedCluster) bool { return one.Verdict() != verdict }))
}

// Passed reports whether every account could be listed, and every check passed.
func (c Checked) Passed() bool {
	return len(c.Outages) == 0 && c.Count(model.CheckPass) == len(c.Clusters)
}

// Check reads the checks of the file's clusters, or only of those that names, IDs or globs pick.
func (r *Reader) Check(ctx context.Context, f fleet.Fleet, only []string) (Checked, error) {
	f.Targets = slices.Clone(f.Targets)
	for i := range f.Targets {
		f.Targets[i].Addons = nil // no catalog is needed
	}
	inventory, err := observe.Discover(ctx, r.Accounts, f, false)
	if err != nil {
		return Checked{}, err
	}
	selection := inventory.Selection
	clusters, err := narrow(selection.Clusters, only, len(inventory.Outages) == 0)
	if err != nil {
		return Checked{}, err
	}

	all := make([]CheckedCluster, len(clusters))
	r.total.Store(int64(len(clusters)))
	observe.Each(len(clusters), readsAtOnce, func(i int) {
		cluster := clusters[i].Cluster
		account, _ := r.Accounts.Get(cluster.Provider, cluster.Account) // it has just listed the cluster
		all[i] = CheckedCluster{cluster, readChecks(ctx, account, cluster, selection.Wishes[clusters[i].Wishes])}
		r.done.Add(1)
	})
	checked := Checked{Name: f.Name, Outages: inventory.Outages, Warnings: selection.Warnings}
	checked.Clusters = slices.DeleteFunc(all, func(c CheckedCluster) bool { return len(c.Readings) == 0 })
	switch without := len(clusters) - len(checked.Clusters); {
	case len(checked.Clusters)+len(checked.Outages) == 0:
		return Checked{}, errors.New("there is nothing to check: none of these clusters has checks, or a pool with verify: nodes")
	case without > 0:
		checked.Warnings = append(checked.Warnings, fmt.Sprintf("the file has no check for %d of its clusters", without))
	}
	return checked, nil
}

// narrow refuses a name that picks nothing, unless its cluster may be in an account that could not be listed.
func narrow(clusters []model.Selected, only []string, complete bool) ([]model.Selected, error) {
	if len(only) == 0 {
		return clusters, nil
	}
	picks := func(name string, s model.Selected) bool {
		return name == s.Cluster.ID || glob.Match(name, s.Cluster.Name)
	}
	for _, name := range only {
		if complete && !slices.ContainsFunc(clusters, func(s model.Selected) bool { return picks(name, s) }) {
			return nil, fmt.Errorf("the file selects no cluster with the name or ID %q; `starter plan` shows the clusters that it selects", name)
		}
	}
	return slices.DeleteFunc(clusters, func(s model.Selected) bool {
		return !slices.ContainsFunc(only, func(name string) bool { return picks(name, s) })
	}), nil
}

func readChecks(ctx context.Context, account accounts.Account, cluster model.Cluster, wishes model.Wishes) []model.Reading {
	var readings []model.Reading
	for _, check := range wishes.Checks {
		readings = append(readings, checks.Read(ctx, account, cluster, check))
	}
	return append(readings, checks.Pools(ctx, account, cluster, wishes.Pools)...)
}
