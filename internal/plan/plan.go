// Package plan turns what is wanted and what was observed into steps or a
// refusal. It does no I/O and reads no clock, and its results come out in a
// stable order. Their JSON is stored in workflow histories.
package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/provider"
)

// Wishes is all that the fleet asks of one cluster.
type Wishes struct {
	Addons []fleet.Addon `json:"addons,omitempty"`
	Pools  []fleet.Pool  `json:"pools,omitempty"`
}

// Facts is what is known of one cluster.
type Facts struct {
	Cluster provider.Cluster
	Traits  provider.Traits
	Catalog provider.Catalog
	Addons  []provider.Addon
	Pools   []provider.Pool
	// NoPools says why the cluster's pools cannot be managed, if so.
	NoPools string
	// Abandoned names the add-ons that a terminated run left disabled.
	Abandoned []string
	// Scheduled says that nobody reads the plan before it runs.
	Scheduled bool
	// Pins holds, by add-on, the version that a confirmed plan chose.
	Pins map[string]string
}

// Plan is what will happen to one cluster. Every difference from the wishes is
// a change, a refusal, or a note on an add-on that only "*" asked for.
type Plan struct {
	Addons    []AddonChange `json:"addons,omitempty"`
	Pools     []PoolChange  `json:"pools,omitempty"`
	Refusals  []Remark      `json:"refusals,omitempty"`
	Notes     []Remark      `json:"notes,omitempty"`
	Unmanaged []string      `json:"unmanaged,omitempty"`
}

// Remark is something to tell the operator about an add-on or a pool.
type Remark struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

func (r Remark) String() string { return r.Subject + ": " + r.Text }

// For plans one cluster.
func For(wishes Wishes, facts Facts) Plan {
	var p Plan
	p.addAddons(wishes.Addons, facts)
	p.addPools(wishes.Pools, facts)
	return p
}

// HasChanges reports whether there is anything to carry out.
func (p Plan) HasChanges() bool { return len(p.Addons)+len(p.Pools) > 0 }

// Suspect reports whether an add-on already has its wanted version but is not
// healthy, as a failed or unfinished run leaves it.
func (p Plan) Suspect() bool {
	return slices.ContainsFunc(p.Addons, func(c AddonChange) bool {
		return c.Observed.Version == c.Wish.Version && c.Observed.Health != provider.Healthy
	})
}

// Reinstalls counts the add-ons that the plan disables for a while.
func (p Plan) Reinstalls() int {
	count := 0
	for _, change := range p.Addons {
		if change.Route == Reinstall {
			count++
		}
	}
	return count
}

// Trials names each distinct thing that a canary has to have tried.
func (p Plan) Trials() []string {
	var trials []string
	for _, change := range p.Addons {
		trials = append(trials, change.Wish.Name+"@"+change.Wish.Version)
	}
	for _, change := range p.Pools {
		trials = append(trials, fmt.Sprint(change.Edits))
	}
	return trials
}

// Digest is equal for equal plans, so that clusters can share one.
func (p Plan) Digest() string {
	hash := sha256.New()
	// A plan holds only strings, numbers and settings that were parsed as JSON.
	_ = json.NewEncoder(hash).Encode(p)
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func (p *Plan) refuse(subject, reason string) {
	p.Refusals = append(p.Refusals, Remark{subject, reason})
}

func (p *Plan) note(subject, text string) {
	p.Notes = append(p.Notes, Remark{subject, text})
}
