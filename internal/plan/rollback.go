package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/glob"
)

// The names of a rollback's own waves. No wave of a file can have them, as they hold a space.
const (
	failedWave = "failed clusters"
	othersWave = "other clusters"
)

// Touched is a cluster that the runs to be put back wrote to, or still may.
type Touched struct {
	Cluster model.Cluster
	// Wave is the last one that it was changed in.
	Wave   string
	Failed bool
	// Installed says that an add-on was installed on it.
	Installed bool
	// Change is the newest of the workflows that the rollout itself ran on it, if there is one.
	Change model.Execution
}

// NarrowRollback keeps the clusters that were asked for. Its error names a wave or a cluster that matches none.
func NarrowRollback(touched []Touched, asked model.Rollback) ([]Touched, error) {
	var waves, names []string
	var clusters []model.Cluster
	for _, t := range touched {
		waves = append(waves, t.Wave)
	}
	touched = slices.DeleteFunc(slices.Clone(touched), func(t Touched) bool { return asked.Wave != "" && !strings.EqualFold(t.Wave, asked.Wave) })
	if len(touched) == 0 && asked.Wave != "" {
		known := slices.DeleteFunc(sortedSet(waves), func(w string) bool { return w == "" })
		return nil, fmt.Errorf("no wave %q of %s changed a cluster; --wave takes one that did: %s", asked.Wave, asked.Of, cmp.Or(text.List(known, 20), "none on record"))
	}
	for _, t := range touched {
		clusters, names = append(clusters, t.Cluster), append(names, t.Cluster.Name)
	}
	wanted := newNameSet(asked.Clusters)
	if unused := wanted.unused(clusters); len(unused) > 0 {
		return nil, fmt.Errorf("--cluster %s is not among the clusters to put back, which are %s", text.List(unused, 10), cmp.Or(text.List(names, 20), "none"))
	}
	for _, name := range asked.Clusters {
		if ids := idsOfName(name, clusters); len(ids) > 1 && !glob.IsPattern(name) {
			return nil, fmt.Errorf("more than one of the clusters that %s changed is named %s; give IDs with --cluster: %s", asked.Of, name, text.List(ids, 20))
		}
	}
	return slices.DeleteFunc(touched, func(t Touched) bool { return len(asked.Clusters) > 0 && !wanted.has(t.Cluster) }), nil
}

func idsOfName(name string, clusters []model.Cluster) (ids []string) {
	for _, cluster := range clusters {
		if cluster.Name == name {
			ids = append(ids, cluster.ID)
		}
	}
	return ids
}

// RollbackPolicy is the pace at which a run is put back: its failed clusters first, then each wave that had
// a concurrency of its own, last first, then the others. Nothing else of the run's policy is kept but retryFor.
func RollbackPolicy(original fleet.Rollout, progress model.Progress, touched []Touched) fleet.Rollout {
	overall := asNumber(cmp.Or(original.Concurrency, fleet.Amount{Value: defaultConcurrency}), progress.Counts)
	policy := fleet.Rollout{Concurrency: overall, MaxFailures: fleet.Amount{Value: MaxClusters}, RetryFor: original.RetryFor}
	own := map[string]fleet.Amount{}
	for w, wave := range slices.Backward(original.Waves) {
		if wave.Concurrency.Value == 0 {
			continue
		}
		if own[wave.Name] = wave.Concurrency; w < len(progress.Waves) {
			own[wave.Name] = asNumber(wave.Concurrency, progress.Waves[w].Counts)
		}
		if slices.ContainsFunc(touched, func(t Touched) bool { return t.Wave == wave.Name && !t.Failed }) {
			policy.Waves = append(policy.Waves, fleet.Wave{Name: wave.Name, Concurrency: own[wave.Name]})
		}
	}
	var paces []fleet.Amount
	for _, t := range touched {
		if t.Failed {
			paces = append(paces, cmp.Or(own[t.Wave], overall))
		}
	}
	if len(paces) > 0 {
		slowest := slices.MinFunc(paces, func(a, b fleet.Amount) int { return cmp.Compare(RoundUp(a, len(paces)), RoundUp(b, len(paces))) })
		policy.Waves = slices.Insert(policy.Waves, 0, fleet.Wave{Name: failedWave, Concurrency: slowest})
	}
	policy.Waves = append(policy.Waves, fleet.Wave{Name: othersWave})
	return policy
}

// asNumber is the number of clusters that a percentage meant in the run. The same percentage of the few that a halted run changed would be too slow.
func asNumber(amount fleet.Amount, counts model.Counts) fleet.Amount {
	needy := counts.Changed + counts.Failed + counts.Stopped + counts.Running + counts.Pending
	if needy == 0 {
		return amount
	}
	return fleet.Amount{Value: RoundUp(amount, needy)}
}

// RollbackWave is Selected.Waves for a cluster, among the waves of a RollbackPolicy.
func RollbackWave(waves []fleet.Wave, t Touched) uint64 {
	at := slices.IndexFunc(waves, func(w fleet.Wave) bool { return w.Name == t.Wave || t.Failed && w.Name == failedWave })
	if at < 0 {
		at = len(waves) - 1
	}
	return 1 << at
}

// RollbackChecks are a cluster's checks from the run, as its rollback reads them.
func RollbackChecks(checks []fleet.Check, t Touched, allow model.Allowances) []fleet.Check {
	kept := slices.Clone(checks)
	if t.Installed && allow.Removal {
		kept = ChecksBefore(checks) // what only the install made true cannot hold after the removal
	}
	for i := range kept {
		kept[i].Before = "skip" // a cluster that fails them is the one that most needs to go back
	}
	return kept
}

// ProviderPlan is a plan, with the provider of the clusters that have it.
type ProviderPlan struct {
	Provider string
	Plan     model.Plan
}

// RollbackBans lists the versions that the plans replace with another. One that some other cluster
// goes back to is spared, as the ban would close that way. Only Provider, Addon and Version are set.
func RollbackBans(plans []ProviderPlan) (bans, spared []model.Ban) {
	var replaced, restored []model.Ban
	for _, p := range plans {
		for _, change := range p.Plan.Addons {
			from, to := change.CatalogSpelling(change.Observed.Version), change.Wish.Version
			restored = append(restored, model.Ban{Provider: p.Provider, Addon: change.Wish.Name, Version: to})
			if from != "" && to != fleet.Absent && change.Route != model.Await && !SameVersion(from, to) {
				replaced = append(replaced, model.Ban{Provider: p.Provider, Addon: change.Wish.Name, Version: from})
			}
		}
	}
	slices.SortFunc(replaced, func(a, b model.Ban) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Addon, b.Addon), cmp.Compare(a.Version, b.Version))
	})
	for _, ban := range slices.Compact(replaced) {
		if slices.ContainsFunc(restored, func(b model.Ban) bool {
			return concerns(ban, b.Provider, b.Addon) && banCovers(ban.Version, b.Version)
		}) {
			spared = append(spared, ban)
		} else {
			bans = append(bans, ban)
		}
	}
	return bans, spared
}
