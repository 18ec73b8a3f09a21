package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Expand replaces "*" with a wish for each installed add-on that it covers,
// and lets each wish take the repository of what is installed.
func Expand(wishes []fleet.Addon, installed []model.Addon) []fleet.Addon {
	expanded := slices.DeleteFunc(slices.Clone(wishes), func(w fleet.Addon) bool { return w.Name == fleet.Every })
	if every, ok := findWish(wishes, fleet.Every); ok {
		every.IfInstalled = true
		for _, addon := range installed {
			if _, listed := findWish(expanded, addon.Name); !listed && addon.Installed() && !addon.NamedOnly {
				every.Name = addon.Name
				expanded = append(expanded, every)
			}
		}
	}
	for i, wish := range expanded {
		expanded[i].Repo = cmp.Or(wish.Repo, model.FindAddon(installed, wish.Name).Repo)
	}
	slices.SortFunc(expanded, func(a, b fleet.Addon) int { return strings.Compare(a.Name, b.Name) })
	return expanded
}

func findWish(wishes []fleet.Addon, name string) (fleet.Addon, bool) {
	at := slices.IndexFunc(wishes, func(w fleet.Addon) bool { return w.Name == name })
	if at < 0 {
		return fleet.Addon{}, false
	}
	return wishes[at], true
}

func (p *builder) addAddons(written []fleet.Addon, facts Facts) {
	wishes := Expand(written, facts.Addons)
	for _, wish := range wishes {
		_, named := findWish(written, wish.Name)
		r, err := routeAddon(p.keptLevel(wish, written, facts), !named, facts)
		p.Suspect = p.Suspect || ailing(r.change)
		if err != nil && named {
			err = allOf(err, r.unmetNeeds(wishes), r.stillNeeded(wishes))
		}
		change, err := p.checkOrigin(wish, r.change, err, facts)
		if err == nil && r.note != "" {
			p.note(wish.Name, r.note)
		}
		switch {
		case err != nil && named, errors.As(err, new(bannedError)):
			p.refuse(wish.Name, err.Error())
		case err != nil:
			p.note(wish.Name, "held back: "+err.Error())
		case change.Route != "":
			p.Addons = append(p.Addons, change)
		}
	}
	p.refuseDisabled(written, facts)
	p.checkCRDs(wishes, facts)
	p.orderAddons(facts)
	for _, wish := range wishes {
		p.noteBanned(wish.Name, facts)
	}
	p.placeCRDs(facts)

	for _, addon := range facts.Addons {
		if _, wished := findWish(wishes, addon.Name); !wished && addon.Installed() && !p.writesCRDs(addon) {
			p.Unmanaged = append(p.Unmanaged, addon.Name)
		}
	}
	slices.Sort(p.Unmanaged)
}

// unmetNeeds names what a refused change would be refused for next: add-ons that are neither there nor wished for.
func (r *router) unmetNeeds(wishes []fleet.Addon) error {
	if r.change.Wish.Version == fleet.Absent || r.Traits.Immutable != "" && r.now.Installed() {
		return nil
	}
	return r.lacks(slices.DeleteFunc(needs(r.change, r.Facts), func(name string) bool {
		_, wished := findWish(wishes, name)
		return wished || r.has(name)
	}))
}

// stillNeeded is unmetNeeds for a refused disable: it names the add-ons that need this one, and are to stay.
func (r *router) stillNeeded(wishes []fleet.Addon) error {
	if !r.disables {
		return nil
	}
	return r.neededBy(slices.DeleteFunc(dependents(r.change.Wish.Name, r.Facts), func(name string) bool {
		wish, _ := findWish(wishes, name)
		return wish.Version == fleet.Absent
	}))
}

// refuseDisabled keeps "*" and ifInstalled from passing over an add-on that is
// missing only because an earlier run has not finished its reinstall.
func (p *builder) refuseDisabled(written []fleet.Addon, facts Facts) {
	_, every := findWish(written, fleet.Every)
	for _, name := range slices.Concat(facts.Abandoned, facts.Disabled) {
		wish, named := findWish(written, name)
		passedOver := named && wish.IfInstalled && wish.Version != fleet.Absent || !named && every
		if passedOver && !model.FindAddon(facts.Addons, name).Installed() {
			p.refuse(name, "an earlier run left it disabled; bring it back with `starter repair`")
		}
	}
}
