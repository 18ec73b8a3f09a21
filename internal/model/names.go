// Package model is everything that Refit stores in Temporal: facts, plans, inputs
// and results. It does no I/O, and every name and JSON field in it is kept for good.
package model

import (
	"cmp"
	"strconv"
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

// ClusterPrefix begins each ClusterID.
const ClusterPrefix = "cluster/"

// ClusterID is the workflow ID that serves as the cluster's lock.
func ClusterID(cluster Cluster) string { return ClusterPrefix + cluster.Key() }

// GuestID is the workflow ID under which a stuck run's lock admits the install that it needs.
func GuestID(cluster Cluster) string { return ClusterID(cluster) + GuestSuffix }

// GuestSuffix tells a GuestID from a ClusterID.
const GuestSuffix = "/guest"

// ClusterKeyOf undoes ClusterID and GuestID.
func ClusterKeyOf(workflowID string) string {
	return strings.TrimSuffix(strings.TrimPrefix(workflowID, ClusterPrefix), GuestSuffix)
}

// AddonID is the workflow ID of any change to that add-on.
func AddonID(cluster Cluster, name string) string {
	return "addon/" + cluster.Key() + "/" + name
}

// PoolID is the workflow ID of any change to that pool.
func PoolID(cluster Cluster, name string) string {
	return "pool/" + cluster.Key() + "/" + name
}

// Format counts the releases that changed what a workflow does.
const Format = 3

const formatMark = "@format-"

// FormatQueue is the task queue that no worker of an earlier format polls. Such a worker ignores
// JSON that it does not know, so it must not get later work. The first format's is the configured queue.
func FormatQueue(taskQueue string, format int) string {
	if format == 1 {
		return configuredQueue(taskQueue)
	}
	return configuredQueue(taskQueue) + formatMark + strconv.Itoa(format)
}

// CurrentQueue is where runs start, and put their children and their questions to Temporal.
// It takes the configured task queue, or any FormatQueue of that.
func CurrentQueue(taskQueue string) string { return FormatQueue(taskQueue, Format) }

// QueueFormat undoes FormatQueue.
func QueueFormat(taskQueue string) int {
	for format := Format; format > 1; format-- {
		if strings.HasSuffix(taskQueue, formatMark+strconv.Itoa(format)) {
			return format
		}
	}
	return 1
}

func configuredQueue(taskQueue string) string {
	if format := QueueFormat(taskQueue); format > 1 {
		return strings.TrimSuffix(taskQueue, formatMark+strconv.Itoa(format))
	}
	return taskQueue
}

// AccountQueue is the task queue of the activities that call one account's API.
func AccountQueue(taskQueue, provider, account string) string {
	return configuredQueue(taskQueue) + "@" + provider + "/" + strings.ToLower(cmp.Or(account, fleet.DefaultAccount))
}

// EndpointQueue is named after an API's host. The first release's runs call the clouds through it.
func EndpointQueue(taskQueue, endpointID string) string { return taskQueue + "@" + endpointID }
