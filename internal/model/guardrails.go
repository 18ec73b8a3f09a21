package model

import "time"

// Guardrails is the rules that every rollout of a namespace keeps to.
type Guardrails struct {
	Bans    []Ban    `json:"bans,omitempty"`
	Freezes []Freeze `json:"freezes,omitempty"`
}

// Ban keeps one version of an add-on from being installed.
type Ban struct {
	// Provider is empty for a ban on every cloud.
	Provider string    `json:"provider,omitempty"`
	Addon    string    `json:"addon"`
	Version  string    `json:"version"`
	Reason   string    `json:"reason"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
}

// Freeze keeps the clusters that it covers from starting a change.
type Freeze struct {
	Name   string    `json:"name"`
	Reason string    `json:"reason"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	// From and Until are zero where it has no such bound.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Tags, unless empty, are what a cluster needs to be covered.
	Tags []string `json:"tags,omitempty"`
}
