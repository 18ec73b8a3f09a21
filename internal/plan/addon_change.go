package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/provider"
)

// Route is how an add-on gets to where it is wanted.
type Route string

// The routes.
const (
	Install   Route = "install"
	Update    Route = "update"    // in place, perhaps through other versions
	Reinstall Route = "reinstall" // disable, wait until gone, enable
	Remove    Route = "remove"
	Await     Route = "await"   // it has its version, and has yet to turn healthy
	Restore   Route = "restore" // enable what a terminated run left disabled
)

const defaultTimeout = 30 * time.Minute

// AddonChange is the change to one add-on, with all that Next needs to see it through.
type AddonChange struct {
	// Wish has an exact version, or fleet.Absent.
	Wish  fleet.Addon `json:"wish"`
	Route Route       `json:"route"`
	// Observed is the add-on when it was planned, without its options.
	Observed provider.Addon `json:"observed"`
	// Via lists the versions that an update is expected to pass through, and
	// Stops those that it may.
	Via   []string `json:"via,omitempty"`
	Stops []string `json:"stops,omitempty"`
	// Asked is fleet.Latest or fleet.Present when the planner chose the version.
	Asked string `json:"asked,omitempty"`
	// Optional says that stopping short fails nothing, as under "*".
	Optional bool `json:"optional,omitempty"`
	// After names the cluster's other changes that must finish first.
	After    []string `json:"after,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	FollowUp string   `json:"followUp,omitempty"`
	Rules    Rules    `json:"rules,omitzero"`
}

// Rules is the part of a provider's traits that matters once a change runs.
type Rules struct {
	Updates    provider.UpdateRule   `json:"updates,omitempty"`
	Settings   provider.SettingsRule `json:"settings,omitempty"`
	Reinstalls bool                  `json:"reinstalls,omitempty"`
	Operations bool                  `json:"operations,omitempty"`
	// Unversioned says that a write cannot name a version, so any may come of it.
	Unversioned bool `json:"unversioned,omitempty"`
}

func rulesOf(traits provider.Traits) Rules {
	return Rules{
		Updates:     traits.Updates,
		Settings:    traits.Settings,
		Reinstalls:  traits.Reinstalls,
		Operations:  traits.Operations,
		Unversioned: traits.Immutable != "",
	}
}

// Timeout is how long each step has to turn healthy.
func (c AddonChange) Timeout() time.Duration {
	return cmp.Or(time.Duration(c.Wish.Timeout), defaultTimeout)
}

// Summary says what the change does, without naming the add-on.
func (c AddonChange) Summary() string {
	from, to := c.Observed.Version, c.Wish.Version
	versions := from + " → " + to
	if from == to || from == "" {
		versions = to
	}
	var summary string
	switch c.Route {
	case Install:
		summary = "install " + to
		if c.Wish.Plan != "" {
			summary += ", plan " + c.Wish.Plan
		}
	case Update:
		summary = "update in place " + versions
		if len(c.Via) > 0 {
			summary += " through " + strings.Join(c.Via, ", ")
		}
	case Reinstall:
		summary = "reinstall " + versions
	case Remove:
		summary = strings.TrimSpace("remove " + from)
	case Await:
		summary = fmt.Sprintf("wait for %s to turn healthy (now %s)", to, c.Observed.Condition())
	case Restore:
		summary = "restore " + to
	}
	if c.Route != Remove && len(c.Observed.UnmetSettings) > 0 {
		summary += ", set " + strings.Join(c.Observed.UnmetSettings, ", ")
	}
	return summary
}

// Action is one thing to do to an add-on.
type Action string

// The actions.
const (
	Done        Action = "done"
	Refuse      Action = "refuse"
	AwaitIdle   Action = "awaitIdle" // another change is under way
	AwaitNormal Action = "awaitNormal"
	DoEnable    Action = "enable"
	DoUpdate    Action = "update"
	DoReinstall Action = "reinstall"
	DoDisable   Action = "disable"
)

// Step is an action, with the version it leads to or the reason for it.
type Step struct {
	Action  Action
	Version string
	Reason  string
}

// Next chooses what to do from where the add-on is now, which may not be where
// it was planned from. It never takes a harsher route than the planned one.
func (c AddonChange) Next(now provider.Addon) Step {
	switch {
	case c.Route == Remove:
		return c.nextToRemove(now)
	case !now.Installed() && c.Wish.IfInstalled:
		return Step{Action: Done, Reason: "it was removed after the plan was made, and is left so"}
	case !now.Installed():
		return Step{Action: DoEnable, Version: c.Wish.Version}
	case now.Health == provider.Progressing && (c.Rules.Operations || now.Version != c.Wish.Version):
		return Step{Action: AwaitIdle}
	case c.overtaken(now) && c.Asked == "":
		return Step{Action: Refuse, Reason: fmt.Sprintf(
			"someone moved it to %s after the plan was made, and it is not taken back to %s; plan again", now.Version, c.Wish.Version)}
	case now.Version == c.Wish.Version || c.overtaken(now) || c.Asked == fleet.Present:
		return c.nextAtVersion(now)
	}
	return c.nextVersion(now)
}

func (c AddonChange) nextToRemove(now provider.Addon) Step {
	switch {
	case !now.Installed():
		return Step{Action: Done}
	case c.Rules.Operations && now.Health == provider.Progressing:
		return Step{Action: AwaitIdle}
	}
	return Step{Action: DoDisable}
}

// overtaken reports whether someone else has moved the add-on past its target.
func (c AddonChange) overtaken(now provider.Addon) bool {
	return CompareVersions(now.Version, c.Wish.Version) > 0 && CompareVersions(now.Version, c.Observed.Version) > 0
}

func (c AddonChange) nextAtVersion(now provider.Addon) Step {
	unmet := len(now.UnmetSettings) > 0
	switch {
	case c.Wish.Plan != "" && !strings.EqualFold(now.Plan, c.Wish.Plan) && now.Plan != "":
		return Step{Action: Refuse, Reason: fmt.Sprintf("it is installed with plan %s, not %s", now.Plan, c.Wish.Plan)}
	case unmet && c.Rules.Settings == provider.SettingsOnAnyWrite, now.Health == provider.Failed && c.Rules.Operations:
		return Step{Action: DoUpdate, Version: now.Version}
	case unmet && c.Route == Reinstall && now.Version == c.Wish.Version:
		return Step{Action: DoReinstall, Version: now.Version}
	case unmet:
		return Step{Action: Refuse, Reason: fmt.Sprintf(
			"it is at %s, but these settings differ: %s", now.Version, strings.Join(now.UnmetSettings, ", "))}
	case now.Health != provider.Healthy:
		return Step{Action: AwaitNormal, Version: now.Version}
	case c.overtaken(now) && !c.Rules.Unversioned:
		return Step{Action: Done, Reason: "someone moved it on to " + now.Version + ", where it is left"}
	}
	return Step{Action: Done}
}

func (c AddonChange) nextVersion(now provider.Addon) Step {
	if c.Rules.Unversioned && c.Asked != "" {
		return c.nextAtVersion(now)
	}
	stop := c.nextStop(now)
	settingsWait := len(now.UnmetSettings) > 0 && c.Rules.Settings != provider.SettingsOnAnyWrite
	switch {
	case c.Route == Reinstall && (stop == "" || settingsWait):
		return Step{Action: DoReinstall, Version: c.Wish.Version}
	case stop != "":
		return Step{Action: DoUpdate, Version: stop}
	}
	reason := fmt.Sprintf("stopped at %s, from where no update towards %s is offered", now.Version, c.Wish.Version)
	if c.Optional {
		return Step{Action: Done, Reason: reason}
	}
	return Step{Action: Refuse, Reason: reason}
}

// nextStop is the furthest version on the way that one update reaches, if any.
func (c AddonChange) nextStop(now provider.Addon) string {
	target := c.Wish.Version
	switch c.Rules.Updates {
	case provider.AnyUpdates:
		return target
	case provider.ListedUpdates:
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
