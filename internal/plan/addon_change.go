package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

const defaultTimeout = 30 * time.Minute

func rulesOf(traits model.Traits) model.Rules {
	return model.Rules{
		Updates:     traits.Updates,
		Settings:    traits.Settings,
		Reinstalls:  traits.Reinstalls,
		Operations:  traits.Operations,
		Unversioned: traits.Immutable != "",
	}
}

// Timeout is how long each step has to turn healthy.
func Timeout(c model.AddonChange) time.Duration {
	return cmp.Or(time.Duration(c.Wish.Timeout), defaultTimeout)
}

// Next chooses what to do from where the add-on is now, which may not be where
// it was planned from. It never takes a harsher route than the planned one.
func Next(c model.AddonChange, now model.Addon) model.Step {
	now.Version = respell(now.Version, c.Wish.Version)
	if refusal, moved := movedSince(c, now); moved {
		return refusal
	}
	switch {
	case c.Route == model.Remove:
		return nextToRemove(c, now)
	case !now.Installed() && c.Wish.IfInstalled:
		return model.Step{Action: model.Done, Reason: "it was removed after the plan was made, and is not installed again"}
	case !now.Installed():
		return model.Step{Action: model.DoEnable, Version: c.Wish.Version}
	case now.Health == model.Progressing && (c.Rules.Operations || now.Version != c.Wish.Version):
		return model.Step{Action: model.AwaitIdle}
	case overtaken(c, now) && c.Asked == "":
		return model.Step{Action: model.Refuse, Reason: fmt.Sprintf(
			"someone moved it to %s after the plan was made, and it is not taken back to %s; plan again", now.Version, c.Wish.Version)}
	case now.Version == c.Wish.Version || overtaken(c, now) || c.Asked == fleet.Present:
		return nextAtVersion(c, now)
	case c.Rules.OneWay && now.Health != model.Broken && goesBack(c.Rules, now.Version, c.Wish.Version):
		return model.Step{Action: model.Refuse, Reason: now.Version + " no longer shows as failed, and its vendor supports no downgrade; plan again"}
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
	return goesBack(c.Rules, now.Version, c.Wish.Version) && goesBack(c.Rules, now.Version, c.Observed.Version)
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
	leavesMinor := c.Rules.EveryMinor && minorOf(now.Version).before(minorOf(stop))
	switch {
	case leavesMinor && c.Rules.Operations && now.Health == model.Broken && c.Avoids[now.Version] != "":
		return model.Step{Action: model.Refuse, Reason: "someone's change to " + now.Version + " failed, and it is not sent again: " + c.Avoids[now.Version]}
	case leavesMinor && c.Rules.Operations && now.Health == model.Broken:
		// Its update to this minor version failed, so going on would skip it.
		return model.Step{Action: model.DoUpdate, Version: now.Version}
	case leavesMinor && now.Health != model.Healthy && now.Version != c.Observed.Version:
		return model.Step{Action: model.AwaitNormal, Version: now.Version}
	case c.Route == model.Reinstall && (stop == "" || settingsWait):
		return model.Step{Action: model.DoReinstall, Version: c.Wish.Version}
	case stop != "":
		return model.Step{Action: model.DoUpdate, Version: stop}
	}
	return deadEnd(c, now)
}

// deadEnd fails a change that cannot go on, unless stopping short was foreseen.
func deadEnd(c model.AddonChange, now model.Addon) model.Step {
	if ban := avoidedAhead(c, now.Version); ban != "" {
		return model.Step{Action: model.Done, Reason: fmt.Sprintf("stopped at %s, as no update leads past a ban: %s", now.Version, ban)}
	}
	reason := fmt.Sprintf("stopped at %s, from where no update towards %s is offered", now.Version, c.Wish.Version)
	if c.Optional {
		return model.Step{Action: model.Done, Reason: reason}
	}
	return model.Step{Action: model.Refuse, Reason: reason}
}

// nextStop is the furthest version on the way that one update may reach, if any.
func nextStop(c model.AddonChange, now model.Addon) string {
	target := c.Wish.Version
	way := append(slices.Clone(c.Stops), target)
	for _, stop := range slices.Backward(way) {
		offered := c.Rules.Updates == model.AnyUpdates ||
			c.Rules.Updates == model.ListedUpdates && slices.Contains(now.Upgrades, respell(stop, now.Upgrades...))
		ahead := stop == target || !SameVersion(stop, now.Version) && !goesBack(c.Rules, now.Version, stop)
		if offered && ahead && (!c.Rules.EveryMinor || !skipsMinor(now.Version, stop, way)) {
			return stop
		}
	}
	return ""
}
