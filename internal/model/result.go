package model

import "time"

// ChangeResult is the result of an Addon or Pool workflow or, unless its state
// is Changed or Unchanged, its error's details.
type ChangeResult struct {
	// Subject is the add-on's name, or "pool" and the pool's.
	Subject string `json:"subject"`
	Summary string `json:"summary,omitempty"`
	State   State  `json:"state"`
	// Code says why it ended so, unless all went as planned. Reason says the same to a person.
	Code   Code   `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Version is the add-on's when it was last read.
	Version  string `json:"version,omitempty"`
	FollowUp string `json:"followUp,omitempty"`
	// Needs names the add-ons that the cloud wants changed first.
	Needs []string `json:"needs,omitempty"`
	// Seconds is about how long the last write took to turn healthy.
	Seconds int    `json:"seconds,omitempty"`
	Record  Record `json:"record,omitzero"`
	// Run is the change's workflow. Its cluster's fills it in, where it may have to be put back.
	Run Execution `json:"run,omitzero"`
}

// Record is what one change found and left, and when. It holds no setting's value.
type Record struct {
	BeganAt time.Time `json:"beganAt,omitzero"`
	EndedAt time.Time `json:"endedAt,omitzero"`
	// Wrote says that a write has, or may have, taken effect.
	Wrote bool `json:"wrote,omitempty"`
	// Found is the add-on before the first write, and Left after the last. Left
	// is empty if no read followed that write.
	Found AddonState `json:"found,omitzero"`
	Left  AddonState `json:"left,omitzero"`
	// Settings names the settings that differed from the wish.
	Settings []string `json:"settings,omitempty"`
	// Edits is each label and taint of a pool, before and after.
	Edits []Edit `json:"edits,omitempty"`
	// Repairs is what operators told the run while its add-on was disabled.
	Repairs []Repair `json:"repairs,omitempty"`
}

// AddonState is an add-on at one moment.
type AddonState struct {
	Version string `json:"version,omitempty"`
	Health  Health `json:"health"`
	// HealthUnknown is as in Addon.
	HealthUnknown bool `json:"healthUnknown,omitempty"`
}

// Code is a reason for programs: nothing may match a sentence.
type Code string

// Why a change ended as it did.
const (
	CodeLeftAlone   Code = "leftAlone"   // the planner saw cause to stop short, and that fails nothing
	CodeRefused     Code = "refused"     // ruled out by what was read
	CodeRejected    Code = "rejected"    // the cloud said no
	CodeUnreadable  Code = "unreadable"  // nothing is known of the add-on or pool
	CodeLostReply   Code = "lostReply"   // nothing is known of a write
	CodeTimedOut    Code = "timedOut"    // still under way at its deadline
	CodeUnhealthy   Code = "unhealthy"   // seen to have gone wrong
	CodeNoEffect    Code = "noEffect"    // a step was taken, and it is still not as asked
	CodeContested   Code = "contested"   // someone else keeps changing it
	CodeStillListed Code = "stillListed" // a disable with an unknown outcome never showed
	CodeFellBack    Code = "fellBack"    // another version is back with the saved settings, and healthy
	CodeOptionsLost Code = "optionsLost" // it is enabled without its saved settings
	CodeGivenUp     Code = "givenUp"     // an operator gave up the saved settings
	CodeHeld        Code = "held"        // it is not disabled, and its cluster may start nothing else
	CodeAborted     Code = "aborted"
	CodeLocked      Code = "locked"
	CodeReset       Code = "reset"      // its workflow was reset in Temporal
	CodeTerminated  Code = "terminated" // its workflow ended with no result
)

// ClusterResult is to a Cluster workflow what ChangeResult is to its children.
type ClusterResult struct {
	Ticket string `json:"ticket,omitempty"`
	State  State  `json:"state"`
	// Code is set where the workflow was terminated or reset, so that Changes may lack a write.
	Code    Code           `json:"code,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	Changes []ChangeResult `json:"changes,omitempty"`
	Checked Checked        `json:"checked,omitzero"`
	PutBack PutBack        `json:"putBack,omitzero"`
	// Held says how the shared rules kept its changes from starting, if they did.
	Held Code `json:"held,omitempty"`
}

// The signals by which a rollout hears from its descendants.
const (
	// FinishedSignal carries a ClusterResult. A rollout has no other way to hear
	// from a child that it started before it continued as new.
	FinishedSignal = "clusterFinished"
	// StuckSignal carries a StuckReport.
	StuckSignal = "addonStuck"
	// BackSignal carries a StuckReport too, once that add-on is no longer stuck.
	BackSignal = "addonBack"
)

// StuckReport tells a rollout that an add-on cannot be brought back.
type StuckReport struct {
	// Cluster is a Cluster.Key.
	Cluster string `json:"cluster"`
	Addon   string `json:"addon,omitempty"`
	Reason  string `json:"reason"`
}
