package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text/versionrange"
)

// router finds the gentlest route for one add-on.
type router struct {
	Facts
	change model.AddonChange
	now    model.Addon
	vendor model.AddonTraits
	offers []model.Offer
	// chooses says that the wish leaves the version to the planner, which picks one of aims.
	chooses bool
	aims    []model.Offer
	// span is the wished range, if there is one.
	span *versionrange.Range
	// note says why the add-on stops short of what is on offer.
	note string
	// disables says that the route, even a refused one, takes a disable.
	disables bool
}

// routeAddon leaves the router's change with no route when there is nothing to do, and
// gives the reason for a refusal as its error.
func routeAddon(wish fleet.Addon, optional bool, facts Facts) (r router, err error) {
	r = newRouter(wish, optional, facts)
	if err := cmp.Or(r.checkSpelling(), r.readRange()); err != nil {
		return router{}, allOf(r.checkOptions(), err)
	}
	if r, err = r.routeAroundBans(); err == nil {
		r.noteShortOfRange()
	}
	if misfit := r.checkOptions(); misfit != nil {
		r.change.Route = ""
		return r, allOf(misfit, err)
	}
	return r, err
}

func newRouter(wish fleet.Addon, optional bool, facts Facts) router {
	now := model.FindAddon(facts.Addons, wish.Name)
	r := router{
		Facts:  facts,
		change: model.AddonChange{Wish: wish, Observed: shareable(now), Optional: optional, Rules: rulesOf(facts.Traits)},
		now:    now,
		vendor: facts.Traits.Addon(wish.Name),
		offers: Offers(facts.Catalog, facts.Cluster, wish.Name),
	}
	r.change.Rules.EveryMinor, r.change.Rules.OneWay = r.vendor.Steps.EveryMinor, r.vendor.OneWay
	r.adoptCatalogSpelling()
	return r
}

// route works on a copy, so that it can be tried again with other aims.
func (r router) route() (_ router, err error) {
	switch wish := r.change.Wish; {
	case wish.Version == fleet.Absent:
		err = r.remove()
	case r.now.Installed():
		err = r.move()
	case !wish.IfInstalled:
		err = r.install()
	}
	return r, err
}

// adoptCatalogSpelling lets the rest of the router compare versions as texts.
func (r *router) adoptCatalogSpelling() {
	offered := versionsOf(r.offers)
	if spelled := respell(r.now.Version, offered...); spelled != r.now.Version {
		r.now.Version, r.change.Spelling = spelled, spelled
	}
	r.change.Wish.Version = respell(r.change.Wish.Version, append(offered, r.now.Version)...)
}

// shareable drops what is secret or particular to one cluster.
func shareable(addon model.Addon) model.Addon {
	addon.Options, addon.Revision, addon.Operation, addon.OperationError = "", 0, "", ""
	if addon.Health == model.Healthy {
		addon.Status = ""
	}
	return addon
}

func (r *router) checkOptions() error {
	var misfits []string
	wish := r.change.Wish
	for _, option := range []struct {
		name            string
		given, honoured bool
	}{
		{"settings", len(wish.Settings) > 0, r.Traits.Settings != ""},
		{"reinstall", wish.Reinstall == fleet.Allow, r.Traits.Reinstalls},
		{"plan", wish.Plan != "", false},
		{"repo", wish.Repo != "", false},
		{"namespace", wish.Namespace != "", false},
		{"release", wish.Release != "", false},
	} {
		if option.given && !option.honoured && !slices.Contains(r.Traits.Options, option.name) {
			misfits = append(misfits, r.option(option.name))
		}
	}
	if len(misfits) > 0 {
		return fmt.Errorf("%s does not take %s; leave that out", r.Cluster.Provider, strings.Join(misfits, " or "))
	}
	return nil
}

