package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/text"
)

// router finds the gentlest route for one add-on.
type router struct {
	Facts
	change   AddonChange
	now      provider.Addon
	vendor   provider.AddonTraits
	releases []provider.Release
}

// routeAddon returns a change with no route when there is nothing to do, and
// the reason for a refusal as its error.
func routeAddon(wish fleet.Addon, optional bool, facts Facts) (AddonChange, error) {
	now := provider.FindAddon(facts.Addons, wish.Name)
	r := router{
		Facts:    facts,
		change:   AddonChange{Wish: wish, Observed: shareable(now), Optional: optional, Rules: rulesOf(facts.Traits)},
		now:      now,
		vendor:   facts.Traits.Addon(wish.Name),
		releases: Releases(facts.Catalog, facts.Cluster, wish.Name),
	}
	if err := cmp.Or(r.checkOptions(), r.checkSpelling()); err != nil {
		return AddonChange{}, err
	}
	var err error
	switch {
	case wish.Version == fleet.Absent:
		err = r.remove()
	case now.Installed():
		err = r.move()
	case !wish.IfInstalled:
		err = r.install()
	}
	return r.change, err
}

// shareable drops what is secret or particular to one cluster.
func shareable(addon provider.Addon) provider.Addon {
	addon.Options, addon.Operation, addon.OperationError = "", "", ""
	if addon.Health == provider.Healthy {
		addon.Status = ""
	}
	return addon
}

func (r *router) checkOptions() error {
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
			return fmt.Errorf("%s does not take the option %s", r.Cluster.Provider, option.name)
		}
	}
	return nil
}

// checkSpelling keeps "Istio: absent" from passing for done.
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
	r.change.Route = Remove
	r.warn(r.vendor.Removal)
	return nil
}

func (r *router) install() error {
	release, err := r.chooseRelease()
	if err != nil {
		return err
	}
	r.change.Route = Install
	r.change.Observed.UnmetSettings = slices.Sorted(maps.Keys(r.change.Wish.Settings))
	if slices.Contains(r.Abandoned, release.Name) {
		r.warn("a terminated run left it disabled; its saved settings go back in")
	}
	return cmp.Or(r.choosePlan(release), r.checkSettings(release))
}

// move plans for an add-on that is installed.
func (r *router) move() error {
	if err := r.chooseTarget(); err != nil {
		return err
	}
	wish := r.change.Wish
	otherVersion := wish.Version != r.now.Version
	otherPlan := wish.Plan != "" && !strings.EqualFold(wish.Plan, r.now.Plan)
	mend := r.Traits.Operations && r.now.Health == provider.Failed
	switch {
	case (otherVersion || otherPlan) && r.Traits.Immutable != "":
		return fmt.Errorf("%s is installed: %s", strings.TrimSpace(r.now.Version+" "+r.now.Plan), r.Traits.Immutable)
	case !otherVersion && !mend && len(r.now.UnmetSettings) == 0:
		if slices.Contains(r.Abandoned, wish.Name) {
			r.change.Route = Restore
			r.warn("a terminated run disabled it, so it may be on its way out; if it goes, it is enabled with its saved settings")
		} else if r.now.Health != provider.Healthy {
			r.change.Route = Await
		}
		return nil
	case CompareVersions(wish.Version, r.now.Version) < 0 && wish.Downgrade != fleet.Allow:
		return fmt.Errorf("%s is older than the installed %s; to go back, set `downgrade: allow` or pass --allow-downgrade", wish.Version, r.now.Version)
	}
	release, offered := FindRelease(r.releases, wish.Version)
	if !offered {
		return r.notOffered(wish.Version)
	}
	if otherVersion {
		r.change.FollowUp = r.vendor.FollowUp
	}
	if r.update() {
		return nil
	}
	err := cmp.Or(r.reinstall(), r.checkSettings(release))
	if err != nil && r.now.Health == provider.Progressing && len(r.now.UnmetSettings) == 0 && r.change.Rules.Updates != "" {
		// Which updates are on offer is known only once the running change has ended.
		r.change.Route, r.change.Warnings = Update, []string{"another change is under way; the route is chosen when it ends"}
		return nil
	}
	return err
}

// update takes the route in place, if there is one.
func (r *router) update() bool {
	target := r.change.Wish.Version
	if r.Traits.Updates == provider.ListedUpdates {
		r.change.Stops = slices.DeleteFunc(versionsOf(r.releases), func(v string) bool { return !between(r.now.Version, v, target) })
	}
	first := r.change.nextStop(r.now)
	if first == "" || len(r.now.UnmetSettings) > 0 && r.Traits.Settings != provider.SettingsOnAnyWrite {
		return false
	}
	r.change.Route = Update
	if first != target {
		r.change.Via = r.change.Stops[slices.Index(r.change.Stops, first):]
	}
	if r.now.Health == provider.Progressing {
		r.warn("another change is under way, and is waited for")
	}
	return true
}

