package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// EveryRunning lists all the clusters that an open run is changing, of which its progress has a sample.
// If they cannot be listed just now, the sample has to do.
func (t *Temporal) EveryRunning(ctx context.Context, r Rollout) []model.ClusterReport {
	running := slices.Clone(r.Running)
	if !r.Open || r.Counts.Running <= len(running) {
		return running
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	runs, _ := store.List(ctx, t.conn.Client, fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus = 'Running'", model.ClusterWorkflow))
	for _, info := range runs {
		id := info.GetExecution().GetWorkflowId()
		if lockHolder(info, r) != "" || slices.ContainsFunc(r.Running, func(c model.ClusterReport) bool { return c.WorkflowID == id }) {
			continue
		}
		cluster := model.ClusterReport{WorkflowID: id, Name: strings.TrimPrefix(id, "cluster/"), State: model.Running}
		if name := info.GetSearchAttributes().GetIndexedFields()[store.ClusterAttribute.GetName()]; name != nil {
			_ = converter.GetDefaultDataConverter().FromPayload(name, &cluster.Name) // on an error, the cluster's key stays as its name
		}
		running = append(running, cluster)
	}
	return running
}

// lockHolder names who else holds a cluster's workflow, or returns "" if it is the run's own.
func lockHolder(cluster *workflowpb.WorkflowExecutionInfo, r Rollout) string {
	switch parent := cluster.GetParentExecution().GetWorkflowId(); {
	case parent == "":
		return "a repair"
	case parent != model.RolloutID(r.Name):
		return "rollout " + model.RolloutName(parent)
	case cluster.GetStartTime().AsTime().Before(r.StartedAt):
		return "an earlier run of this rollout"
	}
	return ""
}
