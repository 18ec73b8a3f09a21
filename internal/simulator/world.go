package simulator

import (
	"errors"
	"fmt"
	"io"
	"time"

	"go.yaml.in/yaml/v3"
)

// The clouds, as faults, logs and counts name them.
const (
	CloudIBM     = "ibm"
	CloudCivo    = "civo"
	CloudRancher = "rancher"
)

// An add-on's true health. Each cloud has its own words for these on the wire.
const (
	Normal   = "normal"
	Warning  = "warning"
	Critical = "critical" // Rancher: failed. Civo: never installed.
	Pending  = "pending"  // being installed
	Updating = "updating"
	Removing = "removing"
	Absent   = "absent"
)

// MaxClusters is a little above Refit's own limit, so that its refusal can be rehearsed.
const MaxClusters = 20_000

// World is what the simulator starts with. The zero value of every option is usable.
type World struct {
	Seed    uint64  `yaml:"seed"`
	Timings Timings `yaml:"timings"`
	IBM     IBM     `yaml:"ibm"`
	Civo    Civo    `yaml:"civo"`
	Rancher Rancher `yaml:"rancher"`
}

// Timings say how slow the clouds are. Zero is instant.
type Timings struct {
	Latency time.Duration `yaml:"latency"`
	// Upgrade is how long an install or update takes; with UpgradeMax, the least it takes.
	Upgrade    time.Duration `yaml:"upgrade"`
	UpgradeMax time.Duration `yaml:"upgradeMax"`
	// Removal is how long a disabled add-on stays listed.
	Removal time.Duration `yaml:"removal"`
	// StaleHealth is how long after a write IBM shows the old health, and Rancher the old app.
	StaleHealth time.Duration `yaml:"staleHealth"`
	// LateVersion makes IBM show the new version when an update ends, not when it starts.
	LateVersion bool `yaml:"lateVersion"`
	// PoolLag is how long a pool write takes to show: in IBM's reads, Civo's observed pools, Rancher's nodes.
	PoolLag time.Duration `yaml:"poolLag"`
}

// IBM is one IBM Cloud account.
type IBM struct {
	Catalog  []Release `yaml:"catalog"`
	Clusters []Cluster `yaml:"clusters"`

	APIKey        string        `yaml:"apiKey"`
	ProfileID     string        `yaml:"profileID"` // the trusted profile
	CRToken       string        `yaml:"crToken"`
	TokenLifetime time.Duration `yaml:"tokenLifetime"` // default 1h

	RateLimit   int  `yaml:"rateLimit"` // requests in any 10 s; default 200
	NoRateLimit bool `yaml:"noRateLimit"`
	RetryAfter  bool `yaml:"retryAfter"` // send the header with a 429
	PageSize    int  `yaml:"pageSize"`   // the most that Global Search returns at once

	// EndOfService is IBM's text for when a minor version, such as "1.31" or "4.16", goes out of service.
	EndOfService map[string]string `yaml:"endOfService"`

	// Other readings of what IBM does not document.
	PatchStatus               int  `yaml:"patchStatus"`      // default 200
	DependencyStatus          int  `yaml:"dependencyStatus"` // with missingDeps or orphanedAddons; default 200
	NullWhenEmpty             bool `yaml:"nullWhenEmpty"`
	ShowRemoval               bool `yaml:"showRemoval"` // else a disabled add-on looks untouched until it is gone
	IgnoreEnableWhileRemoving bool `yaml:"ignoreEnableWhileRemoving"`
	RefuseRepeatedDisable     bool `yaml:"refuseRepeatedDisable"`
	RefuseWhileBusy           bool `yaml:"refuseWhileBusy"` // 409 while any add-on of the cluster changes
	UpdateResetsOptions       bool `yaml:"updateResetsOptions"`
	RefuseSystemLabels        bool `yaml:"refuseSystemLabels"`
	NeedResourceGroup         bool `yaml:"needResourceGroup"`
}

