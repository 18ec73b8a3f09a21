package model

import "time"

// Discovered is all that a rollout learns before it reads any cluster.
type Discovered struct {
	Inventory Inventory `json:"inventory"`
	Features  Features  `json:"features,omitzero"`
	// Refusal says why the fleet cannot be rolled out, if so.
	Refusal string `json:"refusal,omitempty"`
	// Abandoned names, by cluster key, the add-ons that terminated runs left disabled.
	Abandoned map[string][]string `json:"abandoned,omitempty"`
	// Spare names likewise the add-ons that were listed when their runs closed, with a disable that may have landed since.
	Spare map[string][]string `json:"spare,omitempty"`
	// Stuck holds the add-ons that earlier runs of this rollout left stuck.
	Stuck []StuckReport `json:"stuck,omitempty"`
	// Unverified is what the last run of this rollout left so. It is read only for a fleet with checks.
	Unverified Unverified `json:"unverified,omitempty"`
	// HeadStart says that one canary may start during the survey, once the clusters whose keys are in Unfinished have been read.
	HeadStart  bool     `json:"headStart,omitempty"`
	Unfinished []string `json:"unfinished,omitempty"`
	// Settings holds what was detached from the selection's wishes.
	Settings SettingsTable `json:"settings,omitempty"`
}

// Survey is a batch of one account's clusters to plan.
type Survey struct {
	Catalog Catalog `json:"catalog,omitempty"`
	// Ceilings freezes catalogs that are read for each cluster: no later version is chosen.
	Ceilings  Catalog         `json:"ceilings,omitempty"`
	Wishes    map[int]Wishes  `json:"wishes"`
	Consents  map[int]Consent `json:"consents,omitempty"`
	Bound     bool            `json:"bound,omitempty"`
	Scheduled bool            `json:"scheduled,omitempty"`
	Clusters  []SurveyCluster `json:"clusters"`
	// Settings, unless nil, holds what was detached from Wishes, and asks for detached plans.
	Settings SettingsTable `json:"settings,omitzero"`
	// Offered is the catalog as a saved plan knew it.
	Offered OfferedVersions `json:"offered,omitempty"`
	// Rollback, unless nil, asks for the way back in place of the wishes.
	Rollback *Rollback `json:"rollback,omitempty"`
}

// SurveyCluster is one cluster of a Survey, with its keys into Wishes and Consents.
type SurveyCluster struct {
	Cluster   Cluster  `json:"cluster"`
	Wishes    int      `json:"wishes,omitempty"`
	Consent   int      `json:"consent,omitempty"`
	Abandoned []string `json:"abandoned,omitempty"`
	Spare     []string `json:"spare,omitempty"`
}

// Surveyed has a finding for each of the batch's clusters, in order.
type Surveyed struct {
	Findings []Finding       `json:"findings"`
	Plans    map[string]Plan `json:"plans,omitempty"`
	// Newest is the newest version of each add-on in the clusters' own catalogs.
	Newest Catalog `json:"newest,omitempty"`
	// Settings holds what was detached from Plans, and the Survey did not have.
	Settings SettingsTable `json:"settings,omitempty"`
}

// Finding is the digest of a cluster's plan, or why it could not be read.
type Finding struct {
	PlanKey   string `json:"plan,omitempty"`
	Problem   string `json:"problem,omitempty"`
	Transient bool   `json:"passing,omitempty"`
	// Suspect says that an earlier run seems to have failed on it.
	Suspect bool `json:"suspect,omitempty"`
	// Stale says why what was read cannot be believed yet.
	Stale string `json:"unsettled,omitempty"`
}

// Soaking is a cluster with what was changed on it.
type Soaking struct {
	Cluster Cluster `json:"cluster"`
	Changed Wishes  `json:"changed"`
}

// Soak is a batch of one account's clusters to read during their soak.
type Soak struct {
	// Changed holds the wishes that came true, each at the version that it was left at.
	Changed  []Wishes      `json:"changed"`
	Settings SettingsTable `json:"settings,omitempty"`
	Clusters []SoakCluster `json:"clusters"`
}

// SoakCluster is one cluster of a Soak, with its index into Changed.
type SoakCluster struct {
	Cluster Cluster `json:"cluster"`
	Changed int     `json:"changed,omitempty"`
	// Streaks is what the last read returned for it.
	Streaks []Streak `json:"streaks,omitempty"`
}

// Lock says who holds a cluster, if anyone does.
type Lock struct {
	// Holder is the workflow ID of the rollout, or else of the cluster's own run.
	Holder string `json:"holder,omitempty"`
	// Changes lists the open Addon and Pool workflows.
	Changes []string      `json:"changes,omitempty"`
	Stuck   []StuckReport `json:"stuck,omitempty"`
	// Admits names the add-ons that a stuck reinstall needs installed.
	Admits []string `json:"admits,omitempty"`
	// TerminatedAt is set if the last run on the cluster was terminated.
	TerminatedAt time.Time `json:"terminatedAt,omitzero"`
}

// Displaced is what the run that a Reset ended had in hand.
type Displaced struct {
	Saved    *Saved   `json:"saved,omitempty"`
	Children []string `json:"children,omitempty"`
}

// Execution is one run of a workflow.
type Execution struct {
	WorkflowID string `json:"workflowId"`
	RunID      string `json:"runId"`
}

// SchedulePause pauses the named rollout's schedule.
type SchedulePause struct {
	Name string `json:"name"`
	Note string `json:"note"`
}
