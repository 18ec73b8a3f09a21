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
	// Queue is the task queue of the cluster's account, as it was when the run began.
	Queue string `json:"queue"`
	// Settle is how long after a write health may be stale, and Grace how long
	// an add-on may be unhealthy, or a write unseen, before that is failure.
	Settle   time.Duration `json:"settle"`
	Grace    time.Duration `json:"grace"`
	Features Features      `json:"features,omitzero"`
	Origin   Origin        `json:"origin,omitzero"`
}

// ClusterInput starts a Cluster workflow.
type ClusterInput struct {
	Site      Site          `json:"site"`
	Addons    []AddonChange `json:"addons,omitempty"`
	Pools     []PoolChange  `json:"pools,omitempty"`
	PlannedAt time.Time     `json:"plannedAt"`
	// Expected holds, by add-on, how long its change took on earlier clusters.
	Expected map[string]time.Duration `json:"expected,omitempty"`
	// Ticket comes back with the result, to tell the rollout which start it answers. A repair has none.
	Ticket   string   `json:"ticket,omitempty"`
	Checking Checking `json:"checking,omitzero"`
	// Bound says that an operator confirmed these changes, so no write may go beyond them.
	Bound     bool      `json:"bound,omitempty"`
	Clearance Clearance `json:"clearance,omitzero"`
	// OnFailure is nil unless the file has onFailure: rollback.
	OnFailure *OnFailure `json:"onFailure,omitempty"`
	// ResetRun is the run that a Reset made, and that continued as this one.
	ResetRun string `json:"resetRun,omitempty"`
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
	// Repair says that an operator asked for saved settings to go back in, even by another reinstall.
	Repair bool `json:"repair,omitempty"`
	// OnlyBringBack says that the cluster is held, so the one write allowed is the enable of a disabled add-on.
	OnlyBringBack bool `json:"onlyBringBack,omitempty"`
	// ResetRun is as in ClusterInput.
	ResetRun string `json:"resetRun,omitempty"`
	// Carried is what else a run hands itself when it continues as new.
	Carried Carried `json:"carried,omitzero"`
}

// Carried is what an Addon workflow knows besides Saved.
type Carried struct {
	Record  Record `json:"record,omitzero"`
	Aborted bool   `json:"aborted,omitempty"`
	// Unaccepted says that the cloud was never seen to accept the disable.
	Unaccepted bool `json:"unaccepted,omitempty"`
	// StrayUntil is until when a write with an unknown outcome may still land.
	StrayUntil time.Time `json:"strayUntil,omitzero"`
	// Invited says that the cluster's lock was opened for an install that the add-on needs.
	Invited bool `json:"invited,omitempty"`
	// OldOptions are those that a way back restores.
	OldOptions *string `json:"oldOptions,omitempty"`
}

// PoolInput starts a Pool workflow.
type PoolInput struct {
	Site   Site       `json:"site"`
	Change PoolChange `json:"change"`
	// Bound is as in ClusterInput.
	Bound bool `json:"bound,omitempty"`
}