// Civo is one Civo account.
type Civo struct {
	Catalog  []Release `yaml:"catalog"`
	Clusters []Cluster `yaml:"clusters"`

	Token    string `yaml:"token"`
	PageSize int    `yaml:"pageSize"` // the largest per_page honoured

	// Other readings of what Civo does not document.
	LegacyNames          bool `yaml:"legacyNames"`         // installed applications have "application" but no "name"
	ReplaceApplications  bool `yaml:"replaceApplications"` // a PUT drops the record of names it omits
	InstallDependencies  bool `yaml:"installDependencies"`
	IgnoreUnknown        bool `yaml:"ignoreUnknown"`
	BusyWhileInstalling  bool `yaml:"busyWhileInstalling"`
	NullClearsTaints     bool `yaml:"nullClearsTaints"`
	HidePlans            bool `yaml:"hidePlans"` // an installed application's plan is null
	ShowCatalogueVersion bool `yaml:"showCatalogueVersion"`
}

// Rancher is one Rancher server. It always has the cluster "local" too.
type Rancher struct {
	Catalog  []Release `yaml:"catalog"`
	Clusters []Cluster `yaml:"clusters"`

	Token    string `yaml:"token"`
	Registry string `yaml:"registry"` // the setting system-default-registry
	PageSize int    `yaml:"pageSize"` // the most that a list returns at once, except from the SQL cache

	// AirGapped fails every chart whose values do not name a registry, as it could pull no image.
	AirGapped bool `yaml:"airGapped"`
	// A pool's nodes start to restart Timings.PoolLag and RestartAfter after a write, and each takes RestartTime.
	// None comes back with a label that kubelets refuse, or with the label key HangsOn.
	RestartAfter time.Duration `yaml:"restartAfter"`
	RestartTime  time.Duration `yaml:"restartTime"`
	HangsOn      string        `yaml:"hangsOn"`

	// Behaviour that differs between releases or reports.
	ValuesInApps        bool `yaml:"valuesInApps"`        // as before 2.8.10: apps show their values, and includeHelmData is ignored
	SQLCache            bool `yaml:"sqlCache"`            // /v1 pages by number, and ignores the continue token it sends
	AdditionsReachNodes bool `yaml:"additionsReachNodes"` // removals never do
	PullSecrets         bool `yaml:"pullSecrets"`         // rancher-charts adds values unless skipPullSecrets is set
	HideFailures        bool `yaml:"hideFailures"`        // a failed operation reads as succeeded
}

// Release is one version in a catalog.
type Release struct {
	Name    string `yaml:"name"`
	Version string `yaml:"version"`
	// Default marks IBM's targetVersion (else the last one listed), or a Civo default application.
	Default bool `yaml:"default"`
	// From lists the IBM versions that can be updated to this one in place.
	From []string `yaml:"from"`
	// ListedAs is how IBM spells the version once it is installed, if not as in the catalog.
	ListedAs string `yaml:"listedAs"`
	// KubeRange and OCPRange look like ">=1.22.0 <1.33.0". With neither, every cluster is supported.
	KubeRange string `yaml:"kubeRange"`
	OCPRange  string `yaml:"ocpRange"`
	// Deprecated shows on the IBM clusters that have it.
	Deprecated bool `yaml:"deprecated"`
	// Needs names IBM add-ons or Civo applications.
	Needs []string `yaml:"needs"`
	// Options is IBM's template: a ConfigMap in YAML.
	Options string   `yaml:"options"`
	Plans   []string `yaml:"plans"` // Civo

	Repo        string            `yaml:"repo"`       // Rancher; default rancher-charts
	Namespace   string            `yaml:"namespace"`  // Rancher: annotated on the chart
	CRD         string            `yaml:"crd"`        // Rancher: a chart that must go first; it is published with this one
	CRDRelease  string            `yaml:"crdRelease"` // Rancher: the release name that the CRD chart is annotated with
	Annotations map[string]string `yaml:"annotations"`
	Values      map[string]any    `yaml:"values"` // Rancher: the chart's defaults
}

