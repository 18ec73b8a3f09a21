package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// AttendedSteps names the add-ons that `latest` would take to a minor version
// after which a person has to act. Only for these does Facts.Aimed matter.
func AttendedSteps(wishes model.Wishes, facts Facts) (names []string) {
	for _, wish := range Expand(wishes.Addons, facts.Addons) {
		installed := model.FindAddon(facts.Addons, wish.Name).Version
		if !floats(wish.Version) || installed == "" || !facts.Traits.Addon(wish.Name).Steps.Attended {
			continue
		}
		if newest := NewestFrom(Offers(facts.Catalog, facts.Cluster, wish.Name), installed); minorOf(installed).before(minorOf(newest)) {
			names = append(names, wish.Name)
		}
	}
	return names
}

// NeedsPerson reports whether the change leads to a minor version after which a person has to act.
func NeedsPerson(c model.AddonChange, traits model.Traits) bool {
	return traits.Addon(c.Wish.Name).Steps.Attended && c.Observed.Version != "" && minorOf(c.Observed.Version).before(minorOf(c.Wish.Version))
}

// ScheduleWarnings names the add-ons that a schedule of the fleet would keep
// stepping with nobody there. traits holds each provider's.
func ScheduleWarnings(f fleet.Fleet, traits map[string]model.Traits) (warnings []string) {
	for _, target := range f.Targets {
		for _, wish := range target.Addons {
			for name, cloud := range traits {
				vendor := cloud.Addon(wish.Name)
				if (target.Provider == "" || target.Provider == name) && spansMinors(wish.Version) && vendor.Steps.Attended {
					warnings = append(warnings, fmt.Sprintf("`%s: %s` takes one minor version at each firing, whether or not anyone has done the manual step between them%s; to prevent that, ask for an exact version or a range within one minor version",
						wish.Name, wish.Version, followUpOf(vendor)))
				}
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// followUpOf is the vendor's manual step in parentheses, or empty.
func followUpOf(vendor model.AddonTraits) string {
	if vendor.FollowUp == "" {
		return ""
	}
	return " (" + vendor.FollowUp + ")"
}

// limitLatest brings the target of `latest` down to what the vendor's step rules let one run do.
func (r *router) limitLatest() error {
	target := r.change.Wish.Version
	if r.now.Version == "" || !minorOf(r.now.Version).before(minorOf(target)) {
		return nil
	}
	if r.vendor.Steps.Attended {
		return r.takeOneMinor()
	}
	if ban, banned := r.banOn(r.now.Version); banned && r.failed() && r.vendor.Steps.EveryMinor {
		// To leave its minor version, the failed one would have to be written again.
		r.change.Wish.Version = cmp.Or(r.newestOf(minorOf(r.now.Version), r.now.Version, target), r.now.Version)
		r.note = fmt.Sprintf("held back from %s: no minor version may be skipped, the change to %s failed, and %s", target, r.now.Version, ban)
		return nil
	}
	if stops, gap := r.stopsTo(target); gap != nil && len(stops) > 0 {
		r.change.Wish.Version = stops[len(stops)-1]
		r.note = fmt.Sprintf("held back from %s: %v", target, gap)
	}
	return nil
}

// takeOneMinor ends the route where a person has to act, and says what comes next.
func (r *router) takeOneMinor() error {
	step := r.nextMinor(r.now.Version, r.change.Wish.Version)
	unattended := r.Scheduled && r.change.Optional
	if err := r.checkMigration(r.now.Version, step); err != nil && unattended {
		return err // it says more than that a person is needed
	}
	why := r.reasonToStay(unattended)
	if why == "" {
		r.change.Wish.Version = step
		r.announceAfter(step)
		return nil
	}
	why = fmt.Sprintf("%s is offered, but %s", step, why)
	r.change.Wish.Version = cmp.Or(r.newestOf(minorOf(r.now.Version), r.now.Version, step), r.now.Version)
	if unattended && r.change.Wish.Version == r.now.Version {
		return errors.New(why) // it is left out altogether, so that not even its health can fail the run
	}
	r.note = "held back: " + why
	return nil
}

// reasonToStay says why the add-on keeps its minor version in this run, if it does.
func (r *router) reasonToStay(unattended bool) string {
	name := r.change.Wish.Name
	aimed, tried := r.Aimed[name]
	switch {
	case unattended:
		return fmt.Sprintf("a schedule's \"*\" takes no step that needs a person%s; take it with `starter upgrade %s`", followUpOf(r.vendor), name)
	case tried && !minorOf(r.now.Version).before(minorOf(aimed)):
		return fmt.Sprintf("this rollout took it to %s and has not succeeded since, and the next step needs a person first%s; to go on sooner, ask for that version by number",
			r.now.Version, followUpOf(r.vendor))
	case r.now.Health == model.Progressing:
		return "another change is under way, which may need a person afterwards" + followUpOf(r.vendor)
	case r.failed():
		return "the change to " + r.now.Version + " failed, and has to work before the next step"
	case r.now.Health == model.Degraded && r.Scheduled:
		return r.now.Version + " is not healthy, and a schedule takes no further step from there"
	}
	return ""
}

func (r *router) announceAfter(step string) {
	newest := newestFrom(r.change.Rules, r.aims, step)
	if !minorOf(step).before(minorOf(newest)) {
		return
	}
	next := r.nextMinor(step, newest)
	r.note = fmt.Sprintf("a run takes one minor version, so it stops at %s, short of %s; before the next step, to %s, a person has to act%s", step, newest, next, followUpOf(r.vendor))
	if err := r.checkMigration(step, next); err != nil {
		r.note = fmt.Sprintf("it stops at %s, short of %s: %v", step, newest, err)
	}
}

// nextMinor is the newest offer of the first minor version after from's, on the way to target.
func (r *router) nextMinor(from, target string) string {
	next := target
	for _, offer := range r.offers {
		if minor := minorOf(offer.Version); minorOf(from).before(minor) && minor.before(minorOf(next)) {
			next = cmp.Or(r.newestOf(minor, from, target), next)
		}
	}
	return next
}

// newestOf is the newest stable offer of a minor version that lies on the way from one version to another, if any.
// It prefers one in the wished range, and takes a banned one only as a last resort towards a version asked for by name.
func (r *router) newestOf(minor minorVersion, from, to string) string {
	var inRange, open, banned string
	for _, version := range versionsOf(r.offers) {
		switch {
		case minorOf(version) != minor || !stable(version) || goesBack(r.change.Rules, from, version) || goesBack(r.change.Rules, version, to):
		case r.banned(version):
			banned = version
		case r.inRange(version):
			inRange = version
		default:
			open = version
		}
	}
	if r.chooses {
		return cmp.Or(inRange, open)
	}
	return cmp.Or(inRange, banned)
}

// stopsTo lists the versions that the vendor requires on the way to target. If
// one is not on offer, it lists those before it, with an error.
func (r *router) stopsTo(target string) (stops []string, err error) {
	if !r.vendor.Steps.EveryMinor || r.now.Version == "" {
		return nil, nil
	}
	versions := versionsOf(r.offers)
	for at := r.now.Version; skipsMinor(at, target, versions); stops = append(stops, at) {
		required := minorOf(at).towards(versions)
		if at = r.newestOf(required, at, target); at == "" {
			if slices.ContainsFunc(versions, func(v string) bool { return minorOf(v) == required && r.banned(v) }) {
				return stops, fmt.Errorf("no minor version may be skipped, and %s, on the way to %s, is banned", required, target)
			}
			return stops, fmt.Errorf("no minor version may be skipped, and this cluster is offered no %s on the way to %s", required, target)
		}
	}
	return stops, nil
}

func (r *router) checkMigration(from, to string) error {
	for _, milestone := range r.vendor.Milestones {
		if milestone.Migration != "" && from != "" && reaches(from, milestone) != reaches(to, milestone) {
			return fmt.Errorf("%s to %s is not done automatically, as getting to %s takes %s", from, to, milestone.Version, milestone.Migration)
		}
	}
	return nil
}

// wayOut is the advice after a failed upgrade of an add-on that cannot be downgraded.
func (r *router) wayOut() string {
	return "ask for the version that is still running, with " + r.option("downgrade")
}

func (r *router) checkDirection() error {
	wish := r.change.Wish
	switch {
	case !goesBack(r.change.Rules, r.now.Version, wish.Version):
		return nil
	case r.vendor.OneWay && r.failed() && wish.Downgrade == fleet.Allow:
		r.warn(fmt.Sprintf("its vendor supports no downgrade, so this is safe only if the failed %s never ran, and %s is the running version or the next step from it",
			r.now.Version, wish.Version))
	case r.vendor.OneWay && r.failed():
		return fmt.Errorf("%s is older than the failed %s, and its vendor supports no downgrade; if that never ran, %s", wish.Version, r.now.Version, r.wayOut())
	case r.vendor.OneWay:
		return fmt.Errorf("%s is older than the installed %s, and its vendor supports no downgrade", wish.Version, r.now.Version)
	case wish.Downgrade != fleet.Allow:
		return fmt.Errorf("%s is older than the installed %s; to go back, %s", wish.Version, r.now.Version, r.give("downgrade"))
	}
	return nil
}

// addManualWork says what a person does before, between and after the steps to another version.
func (r *router) addManualWork() {
	from, to := r.now.Version, r.change.Wish.Version
	if r.vendor.Preparation != "" {
		r.warn("do this first: " + r.vendor.Preparation)
	}
	if stops, _ := r.stopsTo(to); r.vendor.Steps.Attended && r.change.Route == model.Update && len(stops) > 0 {
		r.warn(fmt.Sprintf("it does not pause at %s, where a person should act%s; to pause, ask for one minor version at a time",
			strings.Join(stops, " or "), followUpOf(r.vendor)))
	}
	followUps := []string{r.vendor.FollowUp}
	for _, milestone := range r.vendor.Milestones {
		if !reaches(from, milestone) && reaches(to, milestone) {
			followUps = append(followUps, milestone.FollowUp)
		}
	}
	r.change.FollowUp = strings.Join(slices.DeleteFunc(followUps, func(s string) bool { return s == "" }), "; ")
}
