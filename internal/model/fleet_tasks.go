package model

// Discovered is all that a rollout learns before it reads any cluster.
type Discovered struct {
	Inventory Inventory `json:"inventory"`
	Features  Features  `json:"features,omitzero"`
	// Refusal says why the fleet cannot be rolled out, if so.
	Refusal string `json:"refusal,omitempty"`
	// Abandoned names, by cluster key, the add-ons that terminated runs left disabled.
	Abandoned map[string][]string `json:"abandoned,omitempty"`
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
}

// SurveyCluster is one cluster of a Survey, with its keys into Wishes and Consents.
type SurveyCluster struct {
	Cluster   Cluster  `json:"cluster"`
	Wishes    int      `json:"wishes,omitempty"`
	Consent   int      `json:"consent,omitempty"`
	Abandoned []string `json:"abandoned,omitempty"`
}

// Surveyed has a finding for each of the batch's clusters, in order.
type Surveyed struct {
	Findings []Finding       `json:"findings"`
	Plans    map[string]Plan `json:"plans,omitempty"`
	// Newest is the newest version of each add-on in the clusters' own catalogs.
	Newest Catalog `json:"newest,omitempty"`
}

// Finding is the digest of a cluster's plan, or why it could not be read.
type Finding struct {
	PlanKey   string `json:"plan,omitempty"`
	Problem   string `json:"problem,omitempty"`
	Transient bool   `json:"passing,omitempty"`
	// Stale says why what was read cannot be believed yet.
	Stale string `json:"unsettled,omitempty"`
}

// Soaking is a cluster with what was changed on it.
type Soaking struct {
	Cluster Cluster `json:"cluster"`
	Changed Wishes  `json:"changed"`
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
