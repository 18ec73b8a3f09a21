package model

import (
	"slices"
	"time"

	"github.com/refit/refit/fleet"
)

// Checking is what a Cluster workflow has to read from inside its cluster.
type Checking struct {
	Checks []fleet.Check `json:"checks,omitempty"`
	// Before says that the checks which ask for it have to pass before any write.
	Before bool `json:"before,omitempty"`
	// Owed says that the cluster has been written to, so that it is checked even if nothing changes now.
	Owed bool `json:"owed,omitempty"`
	// Pools is the Written.Pools of an earlier run.
	Pools []fleet.Pool `json:"pools,omitempty"`
}

// Checked is what a Cluster workflow read.
type Checked struct {
	// Baseline says that the checks passed before the writes, and Passed that all did after them.
	Baseline bool `json:"baseline,omitempty"`
	Passed   bool `json:"passed,omitempty"`
	// Readings has each check's last.
	Readings []Reading `json:"readings,omitempty"`
}

// Baseline is one read of the checks that have to pass before a cluster's first write.
type Baseline struct {
	Cluster Cluster       `json:"cluster"`
	Checks  []fleet.Check `json:"checks"`
}

// CheckPoll is the wait for one check after a cluster's changes, which ended at Since.
type CheckPoll struct {
	Cluster Cluster     `json:"cluster"`
	Check   fleet.Check `json:"check"`
	Since   time.Time   `json:"since"`
	// FailIfUnmet is as in Poll.
	FailIfUnmet bool `json:"failIfUnmet,omitempty"`
}

// NodesPoll is the wait for the nodes of the pools whose wishes have verify, and of those that an earlier run wrote to.
type NodesPoll struct {
	Cluster Cluster      `json:"cluster"`
	Pools   []fleet.Pool `json:"pools,omitempty"`
	Written []fleet.Pool `json:"written,omitempty"`
	Poll    Poll         `json:"poll"`
}

// Unverified holds, by cluster key, the clusters that a rollout has written to and
// that have not passed their checks since, those of their soak included.
type Unverified map[string]Written

// Written is what a rollout set out to write to an unverified cluster.
type Written struct {
	Trials []string `json:"trials,omitempty"`
	// Pools names those with verify. Each has what was taken off it, which the pool itself no longer tells.
	Pools []fleet.Pool `json:"pools,omitempty"`
}

// Checked reports whether anything is to be read from inside the cluster.
func (w Wishes) Checked() bool {
	return len(w.Checks) > 0 || slices.ContainsFunc(w.Pools, func(pool fleet.Pool) bool { return pool.Verify != "" })
}

// HasChecks reports whether any target is Checked.
func HasChecks(f fleet.Fleet) bool {
	return slices.ContainsFunc(f.Targets, func(t fleet.Target) bool { return Wishes{Checks: t.Checks, Pools: t.Pools}.Checked() })
}

// Soaked is one read of one cluster in a soak.
type Soaked struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	// Streaks holds the checks that are in doubt or have failed, and Interval is how soon to read those again.
	Streaks  []Streak      `json:"streaks,omitempty"`
	Interval time.Duration `json:"interval,omitempty"`
	// Unhealthy names the add-ons that the cloud calls so. Drifted says that someone has changed what the rollout left.
	Unhealthy []string `json:"unhealthy,omitempty"`
	Drifted   bool     `json:"drifted,omitempty"`
}
