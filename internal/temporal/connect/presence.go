package connect

import (
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
)

// PresenceExpiry is how long after its last poll of a PresenceQueue a worker counts as gone.
const PresenceExpiry = 20 * time.Second

// PresenceQueue is the empty queue that the workers of a task queue poll, so that they can be counted.
// It is sticky, as those are never partitioned.
func PresenceQueue(taskQueue string) *taskqueuepb.TaskQueue {
	return &taskqueuepb.TaskQueue{Name: taskQueue + "/workers", Kind: enumspb.TASK_QUEUE_KIND_STICKY, NormalName: taskQueue}
}
