package model

import (
	"cmp"
	"time"

	"github.com/refit/refit/fleet"
)

// Cluster is a cluster, with all that its provider needs to address it.
type Cluster struct {
	// Provider and Account are filled in by the caller of Provider.Clusters.
	Provider string `json:"provider"`
	Account  string `json:"account"`
	ID       string `json:"id"`
	// Realm tells clusters apart where IDs are unique only within one server.
	Realm  string `json:"realm,omitempty"`
	Name   string `json:"name"`
	Region string `json:"region,omitempty"`
	// Scope is the provider's own addressing, such as a resource group.
	Scope string `json:"scope,omitempty"`
	// Platform and Version ("1.31.4") select from Offer.Ranges.
	Platform string   `json:"platform,omitempty"`
	Version  string   `json:"version,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	// NamedOnly keeps a cluster out of every selection that does not spell its name or ID.
	NamedOnly bool `json:"namedOnly,omitempty"`
	// Infrastructure is what the cluster runs on, in the words of AddonTraits.RunsOn.
	Infrastructure string `json:"infrastructure,omitempty"`
	// Busy says why the cluster has to be waited for, and Unfit why it cannot be
	// changed until someone acts. Each is a clause that gives the cloud's word for its state.
	Busy  string `json:"busy,omitempty"`
	Unfit string `json:"unfit,omitempty"`
	// OutOfService says that it is going, gone or was never deployed, so no change explains its health.
	OutOfService bool `json:"outOfService,omitempty"`
	// Updating says that it is Busy only with rolling out its own configuration, and Faltering
	// that it is Busy or Unfit with a fault that a pool's change can cause. In both, that change may be taken back.
	Updating  bool `json:"updating,omitempty"`
	Faltering bool `json:"faltering,omitempty"`
	// State and EndOfService, which is that of its version, are in the cloud's own words. They are only shown, and so not stored.
	State        string `json:"-"`
	EndOfService string `json:"-"`
}

// Ready reports whether the cluster's state allowed changes when it was read.
func (c Cluster) Ready() bool { return c.Busy == "" && c.Unfit == "" }

// Key identifies the cluster across accounts and renames.
func (c Cluster) Key() string {
	if c.Realm != "" {
		return c.Provider + "/" + c.ID + "@" + c.Realm
	}
	return c.Provider + "/" + c.ID
}

// Health is the state of an add-on, in terms common to all clouds.
type Health string

// The health states.
const (
	Absent      Health = "absent"
	Progressing Health = "progressing" // being installed, updated or removed
	Healthy     Health = "normal"
	Degraded    Health = "degraded" // unhealthy, and may recover
	Broken      Health = "failed"   // unhealthy until someone acts
)

// Addon is an add-on as read from a cluster.
type Addon struct {
	Name string `json:"name"`
	// Version is empty while a first install has yet to show one.
	Version string `json:"version,omitempty"`
	Health  Health `json:"health"`
	// Status is the cloud's own wording of the health.
	Status string `json:"status,omitempty"`
	// HealthLags says that Broken may still be the verdict on an earlier version, so one read proves nothing.
	HealthLags bool `json:"healthLags,omitempty"`
	// HealthUnknown says that it is Degraded only because the cloud could not find out its health.
	HealthUnknown bool `json:"healthUnknown,omitempty"`
	// Upgrades are the versions that one update can reach, under Traits.Updates == ListedUpdates.
	Upgrades []string `json:"upgrades,omitempty"`
	// UnmetSettings are the wish's setting keys, sorted, whose live value differs.
	UnmetSettings []string `json:"unmetSettings,omitempty"`
	// Options is what a disable would lose. It is never logged or shown.
	Options string  `json:"options,omitempty"`
	Support Support `json:"-"`
	// Revision numbers its settings, where the cloud keeps earlier ones.
	Revision int `json:"revision,omitempty"`

	Size      string `json:"plan,omitempty"`
	Repo      string `json:"repo,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Release   string `json:"release,omitempty"`
	// CRDCharts names the CRD charts that the installed version needs.
	CRDCharts []string `json:"crdCharts,omitempty"`
	// HoldsCRDs says that it is itself a CRD chart.
	HoldsCRDs bool `json:"holdsCRDs,omitempty"`
	// NamedOnly keeps the add-on out of "*": it is the cloud's own, or of unknown origin.
	NamedOnly bool `json:"namedOnly,omitempty"`
	// Manager names the controller that keeps it at a version of its own choice.
	Manager string `json:"manager,omitempty"`
	// UnknownOrigin says that there is no record of the repository that it came from.
	UnknownOrigin bool `json:"unknownOrigin,omitempty"`
	// Unfit says why no write can work until someone acts, and what to do.
	Unfit string `json:"unfit,omitempty"`

	// Operation identifies the newest write to a wished add-on, under
	// Traits.Operations, and OperationError says why that write failed. An
	// add-on whose first install failed is listed, as Absent, to carry them.
	Operation      string `json:"operation,omitempty"`
	OperationError string `json:"operationError,omitempty"`
}

