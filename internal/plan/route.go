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
