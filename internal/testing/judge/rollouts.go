package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// Rollout is what a run was asked to do, and what its operator did to it.
type Rollout struct {
	Name string
	// Wishes are the claims that its success would make, without their times.
	Wishes []Claim
	// Its writes arrive between From and Until. A zero Until has no end.
	From, Until time.Time
	// Lag is the longest that a write may arrive after the run decided on it.
	Lag time.Duration

	Waves  []Wave
	Checks []ClusterCheck
	// Freezes are the shared ones that it has no emergency for.
	Freezes []Freeze
	// PutsBack says that its file has onFailure: rollback.
	PutsBack bool
	// Passed is when it reported each cluster as a success, by name.
	Passed map[string]time.Time
	// Skips is when the operator set out to skip each cluster or wave, by name.
	Skips map[string]time.Time
	// GaveUp names the clusters that it reported as failed or blocked. They vouch for nothing, and may be replaced.
	GaveUp []string
	// Aborted is when it had accepted an abort.
	Aborted time.Time
	// Shown is the state from which the confirmed plan was made, if one was confirmed.
	Shown []simulator.Cluster
}

// Wave is a wave as the fleet file has it. The judge works out for itself which clusters it took.
type Wave struct {
	Name string
	// Clusters are the names that it selects. Nil selects all.
	Clusters []string
	Count    int
	Soak     time.Duration
	Approval bool
	// Approved is when the operator set out to approve it.
	Approved time.Time
}

// run is a rollout with the clusters that it may have written to.
type run struct {
	Rollout
	members []*member
	// suspects counts the runs that may have sent each write. It is shared by all of them.
	suspects   map[writeID]int
	objections map[writeID]Violation
}

// member is one cluster's part in a run.
type member struct {
	*trial
	wishes []Claim
	writes []simulator.Write // the requests that the run may have sent
}

type writeID struct {
	request int
	subject string
}

func idOf(w simulator.Write) writeID { return writeID{w.Request, subject(w)} }

// checkRollouts blames a write only if each run that may have sent it should not have.
func checkRollouts(evidence Evidence, byRef map[string][]*trial) (violations []Violation) {
	suspects := map[writeID]int{}
	var runs []*run
	for _, rollout := range evidence.Rollouts {
		r := &run{Rollout: rollout, suspects: suspects, objections: map[writeID]Violation{}}
		violations = append(violations, r.enrol(byRef)...)
		runs = append(runs, r)
	}
	objections := map[writeID][]Violation{}
	for _, r := range runs {
		r.checkAbort()
		r.checkFreezes()
		r.checkWaves()
		r.checkBaselines()
		r.checkStuck()
		r.checkNothingUndone()
		r.checkConfirmedPools()
		violations = append(violations, r.falsePasses()...)
		for id, violation := range r.objections {
			objections[id] = append(objections[id], violation)
		}
	}
	// A write that is sent again and again is reported once.
	reported := map[Violation]bool{}
	for _, w := range evidence.Log {
		against := objections[idOf(w)]
		if len(against) == 0 || len(against) < suspects[idOf(w)] {
			continue
		}
		if kind := (Violation{Promise: against[0].Promise, Cluster: w.ClusterID, Subject: subject(w)}); !reported[kind] {
			reported[kind] = true
			violations = append(violations, against[0])
		}
	}
	return violations
}

// enrol finds the run's clusters and writes, and returns the wishes that name no cluster.
func (r *run) enrol(byRef map[string][]*trial) (strays []Violation) {
	for _, wish := range r.Wishes {
		found := byRef[wish.Cluster]
		if len(found) != 1 {
			strays = append(strays, Violation{GatesFailClosed, wish.Cluster, wish.subject(), r.From, "no one cluster has this name or ID"})
			continue
		}
		at := slices.IndexFunc(r.members, func(m *member) bool { return m.trial == found[0] })
		if at < 0 {
			at, r.members = len(r.members), append(r.members, &member{trial: found[0]})
		}
		r.members[at].wishes = append(r.members[at].wishes, wish)
	}
	for _, m := range r.members {
		for _, w := range m.log {
			if w.Requested() && r.spans(w.At) && m.concerns(w) {
				m.writes = append(m.writes, w)
				r.suspects[idOf(w)]++
			}
		}
	}
	return strays
}

func (r Rollout) spans(at time.Time) bool {
	return !at.Before(r.From) && (r.Until.IsZero() || !at.After(r.Until))
}

func (r *run) skipped(name string, by time.Time) bool { return happened(r.Skips[name], by) }

func happened(at, by time.Time) bool { return !at.IsZero() && !at.After(by) }

func (r *run) object(promise Promise, w simulator.Write, format string, args ...any) {
	if _, already := r.objections[idOf(w)]; !already {
		r.objections[idOf(w)] = Violation{promise, w.Cluster, subject(w), w.At, "rollout " + r.Name + " " + fmt.Sprintf(format, args...)}
	}
}

func (m *member) concerns(w simulator.Write) bool {
	return slices.ContainsFunc(m.wishes, func(c Claim) bool { return c.Pool == w.Pool && (c.Addon == w.Addon || w.Companion) })
}

func (m *member) wishFor(w simulator.Write) Claim {
	if at := slices.IndexFunc(m.wishes, func(c Claim) bool { return c.Addon == w.Addon && c.Pool == w.Pool }); at >= 0 {
		return m.wishes[at]
	}
	return Claim{}
}

// unmetAt lists the wishes that were not true at that time.
func (m *member) unmetAt(at time.Time) []Claim {
	return slices.DeleteFunc(slices.Clone(m.wishes), func(c Claim) bool {
		c.At = at
		return m.doubt(c) == ""
	})
}

func (m *member) asWished(at time.Time) bool { return len(m.unmetAt(at)) == 0 }