func (r *router) reinstall() error {
	wish := r.change.Wish
	_, wayBack := FindRelease(r.releases, r.now.Version)
	need := fmt.Sprintf("no update in place leads from %s to %s", r.now.Version, wish.Version)
	if len(r.now.UnmetSettings) > 0 {
		need = "settings are only taken by an enable (" + strings.Join(r.now.UnmetSettings, ", ") + ")"
	}
	const permit = "to go ahead, set `reinstall: allow` or pass --allow-reinstall"
	switch {
	case !r.Traits.Reinstalls:
		return errors.New(need)
	case wish.Reinstall == fleet.Never:
		return fmt.Errorf("%s, and the file says `reinstall: never`", need)
	case wish.Reinstall == fleet.Allow:
	case len(r.now.UnmetSettings) > 0, !r.vendor.SafeToReinstall:
		return fmt.Errorf("%s, so it takes a reinstall (%s); %s", need, cmp.Or(r.vendor.Disruption, "its effects are not documented"), permit)
	case !wayBack && (r.Scheduled || r.change.Optional):
		return fmt.Errorf("%s, and a reinstall has no way back, as %s has left the catalog; %s", need, r.now.Version, permit)
	}
	r.change.Route = Reinstall
	r.warn(r.vendor.Disruption)
	if !wayBack {
		r.warn("no way back: " + r.now.Version + " has left the catalog")
	}
	return nil
}

func (r *router) warn(warning string) {
	if warning != "" {
		r.change.Warnings = append(r.change.Warnings, warning)
	}
}

// chooseTarget puts an exact version into the wish for an installed add-on.
func (r *router) chooseTarget() error {
	asked := r.change.Wish.Version
	if asked != fleet.Present && asked != fleet.Latest {
		return nil
	}
	if asked == fleet.Present && r.now.Version != "" {
		r.change.Asked, r.change.Wish.Version = asked, r.now.Version
		return nil
	}
	release, err := r.chooseRelease()
	if err == nil && CompareVersions(release.Version, r.now.Version) < 0 {
		r.change.Wish.Version = r.now.Version
	}
	return err
}

// chooseRelease resolves the wished version in the catalog.
func (r *router) chooseRelease() (provider.Release, error) {
	version := r.change.Wish.Version
	if version == fleet.Present || version == fleet.Latest {
		r.change.Asked = version
		version = cmp.Or(r.Pins[r.change.Wish.Name], r.vendorDefault(), Newest(r.releases))
	}
	release, offered := FindRelease(r.releases, version)
	if !offered {
		return release, r.notOffered(version)
	}
	r.change.Wish.Version = version
	return release, nil
}

func (r *router) vendorDefault() string {
	for _, release := range slices.Backward(r.releases) {
		if release.Default && r.change.Asked == fleet.Present {
			return release.Version
		}
	}
	return ""
}

func (r *router) notOffered(version string) error {
	name := r.change.Wish.Name
	if len(r.releases) > 0 {
		offered := versionsOf(r.releases)
		slices.Reverse(offered)
		return fmt.Errorf("%s is not offered for this cluster; choose from %s", cmp.Or(version, "a stable version"), text.List(offered, 10))
	}
	var names []string
	for _, release := range r.Catalog {
		names = append(names, release.Name)
	}
	slices.Sort(names)
	if slices.Contains(names, name) {
		return fmt.Errorf("no version supports %s %s", r.Cluster.Platform, r.Cluster.Version)
	}
	if near := nearest(name, slices.Compact(names)); near != "" {
		return fmt.Errorf("it is not in the catalog; did you mean %s?", near)
	}
	return errors.New("it is not in the catalog for this cluster")
}

func (r *router) choosePlan(release provider.Release) error {
	wished := r.change.Wish.Plan
	at := slices.IndexFunc(release.Plans, func(plan string) bool { return strings.EqualFold(plan, wished) })
	switch {
	case at >= 0:
		r.change.Wish.Plan = release.Plans[at]
	case len(release.Plans) > 0:
		return fmt.Errorf("set `plan` to one of %s", strings.Join(release.Plans, ", "))
	case wished != "":
		return errors.New("it has no plans; leave out `plan`")
	}
	return nil
}

func (r *router) checkSettings(release provider.Release) error {
	for _, key := range r.change.Observed.UnmetSettings {
		if len(release.Settings) > 0 && !slices.Contains(release.Settings, key) {
			return fmt.Errorf("%s has no setting %s; it has %s", release.Version, key, text.List(release.Settings, 20))
		}
	}
	return nil
}
