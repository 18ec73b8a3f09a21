package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/refit/refit/internal/model"
)

// routeAroundBans is route, but where bans close every way to the newest version, it stops before them.
func (r router) routeAroundBans() (router, error) {
	if !slices.ContainsFunc(versionsOf(r.offers), r.banned) {
		return r.route()
	}
	routed, err := r.route()
	for err != nil && r.chooses && r.now.Installed() {
		closed := r.bannedBetween(r.now.Version, routed.change.Wish.Version)
		if len(closed) == 0 || !r.reachesWithoutBans(routed.change.Wish.Version) {
			break
		}
		if r.Pins[r.change.Wish.Name] != "" {
			return routed, r.checkBan(closed[0])
		}
		r.aims = r.openOffers(func(version string) bool { return CompareVersions(version, closed[len(closed)-1]) < 0 })
		routed, err = r.route()
	}
	if !r.chooses {
		routed.warnOfPassage()
		return routed, err
	}
	unbound := r.unboundTarget()
	if ban, banned := r.banOn(unbound); err != nil && banned && !errors.As(err, new(bannedError)) {
		return routed, fmt.Errorf("%s, and %w", ban, err)
	}
	routed.explainDetour(unbound)
	return routed, err
}

func (r router) withoutBans() router {
	r.Bans = nil
	r.aims = r.openOffers(r.inRange)
	return r
}

// unboundTarget is where the add-on would be heading if nothing were banned.
func (r router) unboundTarget() string {
	unbound, _ := r.withoutBans().route() // even a refused route has its target
	target := unbound.change.Wish.Version
	if newest := Newest(unbound.aims); len(r.aims) == 0 && CompareVersions(newest, target) > 0 && unbound.change.Route != "" {
		return newest // target is only a step towards it
	}
	return target
}

func (r router) reachesWithoutBans(target string) bool {
	r.Bans = nil
	r.aims = r.openOffers(func(version string) bool { return CompareVersions(version, target) <= 0 })
	_, err := r.route()
	return err == nil
}

// banOn finds the ban on a version, or on a CRD chart that would be installed with it.
func (r *router) banOn(version string) (model.Ban, bool) {
	if len(r.Bans) == 0 {
		return model.Ban{}, false
	}
	if ban, banned := FindBan(r.Bans, r.Cluster.Provider, r.change.Wish.Name, version); banned {
		return ban, true
	}
	offer, _ := FindOffer(r.offers, version)
	for _, need := range offer.CRDs {
		if ban, banned := FindBan(r.Bans, r.Cluster.Provider, need.Name, need.Version); banned && behind(model.FindAddon(r.Addons, need.Name), need.Version) {
			return ban, true
		}
	}
	return model.Ban{}, false
}

func (r *router) banned(version string) bool {
	_, banned := r.banOn(version)
	return banned
}

func (r *router) checkBan(version string) error {
	ban, banned := r.banOn(version)
	if !banned {
		return nil
	}
	return bannedError{ban, !r.now.Installed() && r.leftDisabled(r.change.Wish.Name)}
}

// bannedBetween lists the banned offers between two versions, oldest first.
func (r *router) bannedBetween(from, to string) []string {
	return slices.DeleteFunc(versionsOf(r.offers), func(version string) bool { return !between(from, version, to) || !r.banned(version) })
}

// explainDetour says which bans the route goes past, and which keep it from where it would have gone.
func (r *router) explainDetour(unbound string) {
	target := r.change.Wish.Version
	if r.change.Route == "" && !r.now.Installed() {
		return
	}
	for _, version := range r.bannedBetween(cmp.Or(r.now.Version, target), target) {
		ban, _ := r.banOn(version)
		r.avoid(version, ban)
		if len(r.change.Via) > 0 && CompareVersions(r.change.Via[0], version) < 0 && !r.vendor.Steps.EveryMinor {
			r.warn(fmt.Sprintf("%s; if the cloud offers no update past it, this stops before it", ban))
		} else {
			r.warn(fmt.Sprintf("%s, and is left out on the way", ban))
		}
	}
	for _, version := range append(r.bannedBetween(target, unbound), unbound) {
		ban, banned := r.banOn(version)
		switch {
		case !banned, version == target, r.change.Avoids[version] != "", version == r.now.Version:
		case !r.now.Installed():
			r.addNote(fmt.Sprintf("%s is chosen, as %s", target, ban))
		default:
			r.addNote(fmt.Sprintf("held back at %s: %s", target, ban))
		}
	}
}

func (r *router) avoid(version string, ban model.Ban) {
	if r.change.Avoids == nil {
		r.change.Avoids = map[string]string{}
	}
	r.change.Avoids[version] = ban.String()
}

// warnOfPassage names the banned versions on the way to one that was asked for by name.
func (r *router) warnOfPassage() {
	for _, version := range r.change.Via {
		if ban, banned := r.banOn(version); banned {
			r.warn(fmt.Sprintf("%s; the way to %s, which was asked for by name, leads through it", ban, r.change.Wish.Version))
		}
	}
}

// checkUnversioned comes before an install that cannot name its version, of which any on offer may come.
func (r *router) checkUnversioned() error {
	if !r.change.Rules.Unversioned {
		return nil
	}
	for _, offer := range r.offers {
		if err := r.checkBan(offer.Version); err != nil {
			return err
		}
		if !r.inRange(offer.Version) {
			return fmt.Errorf("the cloud chooses the version, and may install %s, which is not in the range %s", offer.Version, r.span)
		}
	}
	for _, ban := range r.Bans {
		if concerns(ban, r.Cluster.Provider, r.change.Wish.Name) {
			r.avoid(ban.Version, ban)
			r.warn(fmt.Sprintf("%s; it is not on offer now, but the cloud installs whichever version it has at the time", ban))
		}
	}
	return nil
}

// noteBanned warns of an add-on that is on a banned version, and is not taken off it.
func (p *builder) noteBanned(name string, facts Facts) {
	now, change := model.FindAddon(facts.Addons, name), p.addon(name)
	ban, banned := FindBan(facts.Bans, facts.Cluster.Provider, name, now.Version)
	if !banned || !now.Installed() || change.Route != "" && !SameVersion(change.Wish.Version, now.Version) {
		return
	}
	warning := fmt.Sprintf("warning: it is on %s, and %s", now.Version, ban)
	if now.Health != model.Healthy {
		warning += "; it is not healthy (" + now.Condition() + ")"
	}
	p.note(name, warning)
}
