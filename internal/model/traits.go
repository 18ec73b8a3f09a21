package model

import (
	"cmp"
	"strings"
)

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
	// CRDSetting is the setting that a chart shares with its CRD charts.
	CRDSetting string `json:"crdSetting,omitempty"`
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

// AddonTraits is the vendor's word on one add-on: a row of its cloud's table.
// Its texts are clauses that an operator reads in a plan.
type AddonTraits struct {
	// RunsOn lists the values of Cluster.Infrastructure that it works on. Empty is all.
	RunsOn []string `yaml:"runsOn"`
	// Needs names the add-ons that every version needs.
	Needs []string  `yaml:"needs"`
	Steps StepRules `yaml:"steps"`
	// Requires is what else an install needs, which Refit cannot check.
	Requires string `yaml:"requires"`
	// Milestones are the versions that bring rules of their own, oldest first.
	Milestones []Milestone `yaml:"milestones"`
	// OneWay says that it cannot go back to an older version, whatever the operator allows.
	OneWay bool `yaml:"oneWay"`
	// SafeToReinstall allows disable and enable without the operator's permission.
	SafeToReinstall bool `yaml:"safeToReinstall"`
	// Disruption is what a reinstall interrupts or loses, and Removal what a removal destroys.
	Disruption string `yaml:"disruption"`
	Removal    string `yaml:"removal"`
	// RequiredSettings must be given for an install, and FixedSettings cannot be changed after it.
	RequiredSettings []string `yaml:"requiredSettings"`
	FixedSettings    []string `yaml:"fixedSettings"`
	// ConfigMap is where it is configured inside the cluster, if the cloud's API takes no settings for it.
	ConfigMap string `yaml:"configMap"`
	// Preparation is what a person does before a change of version, and FollowUp after it.
	Preparation string `yaml:"preparation"`
	FollowUp    string `yaml:"followUp"`
	// Manager names the controller that keeps it at a version of its own choice.
	Manager string `yaml:"manager"`
	// Formerly lists the names that it had, which older clusters may still show.
	Formerly []string `yaml:"formerly"`
	// Retired says that the vendor no longer offers it. It may still be installed.
	Retired bool `yaml:"retired"`
	// Source says where the vendor documents all this.
	Source string `yaml:"source"`
}

// StepRules limit how far one update may go. Of a package, they read the version of the product inside.
type StepRules struct {
	// EveryMinor says that no minor version may be skipped.
	EveryMinor bool `yaml:"everyMinor"`
	// Attended says that a person has to act between one minor version and the
	// next, so a run that chooses the version itself takes only one.
	Attended bool `yaml:"attended"`
}

// Milestone is a version that brings rules of its own.
type Milestone struct {
	Version string `yaml:"version"`
	// Needs names the add-ons that this version and all later ones need.
	Needs []string `yaml:"needs"`
	// FollowUp is what a person does after a change that reaches or passes this version.
	FollowUp string `yaml:"followUp"`
	// Migration is the vendor's procedure by hand, where nothing else may cross this version.
	Migration string `yaml:"migration"`
}

// Addon returns what is known about the named add-on. A row that does not say
// what a disable does gets the general warning.
func (t Traits) Addon(name string) AddonTraits {
	known, ok := t.Addons[name]
	if !ok {
		return t.OtherAddons
	}
	known.Disruption = cmp.Or(known.Disruption, t.OtherAddons.Disruption)
	known.Removal = cmp.Or(known.Removal, t.OtherAddons.Removal)
	return known
}

// PoolTraits is how a cloud treats labels and taints.
type PoolTraits struct {
	// OwnPrefixes start the keys that the cloud manages.
	OwnPrefixes []string `json:"ownPrefixes,omitempty"`
	// Borrowed holds parts of keys that users may set despite OwnPrefixes.
	// Such a key stays unless it is listed or removed by name.
	Borrowed []string `json:"borrowed,omitempty"`
	// EitherLabel holds two keys that no pool may have together.
	EitherLabel []string `json:"eitherLabel,omitempty"`
	// OneEffectPerKey says that a taint's key cannot carry two effects.
	OneEffectPerKey bool `json:"oneEffectPerKey,omitempty"`
	// KubeletLabels says that labels reach the kubelet's command line unchecked.
	KubeletLabels bool `json:"kubeletLabels,omitempty"`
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
