package model

import (
	"slices"
	"time"
)

// ChangeMemo is the memo key of a Change, on an Addon or Pool run that has closed by itself.
const ChangeMemo = "change"

// Change is one Addon or Pool run that wrote, or may have. It holds no setting's value.
type Change struct {
	// Run is the last run of the change's chain.
	Run Execution `json:"run,omitzero"`
	// FirstRunID is equal for the runs that continuing as new, or a Reset, made of one change.
	FirstRunID string `json:"firstRunId,omitempty"`
	// At is when it ended or, while it is open, when it last wrote.
	At      time.Time    `json:"at,omitzero"`
	Cluster Cluster      `json:"cluster"`
	Rollout string       `json:"rollout,omitempty"`
	Origin  Origin       `json:"origin,omitzero"`
	Result  ChangeResult `json:"result"`
	// Planned is the zero value for a pool.
	Planned Planned `json:"planned,omitzero"`
	// Repair says that an operator started it, to bring back what the rollout's run left disabled.
	Repair bool `json:"repair,omitempty"`
	// Scheduled says that a schedule started its rollout.
	Scheduled bool `json:"scheduled,omitempty"`
}

// Planned is what the record keeps of an AddonChange.
type Planned struct {
	Route Route `json:"route"`
	// From is the add-on at the survey, and To the wished version or fleet.Absent.
	From AddonState `json:"from,omitzero"`
	To   string     `json:"to,omitempty"`
	CRDs []CRDWrite `json:"crds,omitempty"`
	// Back says that it puts back what an earlier change found.
	Back bool `json:"back,omitempty"`
}

// Entry is the run's Change, as far as its input tells.
func (in AddonInput) Entry() Change {
	change := in.Change
	crds := slices.Clone(change.CRDs)
	for i := range crds {
		crds[i].Settings = nil
	}
	return Change{
		Cluster: in.Site.Cluster, Rollout: in.Site.Rollout, Origin: in.Site.Origin, Repair: in.Repair,
		Result:  ChangeResult{Subject: change.Wish.Name, Summary: change.Summary()},
		Planned: Planned{Route: change.Route, From: change.Observed.State(), To: change.Wish.Version, CRDs: crds, Back: change.Back != nil},
	}
}

// Entry is the run's Change, as far as its input tells.
func (in PoolInput) Entry() Change {
	return Change{
		Cluster: in.Site.Cluster, Rollout: in.Site.Rollout, Origin: in.Site.Origin,
		Result: ChangeResult{Subject: in.Change.Subject(), Summary: in.Change.Summary()},
	}
}

// State is what the record keeps of a read.
func (a Addon) State() AddonState {
	return AddonState{Version: a.Version, Health: a.Health, HealthUnknown: a.HealthUnknown}
}

// Touches reports whether the change is to that add-on, or takes that CRD chart along.
func (c Change) Touches(addon string) bool {
	return c.Result.Subject == addon || slices.ContainsFunc(c.Planned.CRDs, func(w CRDWrite) bool { return w.Chart == addon })
}

// mostRepairs keeps the record of an add-on that is stuck for weeks small.
const mostRepairs = 20

// Join adds the repair, which came at that time, to the latest of those that a run has had.
func (r Repair) Join(earlier []Repair, at time.Time) []Repair {
	r.At = at
	return append(slices.Clone(earlier[max(0, len(earlier)-mostRepairs+1):]), r)
}
