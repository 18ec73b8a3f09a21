// Package model is everything that Refit stores in Temporal: facts, plans, inputs
// and results. It does no I/O, and every name and JSON field in it is kept for good.
package model

import "strings"

// Workflow types.
const (
	RolloutWorkflow   = "Rollout"
	ClusterWorkflow   = "Cluster"
	AddonWorkflow     = "Addon"
	PoolWorkflow      = "Pool"
	ScheduledWorkflow = "ScheduledRollout"
	NotifyWorkflow    = "Notify"
)

// Memo keys.
const (
	DigestMemo   = "digest"   // on a rollout: fleet.Fleet.Digest
	ProgressMemo = "progress" // on a rollout: Progress
	SavedMemo    = "saved"    // on an add-on that may be disabled: Saved
)

const rolloutPrefix = "rollout/"

// RolloutID is the workflow ID of the named rollout.
func RolloutID(name string) string { return rolloutPrefix + name }

// RolloutName undoes RolloutID.
func RolloutName(workflowID string) string { return strings.TrimPrefix(workflowID, rolloutPrefix) }

// ScheduleID is the ID of the named rollout's schedule, and the stem of its firings' IDs.
func ScheduleID(name string) string { return "schedule/" + name }

// ClusterID is the workflow ID that serves as the cluster's lock.
func ClusterID(cluster Cluster) string { return "cluster/" + cluster.Key() }

// AddonID is the workflow ID of any change to that add-on.
func AddonID(cluster Cluster, name string) string {
	return "addon/" + cluster.Key() + "/" + name
}

// PoolID is the workflow ID of any change to that pool.
func PoolID(cluster Cluster, name string) string {
	return "pool/" + cluster.Key() + "/" + name
}

// EndpointQueue is the task queue of the activities that spend one endpoint's request budget.
func EndpointQueue(taskQueue, endpointID string) string { return taskQueue + "@" + endpointID }
