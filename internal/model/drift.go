package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/text"
)

// The workflow that a schedule with mode: check fires. Its input is a RolloutInput, and its result and memo a Drift.
const (
	DriftWorkflow = "DriftCheck"
	DriftMemo     = "drift"
)

// The events of a drift check, as Message.Event has them.
const (
	EventDrift        = "drift"
	EventChecksFailed = "checksFailed" // with no drift
)

// DriftBatch is some of one account's clusters, to plan and to read the checks of.
type DriftBatch struct {
	Catalog  Catalog        `json:"catalog,omitempty"`
	Wishes   map[int]Wishes `json:"wishes"`
	Settings SettingsTable  `json:"settings,omitempty"`
	Clusters []Selected     `json:"clusters"`
	// Abandoned and Spare are as in Discovered.
	Abandoned map[string][]string `json:"abandoned,omitempty"`
	Spare     map[string][]string `json:"spare,omitempty"`
}

// DriftState is one thing that can be the matter with a cluster.
type DriftState string

// The states. A cluster can be in several, or in none.
const (
	DriftChanges    DriftState = "drifted"
	DriftRefused    DriftState = "refused" // it differs from the file in a way that a rollout would refuse
	DriftFailing    DriftState = "failing" // a check fails
	DriftUnreadable DriftState = "unreadable"
	DriftUnchecked  DriftState = "unchecked" // a check is unknown, and none fails
)

// DriftStates lists them in the order in which they are shown.
var DriftStates = []DriftState{DriftChanges, DriftRefused, DriftFailing, DriftUnreadable, DriftUnchecked}

// DriftVerdict is what a whole check came to.
type DriftVerdict string

// The verdicts, of which the first that is true is given.
const (
	VerdictDrift   DriftVerdict = "drift"
	VerdictFailing DriftVerdict = "failing"
	VerdictUnknown DriftVerdict = "unknown"
	VerdictClean   DriftVerdict = "clean"
)

// Drift is what a check found. Its findings are a sample, so that it stays small enough for a memo; the counts are whole.
type Drift struct {
	CheckedAt time.Time          `json:"checkedAt,omitzero"`
	Total     int                `json:"total"`
	Counts    map[DriftState]int `json:"counts,omitempty"`
	Findings  []DriftFinding     `json:"findings,omitempty"`
	// Outages says what could not be read at all: an account, or the whole fleet.
	Outages []string `json:"outages,omitempty"`
}

// DriftFinding is one cluster in one state.
type DriftFinding struct {
	Cluster PlannedCluster `json:"cluster"`
	State   DriftState     `json:"state"`
	Reason  string         `json:"reason"`
}

func (f DriftFinding) String() string {
	return fmt.Sprintf("%s: %s: %s", f.Cluster.Name, f.State, f.Reason)
}

// Note counts a cluster in a state.
func (d *Drift) Note(c Cluster, state DriftState, reason string) {
	const longestReason = 300
	d.Add(Drift{Counts: map[DriftState]int{state: 1}, Findings: []DriftFinding{{Identify(c), state, text.Clip(reason, longestReason)}}})
}

// Add takes in what was found in other clusters.
func (d *Drift) Add(more Drift) {
	const sampled = 5 // of each state
	if d.Counts == nil {
		d.Counts = map[DriftState]int{}
	}
	d.Total += more.Total
	all := slices.Concat(d.Findings, more.Findings)
	d.Findings = nil
	for _, state := range DriftStates {
		d.Counts[state] += more.Counts[state]
		sample := slices.DeleteFunc(slices.Clone(all), func(f DriftFinding) bool { return f.State != state })
		slices.SortStableFunc(sample, func(a, b DriftFinding) int { return strings.Compare(a.Cluster.Name, b.Cluster.Name) })
		d.Findings = append(d.Findings, sample[:min(len(sample), sampled)]...)
	}
}

// Complete reports whether everything could be read.
func (d Drift) Complete() bool {
	return d.Counts[DriftUnreadable]+d.Counts[DriftUnchecked]+len(d.Outages) == 0
}

// Verdict is clean only if everything could be read.
func (d Drift) Verdict() DriftVerdict {
	switch {
	case d.Counts[DriftChanges]+d.Counts[DriftRefused] > 0:
		return VerdictDrift
	case d.Counts[DriftFailing] > 0:
		return VerdictFailing
	case !d.Complete():
		return VerdictUnknown
	}
	return VerdictClean
}

// Summary says it in one clause.
func (d Drift) Summary() string {
	if d.Verdict() == VerdictClean {
		return "no drift in " + text.Count(d.Total, "cluster")
	}
	words := map[DriftState]string{
		DriftChanges: "drifted", DriftRefused: "with refusals", DriftFailing: "with failing checks",
		DriftUnreadable: "unreadable", DriftUnchecked: "with unknown checks",
	}
	var parts []string
	for _, state := range DriftStates {
		if d.Counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", d.Counts[state], words[state]))
		}
	}
	switch {
	case len(parts) == 0:
		return "drift is unknown, as not everything could be read"
	case len(d.Outages) > 0:
		parts = append(parts, "and some could not be listed")
	}
	return fmt.Sprintf("of %s, %s", text.Count(d.Total, "cluster"), strings.Join(parts, ", "))
}
