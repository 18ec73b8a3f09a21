package model

import "time"

// Features is what the installation offers, as the worker that listed the clusters found it.
type Features struct {
	// Indexed says that the search attributes are registered. Using one that is not would stall a run.
	Indexed bool `json:"indexed,omitempty"`
	// Notifies says that there is a webhook.
	Notifies bool `json:"notifies,omitempty"`
}

// Site is the cluster that a change is for, and how to reach it.
type Site struct {
	Cluster Cluster `json:"cluster"`
	Rollout string  `json:"rollout,omitempty"`
	// Queue is the EndpointQueue of the cluster's account.
	Queue string `json:"queue"`
	// Settle is how long after a write health may be stale, and Grace how long
	// an add-on may be unhealthy, or a write unseen, before that is failure.
	Settle   time.Duration `json:"settle"`
	Grace    time.Duration `json:"grace"`
	Features Features      `json:"features,omitzero"`
}

// ClusterInput starts a Cluster workflow.
type ClusterInput struct {
	Site      Site          `json:"site"`
	Addons    []AddonChange `json:"addons,omitempty"`
	Pools     []PoolChange  `json:"pools,omitempty"`
	PlannedAt time.Time     `json:"plannedAt"`
	// Expected holds, by add-on, how long its change took on earlier clusters.
	Expected map[string]time.Duration `json:"expected,omitempty"`
	// Ticket comes back with the result, to tell the rollout which start it answers.
	Ticket string `json:"ticket,omitempty"`
}

// AddonInput starts an Addon workflow.
type AddonInput struct {
	Site      Site          `json:"site"`
	Change    AddonChange   `json:"change"`
	PlannedAt time.Time     `json:"plannedAt"`
	Expected  time.Duration `json:"expected,omitempty"`
	// Saved is what an earlier run saved before it disabled the add-on.
	Saved *Saved `json:"saved,omitempty"`
	// Continued says that the earlier run was this one, before it continued as new.
	Continued bool `json:"continued,omitempty"`
	// GiveUp gives up on what was saved, and changes nothing.
	GiveUp bool `json:"release,omitempty"`
}

// PoolInput starts a Pool workflow.
type PoolInput struct {
	Site   Site       `json:"site"`
	Change PoolChange `json:"change"`
}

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
	// Chosen is the version that an operator asked for in a repair.
	Chosen string `json:"chosen,omitempty"`
}

// RepairSignal carries a Repair to an open Addon workflow.
const RepairSignal = "repair"

// Repair is an operator's word on a disabled add-on.
type Repair struct {
	Version string `json:"version,omitempty"`
	GiveUp  bool   `json:"release,omitempty"`
	By      string `json:"by"`
}

// ChangeResult is the result of an Addon or Pool workflow or, unless its state
// is Changed or Unchanged, its error's details.
type ChangeResult struct {
	// Subject is the add-on's name, or "pool" and the pool's.
	Subject string `json:"subject"`
	Summary string `json:"summary,omitempty"`
	State   State  `json:"state"`
	Reason  string `json:"reason,omitempty"`
	// Version is the add-on's when it was last read.
	Version  string `json:"version,omitempty"`
	FollowUp string `json:"followUp,omitempty"`
	// Needs names the add-ons that the cloud wants changed first.
	Needs []string `json:"needs,omitempty"`
	// Seconds is about how long the last write took to turn healthy.
	Seconds int `json:"seconds,omitempty"`
}

// ClusterResult is to a Cluster workflow what ChangeResult is to its children.
type ClusterResult struct {
	Ticket  string         `json:"ticket,omitempty"`
	State   State          `json:"state"`
	Reason  string         `json:"reason,omitempty"`
	Changes []ChangeResult `json:"changes,omitempty"`
}

// The states of a Disabled add-on.
const (
	Reinstalling = "disabled"  // in the middle of a reinstall
	Stuck        = "stuck"     // its run is open, and cannot enable it
	Abandoned    = "abandoned" // its run is closed
)

// Disabled is an add-on that Refit disabled and has not seen enabled again.
type Disabled struct {
	State string
	Saved Saved
}

// The signals by which a rollout hears from its descendants.
const (
	// FinishedSignal carries a ClusterResult. A rollout has no other way to hear
	// from a child that it started before it continued as new.
	FinishedSignal = "clusterFinished"
	// StuckSignal carries a StuckReport.
	StuckSignal = "addonStuck"
)

// StuckReport tells a rollout that an add-on cannot be brought back.
type StuckReport struct {
	// Cluster is a Cluster.Key.
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
}