// Cluster describes a cluster, both in a World and when state is read.
type Cluster struct {
	Name string `yaml:"name" json:"name"`
	// Count makes that many, named NAME-00001 and so on.
	Count  int    `yaml:"count" json:"-"`
	ID     string `yaml:"id" json:"id"`   // made up when empty
	Cloud  string `yaml:"-" json:"cloud"` // filled in by the simulator
	Region string `yaml:"region" json:"region,omitempty"`
	// Tags are "key:value"; on Rancher they become labels.
	Tags []string `yaml:"tags" json:"tags,omitempty"`
	// Kind is vpc-gen2, classic or satellite; k3s or talos; rke2, k3s, imported or harvester. The first is the default.
	Kind          string `yaml:"kind" json:"kind"`
	KubeVersion   string `yaml:"kubeVersion" json:"kubeVersion"` // x.y.z
	OpenShift     bool   `yaml:"openShift" json:"openShift,omitempty"`
	State         string `yaml:"state" json:"state"` // in the cloud's own words
	ResourceGroup string `yaml:"resourceGroup" json:"resourceGroup,omitempty"`
	// MasterHealth is IBM's, which only the read of a single cluster shows. The default is normal.
	MasterHealth string `yaml:"masterHealth" json:"masterHealth,omitempty"`
	// NewFor is how long IBM answers an enable with E7b85.
	NewFor time.Duration `yaml:"newFor" json:"-"`
	// Registry is a Rancher cluster's own, which wins over the server's.
	Registry string  `yaml:"registry" json:"-"`
	Addons   []Addon `yaml:"addons" json:"addons"`
	Pools    []Pool  `yaml:"pools" json:"pools"`

	// What checks read.
	Workloads []Workload `yaml:"workloads" json:"workloads,omitempty"`
	Objects   []Object   `yaml:"objects" json:"-"`
	Metrics   []Metric   `yaml:"metrics" json:"-"`
}

// Addon is an IBM add-on, a Civo application or a Rancher app, named after its chart.
type Addon struct {
	Name    string `yaml:"name" json:"name"`
	Version string `yaml:"version" json:"version,omitempty"`
	Health  string `yaml:"health" json:"health"`       // default Normal
	Code    string `yaml:"code" json:"code,omitempty"` // IBM's health code, such as H1509
	// BusyFor starts it in the middle of its install.
	BusyFor time.Duration `yaml:"busyFor" json:"-"`
	// Age is how long ago its last change began.
	Age time.Duration `yaml:"age" json:"-"`

	Options string `yaml:"options" json:"options,omitempty"` // IBM
	Plan    string `yaml:"plan" json:"plan,omitempty"`       // Civo

	Repo      string `yaml:"repo" json:"repo,omitempty"` // Rancher; "none" leaves the label off
	Namespace string `yaml:"namespace" json:"namespace,omitempty"`
	Release   string `yaml:"release" json:"release,omitempty"`
	// Values are Helm's. An app that is there from the start also has a secret under PlantedKey.
	Values map[string]any `yaml:"values" json:"values,omitempty"`
}

// Pool is a worker pool with its custom labels; the cloud's own are added on the wire.
type Pool struct {
	Name   string            `yaml:"name" json:"name"`
	Size   int               `yaml:"size" json:"size"` // default 2
	Labels map[string]string `yaml:"labels" json:"labels"`
	Taints []string          `yaml:"taints" json:"taints"` // "key=value:Effect" or "key:Effect"
	// State is IBM's: active, which is the default, deleting or deleted.
	State string `yaml:"state" json:"state,omitempty"`
	// Nodes are Rancher's. Left out of a World, there are Size of them, just like the pool.
	Nodes []Node `yaml:"nodes" json:"nodes,omitempty"`
}

// Node is a Rancher node with its custom labels and taints.
type Node struct {
	Name   string            `yaml:"name" json:"name"`
	Labels map[string]string `yaml:"labels" json:"labels"`
	Taints []string          `yaml:"taints" json:"taints"`
}

// ReadWorld reads a World from YAML or JSON, refusing unknown keys.
func ReadWorld(r io.Reader) (World, error) {
	var world World
	err := decodeYAML(r, &world)
	return world, err
}

func decodeYAML(r io.Reader, into any) error {
	decoder := yaml.NewDecoder(r)
	decoder.KnownFields(true)
	if err := decoder.Decode(into); errors.Is(err, io.EOF) {
		return errors.New("the document is empty")
	} else if err != nil {
		return fmt.Errorf("bad YAML: %w", err)
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return errors.New("there is more than one YAML document")
	}
	return nil
}
