// Package judge checks Refit's promises from the simulator's side: its log and its final state.
package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// Promise names what a violation broke.
type Promise string

// The promises.
const (
	NothingLeftDisabled Promise = "nothing left disabled"
	NoSettingsLost      Promise = "no settings lost"
	NoSecondEnable      Promise = "no second enable"
	NoTwoWriters        Promise = "no two writers"
	NoFalseSuccess      Promise = "no success that was not real"

	GatesFailClosed      Promise = "gates fail closed"
	WithinThePlan        Promise = "within the confirmed plan"
	UnknownUndoesNothing Promise = "unknown undoes nothing"
	AbortStopsHarm       Promise = "an abort stops new harm"
	EveryWriteRecorded   Promise = "every write is accounted for"
)

// Evidence is all that the judge knows. Take Log and Final once every run has closed.
type Evidence struct {
	Log    []simulator.Write
	Final  []simulator.Cluster
	Claims []Claim
	// Reads is needed for rollouts with checks.
	Reads []simulator.Read
	// Rollouts let the judge check gates, aborts and confirmed plans. List every run that wrote to what they wish.
	Rollouts []Rollout
	// History, unless nil, has to account for every write in Log.
	History *History

	// Removals are the add-ons that a run was asked to remove. A Claim of Absent counts as one.
	Removals []Removal
	// ChangedSettings are the keys that a run was asked to change, as in Claim.Settings, whose keys count too.
	ChangedSettings []string
	// Interruptions are when a run was aborted or timed out. A change it left running then holds its
	// cluster no longer, except between a disable and its enable.
	Interruptions []time.Time
}

// Removal is a deliberate removal. Cluster is a name or ID, or empty for every cluster.
type Removal struct{ Cluster, Addon string }

// Claim is one add-on or pool that Refit reported to be as asked.
type Claim struct {
	Cluster string // name or ID
	// The claim must have been true at At or, if Since is set, at some time from Since to At.
	Since, At time.Time
	// Run tells one execution from another. With Since, it lets the judge see two runs in one cluster.
	Run string

	Addon   string
	Version string // empty for any
	Absent  bool
	// Settings are IBM's data keys, or Helm values by their dotted path, as text.
	Settings map[string]string

	Pool string
	// Labels and Taints are the pool's whole custom set, or with Partial some of it. Nil claims nothing.
	Labels  map[string]string
	Taints  []string
	Partial bool
}

// Violation is one broken promise.
type Violation struct {
	Promise Promise
	Cluster string
	Subject string // the add-on or pool
	At      time.Time
	Detail  string // never holds a setting's value
}

func (v Violation) String() string {
	return fmt.Sprintf("%s: %s %s at %s: %s", v.Promise, v.Cluster, v.Subject, v.At.Format("15:04:05.000"), v.Detail)
}

// trial is the evidence about one cluster.
type trial struct {
	*Evidence
	cluster    simulator.Cluster
	log        []simulator.Write
	claims     []Claim
	violations []Violation
}

// Check returns every violation, oldest first.
func Check(evidence Evidence) []Violation {
	trials := make([]*trial, len(evidence.Final))
	byRef := map[string][]*trial{}
	for i, cluster := range evidence.Final {
		trials[i] = &trial{Evidence: &evidence, cluster: cluster}
		for _, ref := range slices.Compact([]string{cluster.ID, cluster.Name}) {
			byRef[ref] = append(byRef[ref], trials[i])
		}
	}
	var violations []Violation
	for _, w := range evidence.Log {
		if found := byRef[w.ClusterID]; len(found) > 0 {
			found[0].log = append(found[0].log, w)
		} else if w.Applied {
			violations = append(violations, Violation{NothingLeftDisabled, w.Cluster, subject(w), w.At, "the final state lacks this cluster"})
		}
	}
	for _, claim := range evidence.Claims {
		if found := byRef[claim.Cluster]; len(found) == 1 {
			found[0].claims = append(found[0].claims, claim)
		} else {
			violations = append(violations, Violation{NoFalseSuccess, claim.Cluster, claim.subject(), claim.At, "no one cluster has this name or ID"})
		}
	}
	for _, t := range trials {
		t.checkAddons()
		t.checkClobbering()
		t.checkPoolsWaited()
		t.checkRunsApart()
		t.checkClaims()
		t.checkHistory()
		violations = append(violations, t.violations...)
	}
	violations = append(violations, checkRollouts(evidence, byRef)...)
	slices.SortStableFunc(violations, func(a, b Violation) int { return a.At.Compare(b.At) })
	return violations
}

func subject(w simulator.Write) string { return cmp.Or(w.Addon, w.Pool) }

func (c Claim) subject() string { return cmp.Or(c.Addon, c.Pool) }

func (t *trial) report(promise Promise, w simulator.Write, format string, args ...any) {
	t.violations = append(t.violations, Violation{promise, t.cluster.Name, subject(w), w.At, fmt.Sprintf(format, args...)})
}

// history is the log of one add-on, or of one pool with its nodes.
func (t *trial) history(addon, pool string) []simulator.Write {
	return slices.DeleteFunc(slices.Clone(t.log), func(w simulator.Write) bool { return w.Addon != addon || w.Pool != pool })
}

func (t *trial) removalAsked(addon string) bool {
	return slices.ContainsFunc(t.claims, func(c Claim) bool { return c.Addon == addon && c.Absent }) ||
		slices.ContainsFunc(t.Removals, func(r Removal) bool {
			return r.Addon == addon && slices.Contains([]string{"", t.cluster.ID, t.cluster.Name}, r.Cluster)
		})
}

func (t *trial) interrupted(from, to time.Time) bool {
	return slices.ContainsFunc(t.Interruptions, func(at time.Time) bool { return !at.Before(from) && !at.After(to) })
}