// checkSpelling refuses a name in the wrong letter case, as "Istio: absent" would otherwise count as done.
func (r *router) checkSpelling() error {
	name := r.change.Wish.Name
	for _, addon := range r.Addons {
		if !r.now.Installed() && addon.Name != name && strings.EqualFold(addon.Name, name) {
			return fmt.Errorf("add-on names are case-sensitive, and this one is %s", addon.Name)
		}
	}
	return nil
}

func (r *router) remove() error {
	if !r.now.Installed() {
		return nil
	}
	if r.Traits.Immutable != "" {
		return errors.New(r.Traits.Immutable)
	}
	r.change.Route, r.disables = model.Remove, true
	r.warn(r.vendor.Removal)
	return nil
}

func (r *router) install() error {
	offer, err := r.chooseOffer()
	if err != nil {
		return allOf(r.checkInfrastructure(), err)
	}
	problems := []error{r.checkInfrastructure(), r.checkBan(offer.Version), r.checkUnversioned()}
	r.change.Route = model.Install
	if r.vendor.Requires != "" {
		r.warn("it needs " + r.vendor.Requires + ", which is not checked")
	}
	r.change.Observed.UnmetSettings = slices.Sorted(maps.Keys(r.change.Wish.Settings))
	if slices.Contains(r.Abandoned, offer.Name) {
		r.warn("a terminated run left it disabled; its saved settings go back in")
	} else if !slices.Contains(r.Disabled, offer.Name) {
		problems = append(problems, r.checkRequiredSettings())
	}
	return allOf(append(problems, r.chooseSize(offer), r.checkSettings(offer))...)
}

// move plans for an add-on that is installed.
func (r *router) move() error {
	if err := r.chooseTarget(); err != nil {
		return err
	}
	wish := r.change.Wish
	otherVersion := wish.Version != r.now.Version
	otherSize := wish.Plan != "" && r.now.Size != "" && !strings.EqualFold(wish.Plan, r.now.Size)
	switch {
	case (otherVersion || otherSize) && r.Traits.Immutable != "":
		return fmt.Errorf("%s is installed: %s", strings.TrimSpace(r.now.Version+" "+r.now.Size), r.Traits.Immutable)
	case !otherVersion && (!r.failed() || r.banned(r.now.Version)) && len(r.now.UnmetSettings) == 0:
		r.stay()
		return nil
	}
	if err := r.checkAndRoute(); err != nil {
		r.change.Route = ""
		return err
	}
	if otherVersion {
		r.addManualWork()
	} else if r.failed() && r.vendor.OneWay {
		r.warn("its last update failed, so an older version may still be running; if this update fails again, " + r.wayOut())
	}
	return nil
}

// checkAndRoute gives every objection to a move, but for those that another makes moot.
func (r *router) checkAndRoute() error {
	target := r.change.Wish.Version
	var banned error
	if target != r.now.Version || r.failed() {
		banned = r.checkBan(target)
	}
	direction := r.checkDirection()
	offer, offered := FindOffer(r.offers, target)
	switch migration := r.checkMigration(r.now.Version, target); {
	case direction != nil && r.vendor.OneWay:
		return allOf(banned, direction)
	case !offered:
		return allOf(banned, direction, r.notOffered(target))
	case migration != nil:
		return allOf(banned, direction, migration)
	}
	route := r.chooseRoute()
	return allOf(banned, direction, r.checkSettings(offer), route)
}

// failed reports whether the add-on shows a version whose write failed, and so may never have run.
func (r *router) failed() bool { return r.Traits.Operations && r.now.Health == model.Broken }

// stay plans for an add-on that has its version and its settings. A banned version is not expected to turn healthy.
func (r *router) stay() {
	if slices.Contains(r.Abandoned, r.now.Name) {
		r.change.Route = model.Restore
		r.warn("a terminated run disabled it, so it may be on its way out; if it goes, it is enabled with its saved settings")
	} else if r.now.Health != model.Healthy && !r.banned(r.now.Version) {
		r.change.Route = model.Await
	}
}

