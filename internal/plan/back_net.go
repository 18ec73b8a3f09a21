package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Past is one recorded change, with what its history adds.
type Past struct {
	model.Change
	Trace model.Trace
}

// Net is what a cluster's recorded changes come to, by name.
type Net struct {
	Addons []AddonNet
	Pools  []PoolNet
}

// AddonNet is one add-on from before the oldest of its changes to after the newest.
type AddonNet struct {
	// Wish is the newest change's, with the add-on's place and the settings of them all.
	Wish fleet.Addon
	// Run is the oldest change's, and Found and FoundInFull are as in its Trace. Found has no Health if nothing is known.
	Run         model.Execution
	Found       model.Addon
	FoundInFull bool
	// Left is as in the newest change's Trace.
	Left *model.Addon
	// Versions holds the version that the newest change left or, if it was cut short, each that it may have, the furthest last.
	Versions []string
	// Set names the settings that the changes set out to change, and After the add-ons that went before.
	Set, After []string
	// Failed says that the newest change failed.
	Failed bool
	// SinceFound and SinceLeft compare today's settings with those of Found and Left. The caller reads them.
	SinceFound, SinceLeft Difference

	// rolloutRun is the rollout's run that made the newest change.
	rolloutRun string
}

// Difference names the settings that differ between two moments, if that is known.
type Difference struct {
	Known bool
	Keys  []string
}

// Fold takes one cluster's changes, oldest first.
func Fold(pasts []Past) Net {
	addons, pools := map[string]*AddonNet{}, map[string]*PoolNet{}
	for _, past := range pasts {
		name, isPool := strings.CutPrefix(past.Result.Subject, model.PoolSubject(""))
		switch {
		case !past.mayHaveWritten():
		case isPool:
			pools[name] = cmp.Or(pools[name], &PoolNet{Name: name})
			pools[name].add(past)
		default:
			if fresh := firstNet(past); addons[name] == nil || addons[name].movedBefore(past, fresh.Found) {
				addons[name] = fresh
			}
			addons[name].add(past)
		}
	}
	var net Net
	for _, name := range slices.Sorted(maps.Keys(addons)) {
		net.Addons = append(net.Addons, *addons[name])
	}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		net.Pools = append(net.Pools, *pools[name])
	}
	return net
}

// Wishes is what has to be read to plan the way back.
func (n Net) Wishes() (wishes model.Wishes) {
	for _, addon := range n.Addons {
		wishes.Addons = append(wishes.Addons, addon.Wish)
	}
	for _, pool := range n.Pools {
		wishes.Pools = append(wishes.Pools, fleet.Pool{Name: pool.Name})
	}
	return wishes
}

// mayHaveWritten is false only if a finished record shows no write. The first release kept no record.
func (p Past) mayHaveWritten() bool {
	return p.Result.Record.Wrote || p.Result.Record.EndedAt.IsZero()
}

func firstNet(past Past) *AddonNet {
	found := past.Trace.Found
	if recorded := past.Result.Record.Found; found.Health == "" {
		found = model.Addon{Name: past.Result.Subject, Version: recorded.Version, Health: recorded.Health}
	}
	return &AddonNet{Run: past.Run, Found: found, FoundInFull: past.Trace.FoundInFull}
}

// movedBefore reports whether a later run found another version than the earlier ones left.
// Whoever put that there, by hand or by a rollback, it is what the way back leads to.
func (n AddonNet) movedBefore(later Past, found model.Addon) bool {
	known := len(n.Versions) > 0 && !n.mayHaveLeft(fleet.Absent) && found.Installed() && found.Version != ""
	return known && later.Origin.RunID != n.rolloutRun && !n.mayHaveLeft(found.Version)
}

func (n *AddonNet) add(past Past) {
	trace, record := past.Trace, past.Result.Record
	settings := model.Settings{}
	maps.Copy(settings, n.Wish.Settings)
	maps.Copy(settings, trace.Addon.Wish.Settings)
	wish, seen := trace.Addon.Wish, trace.Addon.Observed
	n.Wish = fleet.Addon{
		Name: past.Result.Subject, Version: n.Found.VersionOrAbsent(), Settings: settings, Timeout: wish.Timeout, Reinstall: wish.Reinstall,
		Repo:      cmp.Or(n.Found.Repo, n.Wish.Repo, wish.Repo),
		Namespace: cmp.Or(n.Wish.Namespace, wish.Namespace, seen.Namespace), Release: cmp.Or(n.Wish.Release, wish.Release, seen.Release),
	}
	n.Set = sortedSet(n.Set, record.Settings, seen.UnmetSettings, trace.Found.UnmetSettings)
	n.After = sortedSet(n.After, trace.Addon.After)
	n.Left, n.Failed, n.rolloutRun = trace.Left, past.Result.State == model.Failed, past.Origin.RunID
	switch {
	case trace.Arrived:
		n.Versions = []string{trace.To}
	case trace.To != "":
		n.Versions = []string{trace.From, trace.To}
	case record.Left.Health != "":
		n.Versions = []string{model.Addon{Version: record.Left.Version, Health: record.Left.Health}.VersionOrAbsent()}
	case trace.Found.Health != "": // its history shows no write
		n.Versions = []string{trace.Found.VersionOrAbsent()}
	default:
		n.Versions = nil
	}
}

// mayHaveLeft reports whether the changes account for the add-on being at this version.
func (n AddonNet) mayHaveLeft(version string) bool {
	return slices.ContainsFunc(n.Versions, func(v string) bool { return SameVersion(v, version) })
}

// strangeSettings names the settings that the changes do not account for. Its
// UnmetSettings are against Wish, as a change that was cut short has no Left.
func (n AddonNet) strangeSettings(now model.Addon) []string {
	switch {
	case !now.Installed():
		return nil
	case n.SinceLeft.Known:
		return n.SinceLeft.Keys
	case !n.SinceFound.Known:
		return now.UnmetSettings
	}
	return slices.DeleteFunc(slices.Clone(n.SinceFound.Keys), func(key string) bool {
		return slices.Contains(n.Set, key) && !slices.Contains(now.UnmetSettings, key)
	})
}
