package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/glob"
)

// MaxClusters is the most that one rollout takes.
const MaxClusters = 10_000

// Listing is one account's clusters.
type Listing struct {
	Provider, Account string
	Clusters          []model.Cluster
	// Unreadable says that the account could not be listed, which is not the same as empty.
	Unreadable bool
}

// Covers reports whether the target is for the account.
func Covers(target fleet.Target, providerName, account string) bool {
	return (target.Provider == "" || target.Provider == providerName) &&
		(target.Account == fleet.Every || cmp.Or(target.Account, fleet.DefaultAccount) == account)
}

// Select matches targets and waves against the listed clusters.
func Select(f fleet.Fleet, listings []Listing) (model.Selection, error) {
	var (
		selection model.Selection
		problems  []error
		clusters  = map[string]model.Cluster{}
		targets   = map[string][]int{}
	)
	for i, target := range f.Targets {
		matched, warnings, err := matchTarget(target, listings)
		if err != nil && len(f.Targets) > 1 {
			err = fmt.Errorf("target %d: %w", i+1, err)
		}
		problems = append(problems, err)
		selection.Warnings = append(selection.Warnings, warnings...)
		for _, cluster := range matched {
			// Two accounts may see one cluster: it is still one cluster.
			clusters[cluster.Key()] = cluster
			targets[cluster.Key()] = append(targets[cluster.Key()], i)
		}
	}
	if len(clusters) > MaxClusters {
		problems = append(problems, fmt.Errorf("%d clusters are selected, and a rollout takes at most 10,000; split the fleet file", len(clusters)))
	}
	if err := errors.Join(problems...); err != nil {
		return model.Selection{}, err
	}

	for _, cluster := range clusters {
		selection.Clusters = append(selection.Clusters, model.Selected{Cluster: cluster})
	}
	slices.SortFunc(selection.Clusters, func(a, b model.Selected) int {
		return cmp.Or(strings.Compare(a.Cluster.Name, b.Cluster.Name), strings.Compare(a.Cluster.Key(), b.Cluster.Key()))
	})
	mergeWishes(&selection, f.Targets, targets)
	selection.Warnings = append(selection.Warnings, namesakeWarnings(selection, listings)...)
	markWaves(&selection, Waves(f.Rollout))
	markWindows(&selection, f.Rollout)
	// That was the last use of tags, which are dropped to keep the selection small.
	for i := range selection.Clusters {
		selection.Clusters[i].Cluster.Tags = nil
	}
	return selection, nil
}

func matchTarget(target fleet.Target, listings []Listing) (matched []model.Cluster, warnings []string, err error) {
	var all []model.Cluster
	complete := true
	selector := newMatcher(target.Select)
	for _, listing := range listings {
		if Covers(target, listing.Provider, listing.Account) {
			all = append(all, listing.Clusters...)
			complete = complete && !listing.Unreadable
		}
	}
	for _, cluster := range all {
		if selector.matches(cluster) && (!cluster.NamedOnly || selector.names.spells(cluster)) {
			matched = append(matched, cluster)
		}
	}
	if !complete { // a name that matches nothing may be in the account that could not be listed
		return matched, nil, nil
	}
	for _, name := range selector.exclude.unused(all) {
		warnings = append(warnings, fmt.Sprintf("exclude %s matches no cluster", name))
	}
	if missing := slices.DeleteFunc(selector.names.unused(all), glob.IsPattern); len(missing) > 0 {
		return nil, nil, noSuchCluster(missing, all)
	}
	if len(matched) == 0 {
		return nil, nil, fmt.Errorf("the selection (%s) matches none of %s; `starter list` shows them",
			cmp.Or(calendar.DescribeSelector(target.Select), "all"), text.Count(len(all), "cluster"))
	}
	return matched, warnings, nil
}

func noSuchCluster(missing []string, all []model.Cluster) error {
	names := make([]string, len(all))
	for i, cluster := range all {
		names[i] = cluster.Name
	}
	advice := "`starter list` shows the clusters"
	if near := text.Nearest(missing[0], names); near != "" {
		advice = "did you mean " + near + "?"
	}
	return fmt.Errorf("no cluster has the name or ID %s; %s", text.List(missing, 10), advice)
}

// One refuses a selection of several clusters where one was meant.
func One(s model.Selection) error {
	if len(s.Clusters) <= 1 {
		return nil
	}
	var candidates []string
	for _, selected := range s.Clusters {
		c := selected.Cluster
		candidates = append(candidates, strings.Join(strings.Fields(fmt.Sprintf("%s (%s/%s %s)", c.ID, c.Provider, c.Account, c.Region)), " "))
	}
	return fmt.Errorf("%d clusters have that name: %s; give the ID, or narrow it with --provider or --account", len(candidates), text.List(candidates, 20))
}

// mergeWishes gives clusters that share their targets one set of wishes.
func mergeWishes(s *model.Selection, targets []fleet.Target, targetsByCluster map[string][]int) {
	known := map[string]int{}
	for i, selected := range s.Clusters {
		indexes := targetsByCluster[selected.Cluster.Key()]
		combination := fmt.Sprint(indexes)
		if _, ok := known[combination]; !ok {
			var wishes model.Wishes
			for _, index := range indexes {
				overlay(&wishes, targets[index])
			}
			known[combination] = len(s.Wishes)
			s.Wishes = append(s.Wishes, wishes)
		}
		s.Clusters[i].Wishes = known[combination]
	}
}

// overlay lets the target's entries replace earlier ones of the same name.
func overlay(w *model.Wishes, target fleet.Target) {
	for _, addon := range target.Addons {
		w.Addons = append(slices.DeleteFunc(w.Addons, func(a fleet.Addon) bool { return a.Name == addon.Name }), addon)
	}
	for _, pool := range target.Pools {
		w.Pools = append(slices.DeleteFunc(w.Pools, func(p fleet.Pool) bool { return p.Name == pool.Name }), pool)
	}
	for _, check := range target.Checks {
		w.Checks = append(slices.DeleteFunc(w.Checks, func(c fleet.Check) bool { return c.Name == check.Name }), check)
	}
}

func markWaves(s *model.Selection, waves []fleet.Wave) {
	for w, wave := range waves {
		selector, used := newMatcher(wave.Select), false
		for i, selected := range s.Clusters {
			if selector.matches(selected.Cluster) {
				s.Clusters[i].Waves |= 1 << w
				used = true
			}
		}
		if !used && len(s.Clusters) > 0 {
			s.Warnings = append(s.Warnings, fmt.Sprintf("wave %s matches no cluster", wave.Name))
		}
	}
}
