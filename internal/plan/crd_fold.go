package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// largestFoldedSettings bounds, in bytes, what each plan repeats: a CRD write's settings are not kept in a SettingsTable.
const largestFoldedSettings = 4 << 10

// crdBefore is the CRD chart as the change will meet it, and whether the change
// carries out the file's own wish for it, so that no abort comes between the two.
func (p *builder) crdBefore(change model.AddonChange, need model.CRDChart, facts Facts) (now model.Addon, folded bool) {
	namespace := namespaceOf(change, facts)
	now = model.FindAddon(facts.Addons, need.Name)
	for _, addon := range facts.Addons {
		// A chart that was renamed keeps its release.
		if !now.Installed() && addon.Installed() && addon.Namespace == namespace && addon.Release == need.Release {
			now = addon
		}
	}
	own := p.addon(need.Name)
	if own.Route != model.Install && own.Route != model.Update {
		return now, false
	}
	place := model.Addon{
		Name: need.Name, Version: own.Wish.Version, Health: model.Healthy,
		Namespace: namespaceOf(own, facts), Release: cmp.Or(own.Wish.Release, now.Release, need.Release),
	}
	samePlace := place.Namespace == namespace && (now.Installed() || place.Release == need.Release)
	ordered := len(own.Wish.After) > 0 || p.awaitedByOthers(need.Name, facts)
	small := model.SettingsTable{need.Name: own.Wish.Settings}.Size() <= largestFoldedSettings
	if samePlace && !ordered && small && serves(own, change, p.newestNeed(need, facts), now) {
		return now, true
	}
	return place, false
}

// serves reports whether the version that the file wants of a CRD chart can go with its chart's writes.
func serves(own, chart model.AddonChange, need model.CRDChart, now model.Addon) bool {
	version := foldedVersion(own, need, now)
	switch {
	case now.Installed() && Downgrades(now.Version, version) && (own.Asked != "" || own.Wish.Downgrade != fleet.Allow):
		return false // only a wish that names the older version, and allows a downgrade, takes CRDs back
	case version == need.Version:
		return true
	}
	return Downgrades(version, need.Version) && !takesSteps(chart)
}

// foldedVersion reads `present` as the version that the chart needs, or the installed one if that is newer.
func foldedVersion(own model.AddonChange, need model.CRDChart, now model.Addon) string {
	switch {
	case own.Asked != fleet.Present:
		return own.Wish.Version
	case behind(now, need.Version):
		return need.Version
	}
	return now.Version
}

// fold makes the CRD chart's own change a part of its chart's.
func fold(change *model.AddonChange, own model.AddonChange, need model.CRDChart, now model.Addon) {
	named := need.Version
	need.Version = foldedVersion(own, need, now)
	if need.Version != named {
		change.Warnings = append(change.Warnings, fmt.Sprintf("the CRD chart %s will be at %s, though this version of the add-on asks for %s", need.Name, need.Version, named))
	}
	if now.Installed() && Downgrades(now.Version, need.Version) {
		change.Warnings = append(change.Warnings, fmt.Sprintf("Helm may delete the CRDs that %s %s lacks, with all their objects", need.Name, need.Version))
	}
	write := crdWrite(*change, need, now)
	write.Settings, write.Sets = own.Wish.Settings, own.Observed.UnmetSettings
	change.CRDs = append(change.CRDs, write)
}

// awaitedByOthers reports whether a change comes after the CRD chart without being one of its charts.
func (p *builder) awaitedByOthers(name string, facts Facts) bool {
	return slices.ContainsFunc(p.Addons, func(c model.AddonChange) bool {
		return slices.Contains(c.Wish.After, name) && !needsCRDs(c, name, facts)
	})
}

// lendSetting lays the chart's value of a setting under that of a CRD chart which
// is changed first, by itself. It reports whether there is both a value and such a change.
func (p *builder) lendSetting(chart model.AddonChange, crds, key string) bool {
	at := slices.IndexFunc(p.Addons, func(c model.AddonChange) bool {
		return c.Wish.Name == crds && (c.Route == model.Install || c.Route == model.Update)
	})
	if at < 0 || chart.Wish.Settings[key] == nil {
		return false
	}
	own := &p.Addons[at]
	settings := model.Settings{}
	maps.Copy(settings, own.Wish.Settings)
	settings[key] = mergeJSON(chart.Wish.Settings[key], settings[key])
	own.Wish.Settings = settings
	own.Observed.UnmetSettings = sortedSet(own.Observed.UnmetSettings, []string{key})
	return true
}

// mergeJSON lays one JSON value over another: objects key by key, and anything else whole.
func mergeJSON(under, over json.RawMessage) json.RawMessage {
	if over == nil {
		return under
	}
	var lower, upper model.Settings
	if json.Unmarshal(under, &lower) != nil || json.Unmarshal(over, &upper) != nil || lower == nil || upper == nil {
		return over
	}
	for key, value := range upper {
		lower[key] = mergeJSON(lower[key], value)
	}
	merged, _ := json.Marshal(lower) // what was decoded always encodes
	return merged
}
