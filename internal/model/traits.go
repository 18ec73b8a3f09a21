package model

import "strings"

// Traits is what a cloud can do, as data for the planner.
type Traits struct {
	Updates  UpdateRule   `json:"updates,omitempty"`
	Settings SettingsRule `json:"settings,omitempty"`
	// Immutable, when set, is the refusal for any change to an installed add-on.
	Immutable string `json:"immutable,omitempty"`
	// Reinstalls says that disable and enable is a route to another version.
	Reinstalls bool `json:"reinstalls,omitempty"`
	// Operations says that a write runs as a job which can fail on its own,
	// and that a failed add-on is mended by sending its update again.
	Operations bool `json:"operations,omitempty"`
	// CatalogPerCluster says that each cluster is offered its own releases.
	CatalogPerCluster bool `json:"catalogPerCluster,omitempty"`
	// Options lists the add-on options, beyond the common ones, that are
	// honoured: "plan", "repo", "namespace" and "release".
	Options []string `json:"options,omitempty"`

	// Addons holds what the vendor documents about single add-ons, and
	// OtherAddons what to assume of the rest.
	Addons      map[string]AddonTraits `json:"addons,omitempty"`
	OtherAddons AddonTraits            `json:"otherAddons,omitzero"`

	Pools PoolTraits `json:"pools,omitzero"`
}

// UpdateRule says which versions an update in place can reach.
type UpdateRule string

// The update rules. The zero value offers no updates.
const (
	ListedUpdates UpdateRule = "listed" // those in Addon.Upgrades
	AnyUpdates    UpdateRule = "any"    // any in the catalog, older ones too
)

// SettingsRule says which writes carry settings.
type SettingsRule string

// The settings rules. The zero value takes no settings.
const (
	SettingsOnEnable   SettingsRule = "enable"
	SettingsOnAnyWrite SettingsRule = "any"
)

// AddonTraits is the vendor's word on one add-on. Its texts are clauses that
// an operator reads in a plan.
type AddonTraits struct {
	// SafeToReinstall allows disable and enable without the operator's permission.
	SafeToReinstall bool `json:"safeToReinstall,omitempty"`
	// Disruption is what a reinstall interrupts or loses.
	Disruption string `json:"disruption,omitempty"`
	// Removal is what removing the add-on destroys.
	Removal string `json:"removal,omitempty"`
	// FollowUp is a step inside the cluster that a new version still needs.
	FollowUp string   `json:"followUp,omitempty"`
	Needs    []string `json:"needs,omitempty"`
}

// Addon returns what is known about the named add-on.
func (t Traits) Addon(name string) AddonTraits {
	if known, ok := t.Addons[name]; ok {
		return known
	}
	return t.OtherAddons
}

// PoolTraits is how a cloud treats labels and taints.
type PoolTraits struct {
	// OwnPrefixes start the keys that the cloud manages.
	OwnPrefixes []string `json:"ownPrefixes,omitempty"`
	// Borrowed holds parts of keys that users may set despite OwnPrefixes.
	// Such a key stays unless it is listed or removed by name.
	Borrowed []string `json:"borrowed,omitempty"`
	// OneEffectPerKey says that a taint's key cannot carry two effects.
	OneEffectPerKey bool `json:"oneEffectPerKey,omitempty"`
	// Disruption is what a write does to the pool's nodes.
	Disruption string `json:"disruption,omitempty"`
}

// Owns reports whether the cloud manages the key, so that users cannot.
func (t PoolTraits) Owns(key string) bool {
	for _, prefix := range t.OwnPrefixes {
		if strings.HasPrefix(key, prefix) {
			return !t.Lends(key)
		}
	}
	return false
}

// Lends reports whether the key is one of the cloud's that users may set.
func (t PoolTraits) Lends(key string) bool {
	for _, part := range t.Borrowed {
		if strings.Contains(key, part) {
			return true
		}
	}
	return false
}
