package model

import (
	"fmt"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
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

// AddonChange is the change to one add-on, with all that Next needs to see it through.
type AddonChange struct {
	// Wish has an exact version, or fleet.Absent.
	Wish  fleet.Addon `json:"wish"`
	Route Route       `json:"route"`
	// Observed is the add-on when it was planned, without its options.
	Observed Addon `json:"observed"`
	// Spelling is the catalog's text for the observed version, if that differs.
	Spelling string `json:"spelling,omitempty"`
	// Via lists the versions that an update is expected to pass through, and
	// Stops those that it may.
	Via   []string `json:"via,omitempty"`
	Stops []string `json:"stops,omitempty"`
	// Avoids describes, by version, the bans that it was planned around. It stops short rather than install one.
	Avoids map[string]string `json:"avoids,omitempty"`
	// Asked is fleet.Latest or fleet.Present when the planner chose the version. A range counts as the former.
	Asked string `json:"asked,omitempty"`
	// Optional says that stopping short fails nothing, as under "*".
	Optional bool `json:"optional,omitempty"`
	// After names the cluster's other changes that must finish first.
	After    []string `json:"after,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	FollowUp string   `json:"followUp,omitempty"`
	Rules    Rules    `json:"rules,omitzero"`
	// CRDs are all the CRD charts that its writes may touch. Nil, unlike empty,
	// says that none were planned, and leaves it to the chart's annotations.
	CRDs []CRDWrite `json:"crds,omitzero"`
	// Back is set if it puts an earlier change back. WayBack says whether it can itself be put back, in a plan that is shown.
	Back    *Back     `json:"back,omitempty"`
	WayBack *Prospect `json:"wayBack,omitempty"`
	// Trial is equal for changes that one canary can vouch for.
	Trial string `json:"trial,omitempty"`
	// SettingsKey is the key of the wish's settings in a SettingsTable.
	SettingsKey string `json:"settingsKey,omitempty"`
}

// Rules is the part of a provider's traits that matters once a change runs.
type Rules struct {
	Updates    UpdateRule   `json:"updates,omitempty"`
	Settings   SettingsRule `json:"settings,omitempty"`
	Reinstalls bool         `json:"reinstalls,omitempty"`
	Operations bool         `json:"operations,omitempty"`
	// Unversioned says that a write cannot name a version, so any may come of it.
	Unversioned bool `json:"unversioned,omitempty"`
	// EveryMinor says that no update may skip a minor version.
	EveryMinor bool `json:"everyMinor,omitempty"`
	// OneWay says that a version which works is never left for an older one.
	OneWay bool `json:"oneWay,omitempty"`
}

// CatalogSpelling is the text by which a version that was read from the cluster is enabled again.
func (c AddonChange) CatalogSpelling(version string) string {
	if version == c.Observed.Version && c.Spelling != "" {
		return c.Spelling
	}
	return version
}

// Summary says what the change does, without naming the add-on.
func (c AddonChange) Summary() string {
	from, to := c.CatalogSpelling(c.Observed.Version), c.Wish.Version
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
	for _, write := range c.CRDs {
		summary += ", with " + write.Chart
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
	Action  Action `json:"action"`
	Version string `json:"version,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Verdict is what one read says about a change.
type Verdict string

// The verdicts.
const (
	Underway Verdict = "underway"
	Reached  Verdict = "reached"
	Doubtful Verdict = "doubtful" // wrong, unless it mends within the grace period
	Lost     Verdict = "lost"
)

// Watch is what a write to an add-on should lead to.
type Watch struct {
	// Version is empty when any will do.
	Version string `json:"version,omitempty"`
	// Settings says that the write carried the wish's settings.
	Settings bool `json:"settings,omitempty"`
	// Before is the add-on as read before the write, without its options.
	Before Addon `json:"before"`
}

// Pace is the planner's word on how long a change may take.
type Pace struct {
	// Timeout is how long each step has to finish.
	Timeout time.Duration `json:"timeout"`
	// Quiet is the time from a write to the first read.
	Quiet time.Duration `json:"quiet,omitempty"`
}
