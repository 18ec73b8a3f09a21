package model

import (
	"time"

	"github.com/refit/refit/fleet"
)

// Temporal gives up on an attempt that has been silent for AttemptTimeout, so a dead
// worker costs little. An attempt that sends no heartbeats ends its requests within IOTimeout.
const (
	IOTimeout      = 10 * time.Second
	AttemptTimeout = 15 * time.Second
)

// The types of an activity's error, besides the provider's kind of failure for a write.
const (
	Waiting     = "Waiting"     // no failure: the activity reads again
	Unreadable  = "Unreadable"  // reads kept failing
	Refused     = "Refused"     // what was read, or the read itself, rules the change out
	LostReply   = "LostReply"   // a write may have taken effect
	PartWritten = "PartWritten" // a pool's write got part of the way; the details hold its result
	Unmet       = "Unmet"       // a wait ended without what it waited for; the details hold its result
)

// AddonRef addresses an add-on.
type AddonRef struct {
	Cluster Cluster     `json:"cluster"`
	Wish    fleet.Addon `json:"wish"`
	// ReadBy is when to give up on reads that fail.
	ReadBy time.Time `json:"readBy"`
	// GiveUpAt, when set, also ends the wait for a rate limit. No write begins after it.
	GiveUpAt time.Time `json:"giveUpAt,omitzero"`
}

// AddonWrite is a write that goes out only if a fresh read still shows Expected.
type AddonWrite struct {
	AddonRef
	Expected Addon  `json:"expected"`
	Options  string `json:"options,omitempty"`
	// CRDs is AddonChange.CRDs.
	CRDs []CRDWrite `json:"crds,omitzero"`
	// Deadline is when to give up on a cloud that says "not yet".
	Deadline time.Time `json:"deadline"`
}

// AddonWritten tells what the fresh read showed, and whether the write followed.
type AddonWritten struct {
	Observed Addon `json:"observed"`
	Sent     bool  `json:"sent"`
	// Options are Observed's, kept in this history for a rollback. An earlier release left them out.
	Options *string `json:"options,omitempty"`
}

// Poll paces and bounds a wait.
type Poll struct {
	Since    time.Time     `json:"since"`
	Deadline time.Time     `json:"deadline"`
	Expected time.Duration `json:"expected,omitempty"`
	// DoubtUntil, when set, makes this a wait for a doubtful verdict to pass.
	DoubtUntil time.Time `json:"doubtUntil,omitzero"`
	// FailIfUnmet has a wait that ends badly fail as Unmet, which the Web UI shows in red.
	FailIfUnmet bool `json:"failIfUnmet,omitempty"`
}

// Polled is the last read of a wait.
type Polled struct {
	Verdict  Verdict `json:"verdict"`
	Reason   string  `json:"reason,omitempty"`
	Observed Addon   `json:"observed,omitzero"`
	Reads    int     `json:"reads"`
	// LostOptions names the settings of AddonPoll.SavedOptions that the add-on lacks.
	LostOptions []string `json:"lostOptions,omitempty"`
	// Options is as in AddonWritten.
	Options *string `json:"options,omitempty"`
}

// AddonPoll is a wait on an add-on.
type AddonPoll struct {
	AddonRef
	Poll  Poll  `json:"poll"`
	Watch Watch `json:"watch"`
	// SavedOptions, when set, are compared with the add-on's own.
	SavedOptions string `json:"savedOptions,omitempty"`
	// EndIfGone ends the wait as soon as the add-on is not listed.
	EndIfGone bool `json:"endIfGone,omitempty"`
}

// PoolRef addresses a worker pool.
type PoolRef struct {
	Cluster  Cluster    `json:"cluster"`
	Wish     fleet.Pool `json:"wish"`
	ReadBy   time.Time  `json:"readBy"`
	Deadline time.Time  `json:"deadline"`
	// GiveUpAt is as in AddonRef.
	GiveUpAt time.Time `json:"giveUpAt,omitzero"`
	// Confirmed, unless nil, holds all the edits that a write may make.
	Confirmed []Edit `json:"confirmed,omitzero"`
	// ReportPart has a write that gets part of the way fail as PartWritten. A mere retry would hide it from the record.
	ReportPart bool `json:"reportPart,omitempty"`
}

// PoolWritten is the wish with the write's removals listed, and whether there was a write.
type PoolWritten struct {
	Wish fleet.Pool `json:"wish"`
	Sent bool       `json:"sent"`
	// Edits is what the write changed.
	Edits []Edit `json:"edits,omitempty"`
	// AsWished says that the fresh read left nothing to wait for.
	AsWished bool `json:"settled,omitempty"`
}

// PoolPoll is a wait on a pool.
type PoolPoll struct {
	PoolRef
	Poll Poll `json:"poll"`
}

// ClusterRef addresses a cluster.
type ClusterRef struct {
	Cluster Cluster   `json:"cluster"`
	ReadBy  time.Time `json:"readBy"`
	// PoolsOnly says that no add-on is to change.
	PoolsOnly bool `json:"poolsOnly,omitempty"`
	// Pools are the pools' changes, some of which a cluster that is not ready still takes.
	Pools []PoolChange `json:"pools,omitempty"`
}
