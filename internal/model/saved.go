package model

import (
	"time"
)

// Saved is all it takes to bring a disabled add-on back. It stays in the
// workflow's memo from before the disable until the add-on is listed again.
type Saved struct {
	Site   Site        `json:"site"`
	Change AddonChange `json:"change"`
	// Version and Options are the add-on's before the disable.
	Version string    `json:"version"`
	Options string    `json:"options,omitempty"`
	Since   time.Time `json:"since"`
	// Gone says that it was seen gone, after which no disable may be sent.
	Gone bool `json:"gone,omitempty"`
	// Stuck says why it cannot be brought back for now.
	Stuck string `json:"stuck,omitempty"`
	// Tried lists the versions that the cloud refused in the last round, and
	// Needs the add-ons that it wants installed first.
	Tried []string `json:"tried,omitempty"`
	Needs []string `json:"needs,omitempty"`
	// Listed says that the add-on was last seen on the cluster, so that this is
	// only kept in case it goes after all. It is then under SpareMemo.
	Listed bool `json:"listed,omitempty"`
	// Chosen is the version that an operator asked for in a repair.
	Chosen string `json:"chosen,omitempty"`
}

// RepairSignal carries a Repair to an open Addon workflow.
const RepairSignal = "repair"

// Repair is an operator's word on a disabled add-on.
type Repair struct {
	Version string `json:"version,omitempty"`
	// GiveUp leaves the add-on as it is, and forgets what was saved.
	GiveUp bool   `json:"release,omitempty"`
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	// At is filled in by the run that takes it.
	At time.Time `json:"at,omitzero"`
}

// The states of a Disabled add-on.
const (
	Reinstalling = "disabled"  // in the middle of a reinstall
	Stuck        = "stuck"     // its run is open, and cannot enable it
	Abandoned    = "abandoned" // its run is closed, and the saved settings never went back in
)

// Disabled is an add-on that Refit disabled and has not seen enabled again.
type Disabled struct {
	State string
	Saved Saved
}

// Report words a stuck add-on for its rollout.
func (s Saved) Report() StuckReport {
	name := s.Change.Wish.Name
	return StuckReport{Cluster: s.Site.Cluster.Key(), Addon: name, Reason: name + " is disabled and stuck: " + s.Stuck}
}

// NamesByCluster names, by cluster key, the add-ons that closed runs left disabled, and then the others.
func NamesByCluster(kept []Disabled) (abandoned, others map[string][]string) {
	abandoned, others = map[string][]string{}, map[string][]string{}
	for _, d := range kept {
		names, key := others, d.Saved.Site.Cluster.Key()
		if d.State == Abandoned && !d.Saved.Listed {
			names = abandoned
		}
		names[key] = append(names[key], d.Saved.Change.Wish.Name)
	}
	return abandoned, others
}

// Choice is a version for a reinstall to enable, with or without the wish's own settings.
type Choice struct {
	Version    string `json:"version"`
	WithWishes bool   `json:"withWishes,omitempty"`
}
