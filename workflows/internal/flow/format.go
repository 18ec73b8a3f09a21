package flow

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// Format is the release whose commands this run follows: the one that ran its first task.
// A run on the current queue cannot have begun on an older worker, so it is spared the marker.
func Format(ctx workflow.Context) int {
	oldest := model.QueueFormat(workflow.GetInfo(ctx).TaskQueueName)
	if oldest == model.Format {
		return oldest
	}
	return max(int(workflow.GetVersion(ctx, "format", workflow.DefaultVersion, model.Format)), oldest)
}
