package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Vouch says whether a cluster is still evidence for its change: each add-on as it
// was left, and all of it healthy. The wishes carry the versions that were left.
func Vouch(changed model.Wishes, facts Facts) (model.Verdict, string) {
	installed := model.Wishes{Pools: changed.Pools}
	for _, wish := range changed.Addons {
		now := model.FindAddon(facts.Addons, wish.Name)
		switch {
		case wish.Version == fleet.Absent && now.Installed():
			return model.Lost, wish.Name + " was removed, and is installed again"
		case wish.Version == fleet.Absent:
			continue
		case !now.Installed():
			return model.Lost, wish.Name + " is no longer installed"
		case wish.Version != "" && now.Version != "" && !SameVersion(now.Version, wish.Version):
			return model.Lost, fmt.Sprintf("%s was left at %s, and is now at %s", wish.Name, wish.Version, now.Version)
		case now.Health == model.Healthy && len(now.UnmetSettings) > 0:
			return model.Lost, fmt.Sprintf("%s no longer has these settings as they were left: %s", wish.Name, strings.Join(now.UnmetSettings, ", "))
		}
		installed.Addons = append(installed.Addons, wish)
	}
	return JudgeSoak(installed, facts)
}

// WithChecks adds the readings of a cluster's checks, and then of its verified pools, to what the cloud said of it.
func WithChecks(cloud model.Soaked, checks []fleet.Check, readings []model.Reading, before []model.Streak) model.Soaked {
	soaked := cloud
	for i, reading := range readings {
		rules := RulesOf(fleet.Check{})
		if i < len(checks) {
			rules = RulesOf(checks[i])
		}
		var streak model.Streak
		if at := slices.IndexFunc(before, func(s model.Streak) bool { return s.Last.Subject == reading.Subject }); at >= 0 {
			streak = before[at]
		}
		streak, verdict := rules.InSoak(streak, reading)
		if verdict == model.CheckPass {
			continue
		}
		soaked.Streaks = append(soaked.Streaks, streak)
		soaked.Interval = min(cmp.Or(soaked.Interval, rules.Interval), rules.Interval)
		switch {
		case soaked.Verdict == model.Lost:
		case verdict == model.CheckFail:
			soaked.Verdict, soaked.Reason = model.Lost, reading.String()
		case reading.Passed():
			soaked.Verdict, soaked.Reason = model.Underway, fmt.Sprintf("%s has yet to pass %d reads in a row again", reading.Subject, rules.Passes)
		default:
			soaked.Verdict, soaked.Reason = model.Underway, reading.String()
		}
	}
	return soaked
}

// JudgeSoak says whether what was changed on a cluster, given as wishes, still holds.
func JudgeSoak(changed model.Wishes, facts Facts) (model.Verdict, string) {
	unsettled := cmp.Or(facts.Cluster.Unfit, facts.Cluster.Busy)
	for _, wish := range changed.Addons {
		switch now := model.FindAddon(facts.Addons, wish.Name); {
		case now.Health == model.Healthy:
		case now.Health == model.Progressing:
			unsettled = wish.Name + " is changing: " + now.Condition()
		case now.HealthUnknown:
			unsettled = "the health of " + wish.Name + " is unknown: " + now.Condition()
		default:
			return model.Lost, wish.Name + " turned unhealthy: " + now.Condition()
		}
	}
	for _, wish := range changed.Pools {
		pool, found := FindPool(facts.Pools, wish.Name)
		diff := DiffPool(wish, pool, facts.Traits.Pools)
		switch {
		case !found:
			return model.Lost, model.PoolSubject(wish.Name) + " is gone"
		case len(diff.Edits) > 0:
			return model.Lost, model.PoolSubject(wish.Name) + " was changed back, and needs: " + model.PoolChange{Edits: diff.Edits}.Summary()
		case diff.Write.Current.Applying != "":
			unsettled = cmp.Or(unsettled, model.PoolSubject(wish.Name)+": "+diff.Write.Current.Applying)
		case len(diff.Nodes) > 0:
			unsettled = cmp.Or(unsettled, "nodes differ from "+model.PoolSubject(wish.Name)+": "+diff.NodeList())
		}
	}
	if unsettled != "" {
		return model.Underway, unsettled
	}
	return model.Reached, ""
}

// Drifted reports whether a soaking cluster differs from how it was left in more than its health.
func Drifted(changed model.Wishes, facts Facts) bool {
	facts.Addons = slices.Clone(facts.Addons)
	for i, addon := range facts.Addons {
		if addon.Health == model.Degraded || addon.Health == model.Broken {
			facts.Addons[i].Health = model.Healthy
		}
	}
	verdict, _ := Vouch(changed, facts)
	return verdict == model.Lost
}

// Unhealthy names the changed add-ons of a soaking cluster that the cloud reports as unhealthy.
func Unhealthy(changed model.Wishes, facts Facts) (names []string) {
	for _, wish := range changed.Addons {
		if isUnhealthy(model.FindAddon(facts.Addons, wish.Name)) {
			names = append(names, wish.Name)
		}
	}
	return names
}

func isUnhealthy(addon model.Addon) bool {
	return (addon.Health == model.Degraded || addon.Health == model.Broken) && !addon.HealthUnknown
}
