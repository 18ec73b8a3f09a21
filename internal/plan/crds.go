package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// A CRD chart is written with the first chart that needs it, once, and in the
// same operation. If the file lists the CRD chart too, its own change is folded
// into that write or, where one operation cannot carry both, goes first.

// checkCRDs refuses the changes whose CRD charts cannot be put in place, and
// orders the rest after the CRD charts that the file lists. It precedes orderAddons.
func (p *builder) checkCRDs(wishes []fleet.Addon, facts Facts) {
	for _, change := range slices.Clone(p.Addons) {
		var err error
		for _, need := range crdsOf(change, facts) {
			wish, listed := findWish(wishes, need.Name)
			if listed {
				change.Wish.After = append(slices.Clone(change.Wish.After), need.Name)
			}
			if host := p.hostOf(change, need, facts); host != "" {
				change.Wish.After = append(slices.Clone(change.Wish.After), host)
			}
			err = cmp.Or(err, p.checkCRD(change, need, wish, facts))
		}
		at := slices.IndexFunc(p.Addons, func(c model.AddonChange) bool { return c.Wish.Name == change.Wish.Name })
		p.Addons[at] = change
		if err == nil {
			continue
		}
		p.Addons = slices.Delete(p.Addons, at, at+1)
		p.turnDown(change, err.Error())
	}
}

// checkCRD is given the file's own wish for the CRD chart, which has no name if there is none.
func (p *builder) checkCRD(change model.AddonChange, need model.CRDChart, wish fleet.Addon, facts Facts) error {
	now, folded := p.crdBefore(change, need, facts)
	needs := fmt.Sprintf("it needs the CRD chart %s %s", need.Name, need.Version)
	pinned := wish.Name != "" && wish.Version != fleet.Present && !folded
	switch {
	case wish.Version == fleet.Absent:
		return fmt.Errorf("%s, which the file lists as absent", needs)
	case takesSteps(change) && pinned && p.addon(need.Name).Route != "":
		return fmt.Errorf("its CRD chart %s has to move with it at each step; leave %[1]s out of the file for this run", need.Name)
	case !behind(now, need.Version) && !folded:
		return nil
	case pinned && now.Installed():
		return fmt.Errorf("%s, but the file holds that at %s; leave %s out, and it moves with its chart", needs, now.Version, need.Name)
	case need.Missing && (!folded || foldedVersion(p.addon(need.Name), need, now) == need.Version):
		return fmt.Errorf("%s, which the repository does not offer for this cluster", needs)
	case now.Unfit != "":
		return fmt.Errorf("%s, but %s", needs, now.Unfit)
	case now.Installed() && now.Namespace != namespaceOf(change, facts) && p.hostOf(change, need, facts) == "":
		return fmt.Errorf("%s, which is installed in another namespace, %s; %s", needs, now.Namespace,
			facts.advice("list it at that version too", "take it to that version first, with `starter upgrade`"))
	}
	return nil
}

// hostOf names the change that can write a CRD chart which is in another namespace than this change, if there is one.
func (p *builder) hostOf(change model.AddonChange, need model.CRDChart, facts Facts) string {
	now, _ := p.crdBefore(change, need, facts)
	for _, other := range p.Addons {
		if home := namespaceOf(other, facts); home == now.Namespace && home != namespaceOf(change, facts) && needsCRDs(other, need.Name, facts) {
			return other.Wish.Name
		}
	}
	return ""
}

