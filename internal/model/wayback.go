package model

import (
	"time"

	"github.com/refit/refit/fleet"
)

// WayBack asks for the plan that puts one cluster's recorded changes back.
type WayBack struct {
	Cluster Cluster `json:"cluster"`
	// Changes are oldest first, and may come from several runs.
	Changes []Change   `json:"changes"`
	Allow   Allowances `json:"allow,omitzero"`
	// Reinstalls names the add-ons that may be reinstalled even if Allow does not say so.
	Reinstalls []string `json:"reinstalls,omitempty"`
	Bans       []Ban    `json:"bans,omitempty"`
	// Automatic says that no person decided on it, so nothing is undone whose health is unknown.
	Automatic bool `json:"automatic,omitempty"`
	// ReadBy is when an activity gives up on reads that fail.
	ReadBy time.Time `json:"readBy,omitzero"`
}

// Back marks a change that puts an add-on back. If the old settings differ
// from today's it says where they are, and never what they are.
type Back struct {
	// Run is the Addon run whose history has the old options.
	Run Execution `json:"run,omitzero"`
	// Revision is the Addon.Revision that has the old settings.
	Revision int `json:"revision,omitempty"`
}

// RestoresSettings reports whether there are old settings to put back. A nil Back has none.
func (b *Back) RestoresSettings() bool { return b != nil && *b != Back{} }

// Prospect is what a plan says about putting one of its changes back later.
type Prospect struct {
	Possible bool `json:"possible"`
	// Needs is what the rollback would have to be allowed.
	Needs Allowances `json:"needs,omitzero"`
	// Text says how, or why not.
	Text string `json:"text"`
}

// AddonComparison is a read that compares an add-on's settings with those that it had.
type AddonComparison struct {
	AddonRef
	// Earlier has the old version, and its Options or Revision.
	Earlier Addon `json:"earlier"`
}

// AddonRevert is an update that replaces all settings with those of an earlier revision.
type AddonRevert struct {
	AddonWrite
	Revision int `json:"revision"`
}

// Trace is what the history of one Addon or Pool run tells. It is zero if that
// history is gone. It holds settings' values, so it is never stored or shown.
type Trace struct {
	// Addon or Pool is the change as it was planned.
	Addon AddonChange
	Pool  PoolChange
	// Found is the add-on before the first write. FoundInFull says that it was read with its settings.
	Found       Addon
	FoundInFull bool
	// From and To are the versions on either side of the last write that may have landed, as VersionOrAbsent gives them.
	From, To string
	// Arrived says that To was seen. Left is then the last read, with its settings, if one was kept.
	Arrived bool
	Left    *Addon
}

// VersionOrAbsent is the add-on's version, or fleet.Absent.
func (a Addon) VersionOrAbsent() string {
	if !a.Installed() {
		return fleet.Absent
	}
	return a.Version
}
