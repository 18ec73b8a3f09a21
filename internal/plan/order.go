package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
)

// orderAddons refuses the changes that their dependencies rule out, and sorts
// the rest so that each follows those it waits for.
func (p *builder) orderAddons(facts Facts) {
	for p.dropObstructed(facts) {
		continue // one refusal can obstruct the next change
	}
	for i := range p.Addons {
		p.Addons[i].After = p.predecessors(p.Addons[i], facts)
	}

	waiting := p.Addons
	p.Addons = nil
	for {
		ready := slices.IndexFunc(waiting, func(c model.AddonChange) bool {
			return !slices.ContainsFunc(c.After, func(name string) bool { return p.addon(name).Route == "" })
		})
		if ready < 0 {
			break
		}
		p.Addons = append(p.Addons, waiting[ready])
		waiting = slices.Delete(waiting, ready, ready+1)
	}
	for _, change := range waiting {
		p.refuse(change.Wish.Name, fmt.Sprintf("it waits for %s, and `after` and the add-ons' own dependencies form a circle; take out the `after` that closes it",
			strings.Join(change.After, " and ")))
	}
}

// dropObstructed takes out the first change that cannot go ahead, if there is one.
func (p *builder) dropObstructed(facts Facts) bool {
	for i, change := range p.Addons {
		if err := p.obstruction(change, facts); err != nil {
			p.Addons = slices.Delete(p.Addons, i, i+1)
			p.turnDown(change, err.Error())
			return true
		}
	}
	return false
}

// obstruction gives every reason that the cluster's other add-ons hold against the change.
func (p *builder) obstruction(change model.AddonChange, facts Facts) error {
	var problems []error
	for _, name := range slices.Concat(change.Wish.After, needs(change, facts)) {
		if p.refuses(name) {
			problems = append(problems, fmt.Errorf("it comes after %s, which is refused", name))
		}
	}
	missing := slices.DeleteFunc(needs(change, facts), func(name string) bool {
		route := p.addon(name).Route
		return p.refuses(name) || route != model.Remove && (route != "" || facts.has(name))
	})
	return allOf(append(problems, facts.lacks(missing), facts.neededBy(p.stayingDependents(change, facts)), p.aheadOfItsChart(change, facts))...)
}

// stayingDependents names the add-ons that need one which the change disables, and that the plan does not remove.
func (p *builder) stayingDependents(change model.AddonChange, facts Facts) []string {
	if !disables(change) {
		return nil
	}
	return slices.DeleteFunc(dependents(change.Wish.Name, facts), func(name string) bool { return p.addon(name).Route == model.Remove })
}

func disables(change model.AddonChange) bool {
	return change.Route == model.Remove || change.Route == model.Reinstall
}

// has reports whether the add-on is installed. It ignores letter case, in which a cloud's listing may differ from its catalog.
func (f Facts) has(name string) bool {
	return slices.ContainsFunc(f.Addons, func(a model.Addon) bool { return a.Installed() && strings.EqualFold(a.Name, name) })
}

// lacks is the refusal for add-ons that have to be installed first, or nil if there are none.
func (f Facts) lacks(needed []string) error {
	if len(needed) == 0 {
		return nil
	}
	return fmt.Errorf("it needs %s; %s", strings.Join(sortedSet(needed), " and "),
		f.advice("list that as present too, or install it first", "install that first, with `starter enable`"))
}

// neededBy is the refusal of a disable that other add-ons rule out, or nil if there are none.
func (f Facts) neededBy(names []string) error {
	if len(names) == 0 {
		return nil
	}
	verb := "needs"
	if len(names) > 1 {
		verb = "need"
	}
	return fmt.Errorf("%s %s it, so it cannot be disabled; %s", strings.Join(names, " and "), verb,
		f.advice("list that as absent too", "remove that first, with `starter disable`"))
}

func (p *builder) predecessors(change model.AddonChange, facts Facts) []string {
	names := slices.Concat(change.Wish.After, needs(change, facts))
	if disables(change) {
		names = append(names, dependents(change.Wish.Name, facts)...)
	}
	return sortedSet(slices.DeleteFunc(names, func(name string) bool { return name == change.Wish.Name || p.addon(name).Route == "" }))
}

func needs(change model.AddonChange, facts Facts) []string {
	if change.Route == model.Remove || change.Route == model.Await {
		return nil
	}
	return slices.Concat(documentedNeeds(facts.Traits.Addon(change.Wish.Name), change.Wish.Version), offerOf(change, facts).Needs)
}

func documentedNeeds(vendor model.AddonTraits, version string) []string {
	names := slices.Clone(vendor.Needs)
	for _, milestone := range vendor.Milestones {
		if reaches(version, milestone) {
			names = append(names, milestone.Needs...)
		}
	}
	return names
}

func dependents(name string, facts Facts) []string {
	var names []string
	for _, addon := range facts.Addons {
		needed := slices.Concat(documentedNeeds(facts.Traits.Addon(addon.Name), addon.Version), addon.CRDCharts)
		if addon.Installed() && slices.Contains(needed, name) {
			names = append(names, addon.Name)
		}
	}
	return names
}
