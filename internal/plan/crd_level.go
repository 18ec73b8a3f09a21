package plan

import (
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// A CRD chart with step rules never runs ahead of its chart, as it may have no way back.

// keptLevel makes `latest` mean, for such a CRD chart, the version that its chart will name.
func (p *builder) keptLevel(wish fleet.Addon, written []fleet.Addon, facts Facts) fleet.Addon {
	if !floats(wish.Version) || !facts.Traits.Addon(wish.Name).Steps.EveryMinor {
		return wish
	}
	chart, level := levelFor(wish.Name, written, facts)
	installed, offers := model.FindAddon(facts.Addons, wish.Name), Offers(facts.Catalog, facts.Cluster, wish.Name)
	_, offered := FindOffer(offers, level)
	switch {
	case chart == "", !admits(wish.Version, level):
	case offered && behind(installed, level), installed.Version == "":
		wish.Version = level
	default:
		wish.Version = installed.Version
		if newest := NewestFrom(offers, wish.Version); CompareVersions(newest, wish.Version) > 0 {
			p.note(wish.Name, fmt.Sprintf("held back: %s is offered, but it moves only with %s", newest, chart))
		}
	}
	return wish
}

// levelFor finds the chart that needs the CRD chart, and the version that it will need.
// A chart that the catalog does not describe is taken to need its own version.
func levelFor(crds string, written []fleet.Addon, facts Facts) (chart, version string) {
	for _, wish := range Expand(written, facts.Addons) {
		_, named := findWish(written, wish.Name)
		r, err := routeAddon(wish, !named, facts)
		change := r.change
		if err != nil || change.Route == "" {
			change.Wish.Name, change.Wish.Version = wish.Name, model.FindAddon(facts.Addons, wish.Name).Version
		}
		for _, need := range offerOf(change, facts).CRDs {
			if need.Name == crds {
				return wish.Name, need.Version
			}
		}
	}
	for _, addon := range facts.Addons {
		if slices.Contains(addon.CRDCharts, crds) {
			return addon.Name, addon.Version
		}
	}
	return "", ""
}

// aheadOfItsChart says why a CRD chart may not go to a later minor version, if it may not.
func (p *builder) aheadOfItsChart(change model.AddonChange, facts Facts) error {
	name, target := change.Wish.Name, minorOf(change.Wish.Version)
	if !change.Rules.EveryMinor || !minorOf(change.Observed.Version).before(target) {
		return nil
	}
	var charts []model.Addon
	for _, other := range p.Addons {
		if needsCRDs(other, name, facts) {
			charts = append(charts, model.Addon{Name: other.Wish.Name, Version: other.Wish.Version})
		}
	}
	for _, addon := range facts.Addons {
		if slices.Contains(addon.CRDCharts, name) && !needsCRDs(p.addon(addon.Name), name, facts) {
			charts = append(charts, addon)
		}
	}
	for _, chart := range charts {
		if minorOf(chart.Version).before(target) {
			return fmt.Errorf("%s would be ahead of %s at %s; %s", change.Wish.Version, chart.Name, chart.Version,
				facts.advice("leave it out, and it moves with its chart", "upgrade "+chart.Name+" instead, which takes its CRD chart along"))
		}
	}
	return nil
}

// takesSteps reports whether the change writes another minor version before its target. One that failed is written again.
func takesSteps(c model.AddonChange) bool {
	mends := c.Rules.EveryMinor && c.Observed.Health == model.Broken && minorOf(c.Observed.Version).before(minorOf(c.Wish.Version))
	return len(c.Via) > 0 || mends
}