// placeCRDs gives each change its CRD writes. It follows orderAddons.
func (p *builder) placeCRDs(facts Facts) {
	writers := map[string]string{}
	var folded []string
	for i := range p.Addons {
		change := &p.Addons[i]
		// Even a wait can end in a write, which must touch no CRD chart that the plan does not show.
		if facts.Traits.CRDSetting != "" && change.Route != model.Remove {
			change.CRDs = []model.CRDWrite{}
		}
		for _, need := range crdsOf(*change, facts) {
			if writer, written := writers[need.Name]; written {
				change.After = append(change.After, writer)
				continue
			}
			need = p.newestNeed(need, facts)
			now, folds := p.crdBefore(*change, need, facts)
			if folds {
				fold(change, p.addon(need.Name), need, now)
				folded, writers[need.Name] = append(folded, need.Name), change.Wish.Name
				continue
			}
			shared := facts.Traits.CRDSetting
			lacksShared := !p.lendSetting(*change, need.Name, shared) && slices.Contains(change.Observed.UnmetSettings, shared)
			if addCRDWrite(change, need, now, lacksShared, facts) {
				writers[need.Name] = change.Wish.Name
			}
		}
		change.After = sortedSet(slices.DeleteFunc(change.After, func(name string) bool { return slices.Contains(folded, name) }))
	}
	p.Addons = slices.DeleteFunc(p.Addons, func(c model.AddonChange) bool { return slices.Contains(folded, c.Wish.Name) })
}

// addCRDWrite adds a write of the CRD chart to the change if one is needed, and reports whether it did. It never downgrades one.
func addCRDWrite(change *model.AddonChange, need model.CRDChart, now model.Addon, lacksShared bool, facts Facts) bool {
	switch {
	case now.Installed() && Downgrades(now.Version, need.Version) && change.Back != nil:
		change.Warnings = append(change.Warnings, fmt.Sprintf("the CRD chart %s stays at %s, as taking CRDs back can delete them", need.Name, now.Version))
		return false
	case now.Installed() && Downgrades(now.Version, need.Version):
		change.Warnings = append(change.Warnings, fmt.Sprintf("the CRD chart %s stays at %s, though this version of the add-on asks for %s; to take it back, %s",
			need.Name, now.Version, need.Version, facts.advice("list it with `downgrade: allow`", "run `starter upgrade` on it with --version and --allow-downgrade")))
		return false
	case !behind(now, need.Version) && now.Health == model.Healthy && !lacksShared:
		return false
	}
	change.CRDs = append(change.CRDs, crdWrite(*change, need, now))
	return true
}

func crdWrite(change model.AddonChange, need model.CRDChart, now model.Addon) model.CRDWrite {
	level := (change.Rules.EveryMinor || len(change.Via) > 0) && need.Version == change.Wish.Version
	write := model.CRDWrite{Chart: need.Name, Release: need.Release, To: need.Version, Level: level}
	if now.Installed() {
		write.From, write.Release = now.Version, cmp.Or(now.Release, need.Release)
	}
	return write
}

func behind(crds model.Addon, needed string) bool {
	return !crds.Installed() || crds.Version != needed && !Downgrades(crds.Version, needed)
}

func needsCRDs(change model.AddonChange, name string, facts Facts) bool {
	return slices.ContainsFunc(crdsOf(change, facts), func(need model.CRDChart) bool { return need.Name == name })
}

// newestNeed is the version that serves every chart which shares the CRD chart.
func (p *builder) newestNeed(need model.CRDChart, facts Facts) model.CRDChart {
	for _, change := range p.Addons {
		for _, other := range crdsOf(change, facts) {
			if other.Name == need.Name && !other.Missing && CompareVersions(other.Version, need.Version) > 0 {
				need = other
			}
		}
	}
	return need
}

func crdsOf(change model.AddonChange, facts Facts) []model.CRDChart {
	if change.Route != model.Install && change.Route != model.Update {
		return nil
	}
	return offerOf(change, facts).CRDs
}

func offerOf(change model.AddonChange, facts Facts) model.Offer {
	offer, _ := FindOffer(Offers(facts.Catalog, facts.Cluster, change.Wish.Name), change.Wish.Version)
	return offer
}

func namespaceOf(change model.AddonChange, facts Facts) string {
	return cmp.Or(change.Wish.Namespace, change.Observed.Namespace, offerOf(change, facts).Namespace)
}

// writesCRDs reports whether the add-on is a CRD chart that one of the changes writes.
func (p *builder) writesCRDs(addon model.Addon) bool {
	return slices.ContainsFunc(p.Addons, func(c model.AddonChange) bool {
		return slices.ContainsFunc(c.CRDs, func(w model.CRDWrite) bool { return w.Release == addon.Release })
	})
}
