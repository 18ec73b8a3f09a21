package model

import (
	"strings"

	"github.com/refit/refit/fleet"
)

// SavedPlan is what a reviewed plan lets a run do. It is also the body of a plan file.
type SavedPlan struct {
	// ID is the checksum of the file, which therefore does not hold it.
	ID     string         `json:"id,omitempty"`
	Groups []PlannedGroup `json:"groups,omitempty"`
	// Offered holds, by provider, the catalog as it was. The run chooses no version that was published later.
	Offered map[string]OfferedVersions `json:"offered,omitempty"`
	// Outages names the accounts that could not be listed, and so are left out.
	Outages []string `json:"outages,omitempty"`
}

// OfferedVersions holds the versions on offer, by add-on.
type OfferedVersions map[string][]string

// PlannedGroup is the clusters that a saved plan binds alike.
type PlannedGroup struct {
	Binding
	// Wishes is the digest of what the fleet asked of them, and Waves is as in Selected.
	Wishes   string           `json:"wishes"`
	Waves    uint64           `json:"waves,string"`
	Clusters []PlannedCluster `json:"clusters"`
}

// Binding is all that may be done to a cluster.
type Binding struct {
	// LeftOut says why nothing may, if the cluster was refused or unreadable.
	LeftOut string         `json:"leftOut,omitempty"`
	Addons  []PlannedAddon `json:"addons,omitempty"`
	Pools   []PlannedPool  `json:"pools,omitempty"`
}

// PlannedAddon is an AddonChange without any setting's value.
type PlannedAddon struct {
	Name  string   `json:"name"`
	Route Route    `json:"route"`
	From  string   `json:"from,omitempty"`
	Via   []string `json:"via,omitempty"`
	To    string   `json:"to"`
	Size  string   `json:"plan,omitempty"`
	// Health is set where the change only waits for the add-on to turn healthy.
	Health Health `json:"health,omitempty"`
	// Settings names the keys that differed from the fleet's.
	Settings []string   `json:"settings,omitempty"`
	CRDs     []CRDWrite `json:"crds,omitzero"`
	Warnings []string   `json:"warnings,omitempty"`
	FollowUp string     `json:"followUp,omitempty"`
}

// PlannedPool is a PoolChange without its wish.
type PlannedPool struct {
	Name  string `json:"name"`
	Edits []Edit `json:"edits,omitempty"`
	// Nodes says that some of its nodes differed from the wish.
	Nodes    bool     `json:"nodes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// PlannedCluster identifies a cluster, and names it in case it goes.
type PlannedCluster struct {
	Provider string `json:"provider"`
	Account  string `json:"account"`
	ID       string `json:"id"`
	Realm    string `json:"realm,omitempty"`
	Name     string `json:"name"`
}

// Identify keeps what identifies the cluster.
func Identify(c Cluster) PlannedCluster {
	return PlannedCluster{Provider: c.Provider, Account: c.Account, ID: c.ID, Realm: c.Realm, Name: c.Name}
}

// Cluster is as much of the cluster as the plan knows.
func (c PlannedCluster) Cluster() Cluster {
	return Cluster{Provider: c.Provider, Account: c.Account, ID: c.ID, Realm: c.Realm, Name: c.Name}
}

// HasChanges reports whether anything may be done.
func (b Binding) HasChanges() bool { return len(b.Addons)+len(b.Pools) > 0 }

// Plan is the binding as a plan to show or to compare with, and not one to carry out.
func (b Binding) Plan() Plan {
	var p Plan
	if b.LeftOut != "" {
		p.Refusals = []Remark{{Subject: "cluster", Text: "left out of the saved plan: " + b.LeftOut}}
	}
	for _, a := range b.Addons {
		p.Addons = append(p.Addons, AddonChange{
			Wish: fleet.Addon{Name: a.Name, Version: a.To, Plan: a.Size}, Route: a.Route, Via: a.Via, CRDs: a.CRDs, Warnings: a.Warnings, FollowUp: a.FollowUp,
			Observed: Addon{Name: a.Name, Version: a.From, Health: a.Health, UnmetSettings: a.Settings},
		})
	}
	for _, pool := range b.Pools {
		change := PoolChange{Wish: fleet.Pool{Name: pool.Name}, Edits: pool.Edits, Warnings: pool.Warnings}
		if pool.Nodes {
			change.Nodes = "those that differ from their pool"
		}
		p.Pools = append(p.Pools, change)
	}
	return p
}

// Consents is what binds the run, or nil if nothing does.
func (in RolloutInput) Consents() []Consent {
	if in.Saved == nil {
		return in.Confirmed
	}
	consents := []Consent{}
	for _, group := range in.Saved.Groups {
		consent := Consent{Saved: &group.Binding, Versions: map[string]string{}}
		for _, cluster := range group.Clusters {
			consent.Clusters = append(consent.Clusters, cluster.Cluster().Key())
		}
		for _, addon := range group.Addons {
			consent.Versions[addon.Name] = addon.To
		}
		consents = append(consents, consent)
	}
	return consents
}

// WithoutGroups is what a rollout still needs of the plan once it has enlisted its clusters. It keeps nil as nil.
func (s *SavedPlan) WithoutGroups() *SavedPlan {
	if s == nil {
		return nil
	}
	return &SavedPlan{ID: s.ID, Offered: s.Offered}
}

// planMark parts the fleet's digest from the plan's ID, in the digest of a saved plan's run.
const planMark = "/"

// SameFile reports whether two runs' digests are of one fleet file, with or without a saved plan.
func SameFile(a, b string) bool {
	a, _, _ = strings.Cut(a, planMark)
	b, _, _ = strings.Cut(b, planMark)
	return a == b
}
