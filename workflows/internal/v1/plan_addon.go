package v1

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

const defaultTimeout = 30 * time.Minute

// timeoutOf is how long each step has to turn healthy.
func timeoutOf(c model.AddonChange) time.Duration {
	return cmp.Or(time.Duration(c.Wish.Timeout), defaultTimeout)
}

// nextStep chooses what to do from where the add-on is now, which may not be where
// it was planned from. It never takes a harsher route than the planned one.
func nextStep(c model.AddonChange, now model.Addon) model.Step {
	switch {
	case c.Route == model.Remove:
		return nextToRemove(c, now)
	case !now.Installed() && c.Wish.IfInstalled:
		return model.Step{Action: model.Done, Reason: "it was removed after the plan was made, and is left so"}
	case !now.Installed():
		return model.Step{Action: model.DoEnable, Version: c.Wish.Version}
	case now.Health == model.Progressing && (c.Rules.Operations || now.Version != c.Wish.Version):
		return model.Step{Action: model.AwaitIdle}
	case overtaken(c, now) && c.Asked == "":
		return model.Step{Action: model.Refuse, Reason: fmt.Sprintf(
			"someone moved it to %s after the plan was made, and it is not taken back to %s; plan again", now.Version, c.Wish.Version)}
	case now.Version == c.Wish.Version || overtaken(c, now) || c.Asked == fleet.Present:
		return nextAtVersion(c, now)
	}
	return nextVersion(c, now)
}

func nextToRemove(c model.AddonChange, now model.Addon) model.Step {
	switch {
	case !now.Installed():
		return model.Step{Action: model.Done}
	case c.Rules.Operations && now.Health == model.Progressing:
		return model.Step{Action: model.AwaitIdle}
	}
	return model.Step{Action: model.DoDisable}
}

// overtaken reports whether someone else has moved the add-on past its target.
func overtaken(c model.AddonChange, now model.Addon) bool {
	return compareVersions(now.Version, c.Wish.Version) > 0 && compareVersions(now.Version, c.Observed.Version) > 0
}

func nextAtVersion(c model.AddonChange, now model.Addon) model.Step {
	unmet := len(now.UnmetSettings) > 0
	switch {
	case c.Wish.Plan != "" && !strings.EqualFold(now.Size, c.Wish.Plan) && now.Size != "":
		return model.Step{Action: model.Refuse, Reason: fmt.Sprintf("it is installed with plan %s, not %s", now.Size, c.Wish.Plan)}
	case unmet && c.Rules.Settings == model.SettingsOnAnyWrite, now.Health == model.Broken && c.Rules.Operations:
		return model.Step{Action: model.DoUpdate, Version: now.Version}
	case unmet && c.Route == model.Reinstall && now.Version == c.Wish.Version:
		return model.Step{Action: model.DoReinstall, Version: now.Version}
	case unmet:
		return model.Step{Action: model.Refuse, Reason: fmt.Sprintf(
			"it is at %s, but these settings differ: %s", now.Version, strings.Join(now.UnmetSettings, ", "))}
	case now.Health != model.Healthy:
		return model.Step{Action: model.AwaitNormal, Version: now.Version}
	case overtaken(c, now) && !c.Rules.Unversioned:
		return model.Step{Action: model.Done, Reason: "someone moved it on to " + now.Version + ", where it is left"}
	}
	return model.Step{Action: model.Done}
}

func nextVersion(c model.AddonChange, now model.Addon) model.Step {
	if c.Rules.Unversioned && c.Asked != "" {
		return nextAtVersion(c, now)
	}
	stop := nextStop(c, now)
	settingsWait := len(now.UnmetSettings) > 0 && c.Rules.Settings != model.SettingsOnAnyWrite
	switch {
	case c.Route == model.Reinstall && (stop == "" || settingsWait):
		return model.Step{Action: model.DoReinstall, Version: c.Wish.Version}
	case stop != "":
		return model.Step{Action: model.DoUpdate, Version: stop}
	}
	reason := fmt.Sprintf("stopped at %s, from where no update towards %s is offered", now.Version, c.Wish.Version)
	if c.Optional {
		return model.Step{Action: model.Done, Reason: reason}
	}
	return model.Step{Action: model.Refuse, Reason: reason}
}

// nextStop is the furthest version on the way that one update reaches, if any.
func nextStop(c model.AddonChange, now model.Addon) string {
	target := c.Wish.Version
	switch c.Rules.Updates {
	case model.AnyUpdates:
		return target
	case model.ListedUpdates:
		if slices.Contains(now.Upgrades, target) {
			return target
		}
		for _, stop := range slices.Backward(c.Stops) {
			if slices.Contains(now.Upgrades, stop) && between(now.Version, stop, target) {
				return stop
			}
		}
	}
	return ""
}

// compareVersions orders versions numerically by part, so 1.9 precedes 1.10.
// Text that is no version at all precedes every version.
func compareVersions(a, b string) int {
	left, leftErr := semver.NewVersion(a)
	right, rightErr := semver.NewVersion(b)
	switch {
	case leftErr != nil && rightErr != nil:
		return strings.Compare(a, b)
	case leftErr != nil:
		return -1
	case rightErr != nil:
		return 1
	}
	return cmp.Or(left.Compare(right), strings.Compare(a, b))
}

func between(low, version, high string) bool {
	return compareVersions(low, version) < 0 && compareVersions(version, high) < 0
}

// raise returns ceilings, which holds one offer for each add-on, lifted to the newest in catalog.
func raise(ceilings, catalog model.Catalog) model.Catalog {
	for _, offer := range catalog {
		at := slices.IndexFunc(ceilings, func(c model.Offer) bool { return c.Name == offer.Name })
		if at < 0 {
			ceilings = append(ceilings, model.Offer{Name: offer.Name, Version: offer.Version})
		} else if compareVersions(offer.Version, ceilings[at].Version) > 0 {
			ceilings[at].Version = offer.Version
		}
	}
	return ceilings
}

// The bounds on the time between two reads of a changing add-on.
const (
	shortestGap = 2 * time.Second
	longestGap  = 30 * time.Second
	// However long the canary took, a failure or a quicker cluster is seen within this.
	longestSilence = time.Minute
)

// pollDelay is how long to wait before reading a change that has run for
// elapsed, when such changes have taken expected, or zero if nobody knows yet.
func pollDelay(elapsed, expected time.Duration) time.Duration {
	if expected == 0 {
		return min(max(elapsed/12, shortestGap), longestGap)
	}
	halfway, due := expected/2, expected*95/100
	switch {
	case elapsed+shortestGap < halfway && halfway > 20*time.Second:
		return min(halfway-elapsed, longestSilence)
	case elapsed+shortestGap < due:
		return min(due-elapsed, longestSilence)
	}
	// Most finish close to expected. The later one is, the less expected says about it.
	closely := max(shortestGap, min(expected/5, 5*time.Second), expected*9/100)
	return min(max(closely, (elapsed-expected)*4/5), longestGap)
}
