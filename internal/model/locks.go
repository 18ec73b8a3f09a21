package model

// FoundLock is a cluster's Lock, or why that could not be read.
type FoundLock struct {
	Lock
	Problem string `json:"problem,omitempty"`
}

// Finished is a Cluster workflow's result, on its way to the named rollout.
type Finished struct {
	Rollout string        `json:"rollout"`
	Result  ClusterResult `json:"result"`
}