// Installed reports whether the add-on is on the cluster or on its way there.
func (a Addon) Installed() bool { return a.Health != Absent }

// Condition describes the health for an operator.
func (a Addon) Condition() string { return cmp.Or(a.Status, string(a.Health)) }

// FindAddon picks one add-on from a complete listing.
func FindAddon(listed []Addon, name string) Addon {
	for _, addon := range listed {
		if addon.Name == name {
			return addon
		}
	}
	return Addon{Name: name, Health: Absent}
}

// Catalog is the versions on offer.
type Catalog []Offer

// Offer is one version of an add-on.
type Offer struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Default marks the version that the vendor installs when none is named.
	Default bool `json:"default,omitempty"`
	// Ranges holds a semver constraint for each supported Cluster.Platform.
	// Nil supports every cluster, and empty supports none.
	Ranges map[string]string `json:"ranges,omitzero"`
	// Stated is as Support.Ranges, where the cloud has itself left out the offers that do not fit the cluster.
	Stated []string `json:"-"`
	// Sizes, if there are any, must be chosen from.
	Sizes []string `json:"plans,omitempty"`
	// Needs names add-ons that must be installed first.
	Needs []string `json:"needs,omitempty"`
	// Settings lists the keys that this version takes, under Traits.Settings == SettingsOnEnable.
	Settings []string `json:"settings,omitempty"`
	// Namespace is where a chart is installed unless the wish says, and CRDs are the charts that go before it.
	Namespace string     `json:"namespace,omitempty"`
	CRDs      []CRDChart `json:"crds,omitempty"`
	// Unfit says why this version is not meant for the cluster that it was read for.
	Unfit string `json:"unfit,omitempty"`
}

// Pool is a worker pool. Labels and Taints leave out the cloud's own.
type Pool struct {
	ID     string            `json:"id"`
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []fleet.Taint     `json:"taints,omitempty"`
	// CloudLabels are those of the cloud's own that a write has to send back, or lose.
	CloudLabels map[string]string `json:"cloudLabels,omitempty"`
	// Revision makes a write fail with Conflict if the pool changed since this read.
	Revision string `json:"revision,omitempty"`
	// Applying says what the cloud still has to do about the last write.
	Applying string `json:"applying,omitempty"`
	// Unfit says why the pool cannot be changed, such as that it is being deleted.
	Unfit string `json:"unfit,omitempty"`
	// RestartTime is how long to allow for its nodes to restart after a write, where they do.
	RestartTime time.Duration `json:"restartTime,omitempty"`
	// Nodes is filled only where nodes can differ from their pool.
	Nodes []Node `json:"nodes,omitempty"`
}

// Node is one machine of a pool, with all of its labels and taints.
type Node struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []fleet.Taint     `json:"taints,omitempty"`
	// Started is what the node was configured with when it last started, where it tells.
	Started *NodeConfig `json:"started,omitempty"`
}

// NodeConfig is the labels and taints that a node registers itself with.
type NodeConfig struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []fleet.Taint     `json:"taints,omitempty"`
}

// PoolWrite is one change to a pool.
type PoolWrite struct {
	// Current is the pool as read just before.
	Current Pool
	// Labels and Taints are each the whole custom set: nil leaves it alone,
	// and empty clears it.
	Labels map[string]string
	Taints []fleet.Taint
	// DropLabels and DropTaints must leave the pool's nodes, for a cloud that
	// does not take them off by itself. Taints are told apart by key and effect.
	DropLabels []string
	DropTaints []fleet.Taint
}
