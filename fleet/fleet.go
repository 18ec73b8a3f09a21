// Package fleet is the fleet file: what a set of clusters should look like,
// and how carefully to get there.
//
// These types are stored in workflow histories and schedules. A zero field
// means "not written", so that a field added later moves no stored digest;
// defaults are applied where a value is used.
package fleet

import "encoding/json"

// Fleet is one fleet file.
type Fleet struct {
	Version  int      `json:"version"`
	Name     string   `json:"name"`
	Targets  []Target `json:"targets"`
	Rollout  Rollout  `json:"rollout,omitzero"`
	Schedule Schedule `json:"schedule,omitzero"`
}

// DefaultAccount names the account that a provider's environment variables make.
const DefaultAccount = "default"

// Target states wishes for some clusters of one account.
type Target struct {
	// Provider is required in a file. Without one, as the one-off commands
	// send it, the target covers every provider.
	Provider string `json:"provider,omitempty"`
	// Account is DefaultAccount when empty, or every account when it is "*",
	// which a file cannot say.
	Account string   `json:"account,omitempty"`
	Select  Selector `json:"select"`
	// Addons and Pools keep the order in which they were written.
	Addons []Addon `json:"addons,omitempty"`
	Pools  []Pool  `json:"pools,omitempty"`
	// Checks gate every change to these clusters, whichever target asks for it.
	Checks []Check `json:"checks,omitempty"`
}

// Selector picks clusters. Its fields combine with AND.
type Selector struct {
	Names   []string `json:"names,omitempty"`   // globs or IDs, any of them
	Regions []string `json:"regions,omitempty"` // any of them
	Tags    []string `json:"tags,omitempty"`    // all of them
	Exclude []string `json:"exclude,omitempty"` // globs or IDs
}

// Words that stand in for an add-on's version.
const (
	Latest  = "latest"
	Present = "present"
	Absent  = "absent"
)

// Every stands, as an add-on's name, for each installed add-on not listed otherwise.
// As an account it is each configured account.
const Every = "*"

// Permission is the operator's word on a risky route. Empty leaves it to the default.
type Permission string

// The permissions that can be written.
const (
	Allow Permission = "allow"
	Never Permission = "never"
)

// Addon is the wish for one add-on.
type Addon struct {
	Name string `json:"name"`
	// Version is an exact version, Latest, Present or Absent.
	Version     string     `json:"version"`
	After       []string   `json:"after,omitempty"`
	IfInstalled bool       `json:"ifInstalled,omitempty"`
	Timeout     Duration   `json:"timeout,omitempty"`
	Reinstall   Permission `json:"reinstall,omitempty"`
	Downgrade   Permission `json:"downgrade,omitempty"`
	// Settings holds each value as JSON. A number keeps the digits that were typed.
	Settings  map[string]json.RawMessage `json:"settings,omitempty"`
	Plan      string                     `json:"plan,omitempty"`
	Repo      string                     `json:"repo,omitempty"`
	Namespace string                     `json:"namespace,omitempty"`
	Release   string                     `json:"release,omitempty"`
}

// Pool is the wish for the worker pools that Name, a name or a glob, matches.
type Pool struct {
	Name string `json:"name"`
	// Labels and Taints are each the whole custom set: nil leaves it
	// unmanaged, and empty asks for none.
	Labels map[string]string `json:"labels,omitzero"`
	Taints []Taint           `json:"taints,omitzero"`
	// Keep holds globs of unlisted keys to leave as they are.
	Keep []string `json:"keep,omitempty"`
	// KeepLabels and KeepTaints add to Keep, for labels or taints alone.
	KeepLabels []string `json:"keepLabels,omitempty"`
	KeepTaints []string `json:"keepTaints,omitempty"`
	// Verify is VerifyNodes, or empty to take the cloud's word for a change.
	Verify string `json:"verify,omitempty"`
	// RemoveLabels and RemoveTaints go even where Keep matches. A taint
	// without an effect stands for every effect of its key.
	RemoveLabels []string `json:"removeLabels,omitempty"`
	RemoveTaints []Taint  `json:"removeTaints,omitempty"`
	// Timeout is how long a pool and its nodes may take to show the change.
	Timeout Duration `json:"timeout,omitempty"`
}

// Taint is a Kubernetes node taint.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect,omitempty"`
}

// String writes the taint as kubectl takes it.
func (t Taint) String() string {
	text := t.Key
	if t.Value != "" {
		text += "=" + t.Value
	}
	if t.Effect != "" {
		text += ":" + t.Effect
	}
	return text
}
