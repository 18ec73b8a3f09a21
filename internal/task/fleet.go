package task

import (
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/run"
)

// Discovered is all that a rollout learns before it reads any cluster.
type Discovered struct {
	Inventory observe.Inventory `json:"inventory"`
	Features  run.Features      `json:"features,omitzero"`
	// Refusal says why the fleet cannot be rolled out, if so.
	Refusal string `json:"refusal,omitempty"`
	// Abandoned names, by cluster key, the add-ons that terminated runs left disabled.
	Abandoned map[string][]string `json:"abandoned,omitempty"`
}

// Survey is a batch of one account's clusters to plan.
type Survey struct {
	Catalog provider.Catalog `json:"catalog,omitempty"`
	// Ceilings freezes catalogs that are read for each cluster: no later version is chosen.
	Ceilings  provider.Catalog     `json:"ceilings,omitempty"`
	Wishes    map[int]plan.Wishes  `json:"wishes"`
	Consents  map[int]plan.Consent `json:"consents,omitempty"`
	Bound     bool                 `json:"bound,omitempty"`
	Scheduled bool                 `json:"scheduled,omitempty"`
	Clusters  []SurveyCluster      `json:"clusters"`
}

// SurveyCluster is one cluster of a Survey, with its keys into Wishes and Consents.
type SurveyCluster struct {
	Cluster   provider.Cluster `json:"cluster"`
	Wishes    int              `json:"wishes,omitempty"`
	Consent   int              `json:"consent,omitempty"`
	Abandoned []string         `json:"abandoned,omitempty"`
}

// Surveyed has a finding for each of the batch's clusters, in order.
type Surveyed struct {
	Findings []Finding            `json:"findings"`
	Plans    map[string]plan.Plan `json:"plans,omitempty"`
	// Newest is the newest version of each add-on in the clusters' own catalogs.
	Newest provider.Catalog `json:"newest,omitempty"`
}

// Finding is the digest of a cluster's plan, or why it could not be read.
type Finding struct {
	Plan    string `json:"plan,omitempty"`
	Problem string `json:"problem,omitempty"`
	Passing bool   `json:"passing,omitempty"`
	// Unsettled says why what was read cannot be believed yet.
	Unsettled string `json:"unsettled,omitempty"`
}

// Soaking is a cluster with what was changed on it.
type Soaking struct {
	Cluster provider.Cluster `json:"cluster"`
	Changed plan.Wishes      `json:"changed"`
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
