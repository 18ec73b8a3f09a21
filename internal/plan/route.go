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
	"github.com/refit/refit/internal/text"
)

// router finds the gentlest route for one add-on.
type router struct {
	Facts
	change model.AddonChange
	now    model.Addon
	vendor model.AddonTraits
	offers []model.Offer
}

// routeAddon returns a change with no route when there is nothing to do, and
// the reason for a refusal as its error.
func routeAddon(wish fleet.Addon, optional bool, facts Facts) (model.AddonChange, error) {
	now := model.FindAddon(facts.Addons, wish.Name)
	r := router{
		Facts:  facts,
		change: model.AddonChange{Wish: wish, Observed: shareable(now), Optional: optional, Rules: rulesOf(facts.Traits)},
		now:    now,
		vendor: facts.Traits.Addon(wish.Name),
		offers: Offers(facts.Catalog, facts.Cluster, wish.Name),
	}
	if err := cmp.Or(r.checkOptions(), r.checkSpelling()); err != nil {
		return model.AddonChange{}, err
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
func shareable(addon model.Addon) model.Addon {
	addon.Options, addon.Operation, addon.OperationError = "", "", ""
	if addon.Health == model.Healthy {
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
	r.change.Route = model.Remove
	r.warn(r.vendor.Removal)
	return nil
}

func (r *router) install() error {
	offer, err := r.chooseOffer()
	if err != nil {
		return err
	}
	r.change.Route = model.Install
	r.change.Observed.UnmetSettings = slices.Sorted(maps.Keys(r.change.Wish.Settings))
	if slices.Contains(r.Abandoned, offer.Name) {
		r.warn("a terminated run left it disabled; its saved settings go back in")
	}
	return cmp.Or(r.chooseSize(offer), r.checkSettings(offer))
}

// move plans for an add-on that is installed.
func (r *router) move() error {
	if err := r.chooseTarget(); err != nil {
		return err
	}
	wish := r.change.Wish
	otherVersion := wish.Version != r.now.Version
	otherSize := wish.Plan != "" && !strings.EqualFold(wish.Plan, r.now.Size)
	mend := r.Traits.Operations && r.now.Health == model.Broken
	switch {
	case (otherVersion || otherSize) && r.Traits.Immutable != "":
		return fmt.Errorf("%s is installed: %s", strings.TrimSpace(r.now.Version+" "+r.now.Size), r.Traits.Immutable)
	case !otherVersion && !mend && len(r.now.UnmetSettings) == 0:
		if slices.Contains(r.Abandoned, wish.Name) {
			r.change.Route = model.Restore
			r.warn("a terminated run disabled it, so it may be on its way out; if it goes, it is enabled with its saved settings")
		} else if r.now.Health != model.Healthy {
			r.change.Route = model.Await
		}
		return nil
	case Downgrades(r.now.Version, wish.Version) && wish.Downgrade != fleet.Allow:
		return fmt.Errorf("%s is older than the installed %s; to go back, set `downgrade: allow` or pass --allow-downgrade", wish.Version, r.now.Version)
	}
	offer, offered := FindOffer(r.offers, wish.Version)
	if !offered {
		return r.notOffered(wish.Version)
	}
	if otherVersion {
		r.change.FollowUp = r.vendor.FollowUp
	}
	if r.update() {
		return nil
	}
	err := cmp.Or(r.reinstall(), r.checkSettings(offer))
	if err != nil && r.now.Health == model.Progressing && len(r.now.UnmetSettings) == 0 && r.change.Rules.Updates != "" {
		// Which updates are on offer is known only once the running change has ended.
		r.change.Route, r.change.Warnings = model.Update, []string{"another change is under way; the route is chosen when it ends"}
		return nil
	}
	return err
}

// update takes the route in place, if there is one.
func (r *router) update() bool {
	target := r.change.Wish.Version
	if r.Traits.Updates == model.ListedUpdates {
		r.change.Stops = slices.DeleteFunc(versionsOf(r.offers), func(v string) bool { return !between(r.now.Version, v, target) })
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

func (r *router) reinstall() error {
	wish := r.change.Wish
	_, wayBack := FindOffer(r.offers, r.now.Version)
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
	r.change.Route = model.Reinstall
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
	offer, err := r.chooseOffer()
	if err == nil && Downgrades(r.now.Version, offer.Version) {
		r.change.Wish.Version = r.now.Version
	}
	return err
}

// chooseOffer resolves the wished version in the catalog.
func (r *router) chooseOffer() (model.Offer, error) {
	version := r.change.Wish.Version
	if version == fleet.Present || version == fleet.Latest {
		r.change.Asked = version
		version = cmp.Or(r.Pins[r.change.Wish.Name], r.vendorDefault(), NewestFrom(r.offers, r.now.Version))
	}
	offer, offered := FindOffer(r.offers, version)
	if !offered {
		return offer, r.notOffered(version)
	}
	r.change.Wish.Version = version
	return offer, nil
}

func (r *router) vendorDefault() string {
	for _, offer := range slices.Backward(r.offers) {
		if offer.Default && r.change.Asked == fleet.Present {
			return offer.Version
		}
	}
	return ""
}

func (r *router) notOffered(version string) error {
	name := r.change.Wish.Name
	if len(r.offers) > 0 {
		offered := versionsOf(r.offers)
		slices.Reverse(offered)
		return fmt.Errorf("%s is not offered for this cluster; choose from %s", cmp.Or(version, "a stable version"), text.List(offered, 10))
	}
	var names []string
	for _, offer := range r.Catalog {
		names = append(names, offer.Name)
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

func (r *router) chooseSize(offer model.Offer) error {
	wished := r.change.Wish.Plan
	at := slices.IndexFunc(offer.Sizes, func(plan string) bool { return strings.EqualFold(plan, wished) })
	switch {
	case at >= 0:
		r.change.Wish.Plan = offer.Sizes[at]
	case len(offer.Sizes) > 0:
		return fmt.Errorf("set `plan` to one of %s", strings.Join(offer.Sizes, ", "))
	case wished != "":
		return errors.New("it has no plans; leave out `plan`")
	}
	return nil
}

func (r *router) checkSettings(offer model.Offer) error {
	for _, key := range r.change.Observed.UnmetSettings {
		if len(offer.Settings) > 0 && !slices.Contains(offer.Settings, key) {
			return fmt.Errorf("%s has no setting %s; it has %s", offer.Version, key, text.List(offer.Settings, 20))
		}
	}
	return nil
}
