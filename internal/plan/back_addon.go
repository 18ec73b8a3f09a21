package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// retreat finds the way back for one add-on.
type retreat struct {
	router
	net     AddonNet
	request model.WayBack
	// strange names the settings that someone else has changed.
	strange []string
}

func newRetreat(net AddonNet, facts Facts, request model.WayBack) *retreat {
	wish := net.Wish
	wish.Settings, wish.Reinstall, wish.Downgrade = nil, "", fleet.Allow
	r := &retreat{router: newRouter(wish, false, facts), net: net, request: request}
	r.strange = net.strangeSettings(r.now)
	r.now.UnmetSettings, r.change.Observed.UnmetSettings = net.SinceFound.Keys, net.SinceFound.Keys
	r.change.Back = &model.Back{}
	return r
}

// stillMoving reports whether a write that was cut short has yet to show where it leads.
func (r *retreat) stillMoving() bool {
	versions := r.net.Versions
	return r.now.Health == model.Progressing && len(versions) > 1 && !r.disabledByRun() &&
		SameVersion(r.now.Version, versions[0]) && !SameVersion(r.now.Version, versions[1])
}

func (r *retreat) disabledByRun() bool { return r.leftDisabled(r.now.Name) }

// choose leaves the change with no route when there is nothing to do, and gives the reason for a refusal as its error.
func (r *retreat) choose() error {
	old := r.change.Wish.Version
	switch {
	case r.net.Found.Health == "" || old == "":
		return errors.New("there is no record of the version that it had; name the version with `starter upgrade --version`")
	case r.isBack():
		r.stayBack()
		return nil
	case r.holdsCRDs():
		r.note = "it stays as it is: taking CRDs back can delete them, with all their objects"
		return nil
	case r.request.Automatic && r.net.Failed && r.now.HealthUnknown:
		return errors.New("its health is unknown, so it is not undone: " + r.now.Condition())
	case r.wasLeftAsFound():
		r.note = "the run left it as it found it, so there is nothing to put back; it was changed later, and that change stays"
		return nil
	case r.Traits.Immutable != "":
		return errors.New("it cannot go back: " + r.Traits.Immutable)
	}
	if err := r.checkUntouched(); err != nil {
		return err
	}
	if old == fleet.Absent {
		return r.removeAgain()
	}
	if err := cmp.Or(r.checkOldVersion(), r.pointToSettings()); err != nil {
		return err
	}
	if !r.now.Installed() {
		r.change.Route = model.Install
		return r.checkInfrastructure()
	}
	return r.moveBack()
}

func (r *retreat) isBack() bool {
	if !SameVersion(r.now.VersionOrAbsent(), r.change.Wish.Version) {
		return false
	}
	if since := r.net.SinceFound; since.Known {
		return len(since.Keys) == 0
	}
	return !r.now.Installed() || len(r.net.Set) == 0
}

// stayBack plans for an add-on that is already back: it waits for it to turn healthy, if it was healthy before the run.
func (r *retreat) stayBack() {
	switch {
	case !r.now.Installed():
	case r.net.Found.Health != model.Healthy && !r.disabledByRun():
	case r.failed() && !r.banned(r.now.Version):
		r.change.Route = model.Update
		r.warn("the last write to it failed, and is sent again")
	default:
		r.stay()
	}
}

// wasLeftAsFound reports whether the changes cancel out, as they do after a fallback or an automatic rollback.
func (r *retreat) wasLeftAsFound() bool {
	sameVersion := len(r.net.Versions) == 1 && r.net.mayHaveLeft(r.change.Wish.Version)
	touched := !r.net.mayHaveLeft(r.now.VersionOrAbsent()) || len(r.strange) > 0
	return sameVersion && len(r.net.Set) == 0 && touched && !r.disabledByRun()
}

func (r *retreat) holdsCRDs() bool {
	named := func(crds model.CRDChart) bool { return crds.Name == r.now.Name }
	return r.now.Installed() && (r.now.HoldsCRDs ||
		slices.ContainsFunc(r.Addons, func(a model.Addon) bool { return slices.Contains(a.CRDCharts, r.now.Name) }) ||
		slices.ContainsFunc(r.Catalog, func(o model.Offer) bool { return slices.ContainsFunc(o.CRDs, named) }))
}

