package model

import (
	"cmp"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
)

// Wishes is all that the fleet asks of one cluster.
type Wishes struct {
	Addons []fleet.Addon `json:"addons,omitempty"`
	Pools  []fleet.Pool  `json:"pools,omitempty"`
	Checks []fleet.Check `json:"checks,omitempty"`
	// SettingsKeys holds, by add-on, the key of its settings in a SettingsTable.
	SettingsKeys map[string]string `json:"settingsKeys,omitempty"`
	// NoWindowIn names the cluster's wave, if none of that wave's windows covers it.
	NoWindowIn string `json:"noWindowIn,omitempty"`
	// OneOff says that they were given as a command's flags, so that advice names flags and not keys.
	OneOff bool `json:"oneOff,omitempty"`
}

// Plan is what will happen to one cluster. Every difference from the wishes is
// a change, a refusal, or a note on an add-on that only "*" asked for.
type Plan struct {
	Addons    []AddonChange `json:"addons,omitempty"`
	Pools     []PoolChange  `json:"pools,omitempty"`
	Refusals  []Remark      `json:"refusals,omitempty"`
	Notes     []Remark      `json:"notes,omitempty"`
	Unmanaged []string      `json:"unmanaged,omitempty"`
	// Wait says why the cluster cannot be changed just now. A run sets it aside, and plans it again.
	Wait string `json:"wait,omitempty"`
	// Suspect says that an earlier run seems to have failed here: something is as wished, but
	// not healthy or still being applied. It outlasts a refusal or a wait that may come of that.
	Suspect bool `json:"suspect,omitempty"`
}

// HasChanges reports whether there is anything to carry out.
func (p Plan) HasChanges() bool { return len(p.Addons)+len(p.Pools) > 0 }

// Trials lists the Trial of each add-on's change, and then of each pool's.
func (p Plan) Trials() []string {
	var trials []string
	for _, change := range p.Addons {
		trials = append(trials, cmp.Or(change.Trial, change.Wish.Name+"@"+change.Wish.Version))
	}
	for _, change := range p.Pools {
		trials = append(trials, cmp.Or(change.Trial, change.Subject()))
	}
	return trials
}

// Remark is something to tell the operator about an add-on or a pool.
type Remark struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

func (r Remark) String() string { return r.Subject + ": " + r.Text }

// PoolChange is the change to one worker pool.
type PoolChange struct {
	// Wish names exactly one pool. It lists by name all that the change
	// removes, so that a retry still looks for those on the nodes.
	Wish  fleet.Pool `json:"wish"`
	Edits []Edit     `json:"edits,omitempty"`
	// Nodes names the nodes that differ from the wish.
	Nodes    string   `json:"nodes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// TakesBack says that it has edits, and that each removes something or restores what a node started with.
	TakesBack bool `json:"takesBack,omitempty"`
	// WayBack and Trial are as in AddonChange.
	WayBack *Prospect `json:"wayBack,omitempty"`
	Trial   string    `json:"trial,omitempty"`
	// Timeout is how long the pool has to show the change. Zero is the default.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Subject names the pool in a remark or a result.
func (c PoolChange) Subject() string { return PoolSubject(c.Wish.Name) }

// Summary says what the change does, without naming the pool.
func (c PoolChange) Summary() string {
	var parts []string
	for _, edit := range c.Edits {
		parts = append(parts, edit.String())
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case c.Nodes != "":
		return "bring nodes in line with the pool: " + c.Nodes
	}
	return "wait for an earlier change to be applied"
}

// PoolSubject names a pool in a remark or a result.
func PoolSubject(name string) string { return "pool " + name }

// Edit is one label or taint that is added, changed or removed. From and To are
// written as kubectl takes them, and one is empty unless it is a change.
type Edit struct {
	Kind string `json:"kind"` // "label" or "taint"
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

func (e Edit) String() string {
	switch {
	case e.From == "":
		return "add " + e.Kind + " " + e.To
	case e.To == "":
		return "remove " + e.Kind + " " + e.From
	}
	return "change " + e.Kind + " " + e.From + " → " + e.To
}

// Consent is what an operator said yes to for some clusters.
type Consent struct {
	// Clusters holds Cluster keys.
	Clusters []string `json:"clusters,omitempty"`
	// Versions holds each add-on's target, which is fleet.Absent for a removal.
	Versions   map[string]string `json:"versions,omitempty"`
	Reinstalls []string          `json:"reinstalls,omitempty"`
	// CRDs holds, by CRD chart, the version that goes with a chart's write. Nil,
	// unlike empty, comes from a plan that did not show them, and binds none.
	CRDs map[string]string `json:"crds,omitzero"`
	// Pools holds each pool's edits.
	Pools map[string][]Edit `json:"pools,omitempty"`
	// Saved, unless nil, comes from a saved plan and binds more closely. Only Clusters and Versions go with it.
	Saved *Binding `json:"saved,omitempty"`
}