func (r *router) chooseRoute() error {
	target := r.change.Wish.Version
	required, gap := r.stopsTo(target)
	if gap != nil {
		return r.reinstall(gap.Error(), true)
	}
	if r.update(required) {
		return nil
	}
	if len(r.now.UnmetSettings) > 0 {
		return r.reinstall("the cloud takes settings only when an add-on is enabled ("+strings.Join(r.now.UnmetSettings, ", ")+")", len(required) > 0)
	}
	err := r.reinstall(fmt.Sprintf("no update in place leads from %s to %s", r.now.Version, target), len(required) > 0)
	if err != nil && r.now.Health == model.Progressing && r.change.Rules.Updates != "" {
		// Which updates are on offer is known only once the running change has ended.
		r.disables = false
		r.change.Route, r.change.Warnings = model.Update, []string{"another change is under way; the route is chosen when it ends"}
		return nil
	}
	return err
}

// update takes the route in place, if there is one. required are the stops that the vendor demands.
func (r *router) update(required []string) bool {
	target := r.change.Wish.Version
	r.change.Stops = required
	if r.Traits.Updates == model.ListedUpdates {
		r.change.Stops = slices.DeleteFunc(versionsOf(r.offers), func(v string) bool {
			return !between(r.now.Version, v, target) || r.chooses && r.banned(v)
		})
	}
	first := nextStop(r.change, r.now)
	if first == "" || len(r.now.UnmetSettings) > 0 && r.Traits.Settings != model.SettingsOnAnyWrite {
		return false
	}
	r.change.Route = model.Update
	if first != target {
		r.change.Via = r.change.Stops[slices.Index(r.change.Stops, first):]
	}
	if r.now.Health == model.Progressing {
		r.warn("another change is under way, and is waited for")
	}
	return true
}

// reinstall takes the route by disable and enable, if it may. need says why no gentler one will do.
func (r *router) reinstall(need string, skipsStops bool) error {
	wish := r.change.Wish
	_, canReturn := FindOffer(r.offers, r.now.Version)
	if err := r.checkInfrastructure(); err != nil {
		return err
	}
	switch {
	case !r.Traits.Reinstalls:
		return errors.New(need)
	case skipsStops && r.vendor.OneWay:
		// Such an add-on keeps data that each minor version has to migrate, and a reinstall does not.
		return fmt.Errorf("%s; not even a reinstall may skip a minor version of it", need)
	}
	r.disables = true
	permit := "to go ahead, " + r.give("reinstall")
	switch {
	case wish.Reinstall == fleet.Never:
		return fmt.Errorf("%s, and the file says `reinstall: never`", need)
	case wish.Reinstall == fleet.Allow:
	case len(r.now.UnmetSettings) > 0, !r.vendor.SafeToReinstall:
		return fmt.Errorf("%s, so it takes a reinstall (%s); %s", need, cmp.Or(r.vendor.Disruption, "its effects are not documented"), permit)
	case !canReturn && (r.Scheduled || r.change.Optional):
		return fmt.Errorf("%s, and a reinstall has no way back, as %s has left the catalog; %s", need, r.now.Version, permit)
	}
	r.change.Route = model.Reinstall
	r.warn(r.vendor.Disruption)
	if !canReturn {
		r.warn("no way back: " + r.now.Version + " has left the catalog")
	}
	return nil
}

func (r *router) warn(warning string) {
	if warning != "" {
		r.change.Warnings = append(r.change.Warnings, warning)
	}
}

// checkInfrastructure comes before any enable. An update in place needs none, as the add-on evidently runs there.
func (r *router) checkInfrastructure() error {
	runsOn, here := r.vendor.RunsOn, r.Cluster.Infrastructure
	if len(runsOn) == 0 || here == "" || slices.Contains(runsOn, here) {
		return nil
	}
	return fmt.Errorf("it runs only on %s infrastructure, and this cluster is on %s", strings.Join(runsOn, " and "), here)
}