// checkUntouched refuses an add-on that is not as the changes left it.
func (r *retreat) checkUntouched() error {
	at, left := r.now.VersionOrAbsent(), strings.Join(slices.Compact(slices.Clone(r.net.Versions)), " or ")
	switch {
	case !r.now.Installed() && r.disabledByRun(), at == "" && !r.net.mayHaveLeft(fleet.Absent):
	case left == "":
		return fmt.Errorf("there is no record of what the run left, so %s may be someone else's work, and is left alone", at)
	case !r.net.mayHaveLeft(at):
		return fmt.Errorf("someone has changed it since, so it is left alone: the run left %s, and now it is %s", left, at)
	case len(r.strange) > 0 && r.net.SinceLeft.Known:
		return fmt.Errorf("someone has changed its settings since, so it is left alone: %s", text.List(r.strange, 10))
	case len(r.strange) > 0:
		return fmt.Errorf("these settings differ from before the run, which did not set them, so it is left alone: %s", text.List(r.strange, 10))
	}
	return nil
}

func (r *retreat) removeAgain() error {
	if !r.request.Allow.Removal {
		return fmt.Errorf("the run installed it, so going back removes it (%s); to go ahead, pass --allow-removal to `starter rollback`",
			cmp.Or(r.vendor.Removal, "its effects are not documented"))
	}
	if len(r.now.CRDCharts) > 0 {
		r.warn("its CRDs stay, in " + strings.Join(r.now.CRDCharts, " and "))
	}
	return r.remove()
}

func (r *retreat) checkOldVersion() error {
	old, now := r.change.Wish.Version, r.now.Version
	if r.vendor.OneWay && r.now.Installed() && goesBack(r.change.Rules, now, old) {
		return fmt.Errorf("its vendor supports no way back from %s to %s (see %s)", now, old, r.vendor.Source)
	}
	// No ban holds the return of a disabled add-on, or the settings of a version that is there.
	if ban, banned := r.banOn(old); banned && !SameVersion(now, old) && (r.now.Installed() || !r.disabledByRun()) {
		return fmt.Errorf("%s; to go back to it, %s", ban, liftAdvice(ban))
	}
	if _, offered := FindOffer(r.offers, old); !offered {
		return fmt.Errorf("the old version, %s, is no longer offered for this cluster", old)
	}
	return r.checkMigration(now, old)
}

// pointToSettings says where the old settings are, if they are not today's.
func (r *retreat) pointToSettings() error {
	found, since := r.net.Found, r.net.SinceFound
	offer, _ := FindOffer(r.offers, r.change.Wish.Version)
	switch {
	case since.Known && len(since.Keys) == 0 && (r.now.Installed() || found.Options == ""):
	case since.Known && found.Revision > 0:
		r.change.Back.Revision = found.Revision
	case since.Known:
		r.change.Back.Run = r.net.Run
	case !r.now.Installed() && r.disabledByRun():
		r.warn("a run left it disabled; its saved settings go back in")
	case !r.now.Installed() && (r.Traits.Settings == model.SettingsOnAnyWrite || len(offer.Settings) > 0):
		return fmt.Errorf("its removal keeps none of its settings; install %s again from a fleet file that has its `settings`, or with `starter enable` if it needs none", offer.Version)
	case len(r.net.Set) > 0:
		return fmt.Errorf("the values that it had for %s are no longer on record; put the old version and its `settings` in a fleet file, and run `starter apply`", text.List(r.net.Set, 10))
	case r.now.Options != "" || r.Traits.Operations && !r.net.SinceLeft.Known:
		r.warn("it keeps today's settings, as those that it had are not on record")
	}
	return nil
}

func (r *retreat) moveBack() error {
	old := r.change.Wish.Version
	r.change.Wish.IfInstalled = true // one that is removed after this plan is left so
	if r.net.Found.Health != model.Healthy {
		r.warn(old + " was not healthy before the run either")
	}
	if old != r.now.Version {
		r.change.FollowUp = r.vendor.FollowUp
	}
	required, gap := r.stopsTo(old)
	if gap == nil && r.update(required) {
		return nil
	}
	if !r.Traits.Reinstalls {
		return cmp.Or(gap, fmt.Errorf("no update leads from %s to %s", r.now.Version, old))
	}
	if !r.request.Allow.Reinstall && !slices.Contains(r.request.Reinstalls, r.now.Name) {
		if why := r.harm(); why != "" {
			return fmt.Errorf("going back to %s takes a reinstall (%s); to go ahead, pass --allow-reinstall to `starter rollback`", old, why)
		}
	}
	r.change.Wish.Reinstall, r.change.Stops = fleet.Allow, nil
	return r.reinstall("going back takes a reinstall", gap != nil || len(required) > 0)
}

// harm says why a reinstall needs permission, if it does.
func (r *retreat) harm() string {
	switch {
	case !r.vendor.SafeToReinstall:
		return cmp.Or(r.vendor.Disruption, "its effects are not documented")
	case r.net.Wish.Reinstall == fleet.Never:
		return "the file said `reinstall: never`"
	}
	return ""
}
