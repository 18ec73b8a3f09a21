package model

import "time"

// Why the shared rules hold a cluster.
const (
	CodeFrozen       Code = "frozen"
	CodeBanned       Code = "banned"
	CodeRulesUnknown Code = "rulesUnknown" // the bans and freezes cannot be read
	CodeTagsUnknown  Code = "tagsUnknown"  // a freeze has tags, and the cluster's are not known
)

// The webhook's events that come of the shared rules.
const (
	EventFrozen    = "frozen"  // a rollout waits for a freeze
	EventSkipped   = "skipped" // a firing found all its clusters frozen
	EventEmergency = "emergency"
)

// Emergency is the update that gives an open rollout an emergency. Runs of the first two releases reject it.
const Emergency = "emergency"

// GuardrailsRead is the guardrails at one moment, or why they are unknown.
type GuardrailsRead struct {
	Guardrails
	// Version differs between reads that found different rules.
	Version string `json:"version"`
	Unknown string `json:"unknown,omitempty"`
}

// Clearance is what a Cluster workflow's rollout has found out about the freezes and windows.
type Clearance struct {
	// Watched says that the rollout reads tags, and waits for freezes. Those of the first two releases do not.
	Watched bool `json:"watched,omitempty"`
	// Passes holds the keys of the freezes that do not cover the cluster, or that an emergency passes.
	Passes []string `json:"passes,omitempty"`
	// WindowEnds is when the file's windows or freezes next shut the cluster out, if they ever do.
	WindowEnds time.Time `json:"windowEnds,omitzero"`
}

// Admission is all that a Cluster workflow learns from Temporal before its first write.
type Admission struct {
	// Unknown says why the rest could not be read, if so.
	Unknown string `json:"unknown,omitempty"`
	// Freezes are in force, and not among those that it passes.
	Freezes []Freeze `json:"freezes,omitempty"`
	Banned  []Remark `json:"banned,omitempty"`
	// Saved has an entry, often nil, for each add-on that was looked up.
	Saved map[string]*Saved `json:"saved,omitempty"`
}

// FreezeQuery asks which of an account's clusters the freezes cover.
type FreezeQuery struct {
	Provider string   `json:"provider"`
	Account  string   `json:"account"`
	Freezes  []Freeze `json:"freezes"`
	// Only, unless empty, is the key of the one cluster to answer for. A recent listing then does.
	Only string `json:"only,omitempty"`
}

// Covered answers a FreezeQuery.
type Covered struct {
	// Freezes holds, for each listed cluster's key, the keys of the freezes that cover it.
	Freezes map[string][]string `json:"freezes,omitempty"`
	// Problem says why no tags were read, if so.
	Problem string `json:"problem,omitempty"`
}

// Frozen holds the freezes that together cover all of a fleet's clusters, or none.
type Frozen struct {
	Freezes  []Freeze `json:"freezes,omitempty"`
	Features Features `json:"features,omitzero"`
}
