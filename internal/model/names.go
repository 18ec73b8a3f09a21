// Package model is everything that Refit stores in Temporal: facts, plans, inputs
// and results. It does no I/O, and every name and JSON field in it is kept for good.
package model

import (
	"cmp"
	"strings"

	"github.com/refit/refit/fleet"
)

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
	DigestMemo     = "digest"     // on a rollout: fleet.Fleet.Digest
	ProgressMemo   = "progress"   // on a rollout: Progress
	UnverifiedMemo = "unverified" // on a rollout with checks: Unverified
	SavedMemo      = "saved"      // on an add-on that may be disabled: Saved
	SpareMemo      = "spare"      // on an add-on that is listed, and may yet go: Saved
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

// GuestID is the workflow ID under which a stuck run's lock admits the install that it needs.
func GuestID(cluster Cluster) string { return ClusterID(cluster) + GuestSuffix }

// GuestSuffix tells a GuestID from a ClusterID.
const GuestSuffix = "/guest"

// AddonID is the workflow ID of any change to that add-on.
func AddonID(cluster Cluster, name string) string {
	return "addon/" + cluster.Key() + "/" + name
}

// PoolID is the workflow ID of any change to that pool.
func PoolID(cluster Cluster, name string) string {
	return "pool/" + cluster.Key() + "/" + name
}

// formatSuffix marks the task queue that only workers of this format poll. An
// older worker ignores JSON that it does not know, so it must not get such work.
const formatSuffix = "@format-2"

// CurrentQueue is where a run puts its children and its questions to Temporal.
// It takes the configured task queue, or CurrentQueue of that.
func CurrentQueue(taskQueue string) string { return configuredQueue(taskQueue) + formatSuffix }

// QueueFor is where a rollout of the fleet starts. An older worker would pass over its checks.
func QueueFor(taskQueue string, f fleet.Fleet) string {
	if HasChecks(f) {
		return CurrentQueue(taskQueue)
	}
	return taskQueue
}

// IsCurrentQueue reports whether no older worker can have had a run on this queue.
func IsCurrentQueue(taskQueue string) bool { return strings.HasSuffix(taskQueue, formatSuffix) }

func configuredQueue(taskQueue string) string { return strings.TrimSuffix(taskQueue, formatSuffix) }

// AccountQueue is the task queue of the activities that call one account's API.
func AccountQueue(taskQueue, provider, account string) string {
	return configuredQueue(taskQueue) + "@" + provider + "/" + strings.ToLower(cmp.Or(account, fleet.DefaultAccount))
}

// EndpointQueue is named after an API's host. The first release's runs call the clouds through it.
func EndpointQueue(taskQueue, endpointID string) string { return taskQueue + "@" + endpointID }
