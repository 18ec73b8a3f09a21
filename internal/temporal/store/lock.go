package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	enumspb "go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

// ReadLock says who holds a cluster. A Cluster workflow that was terminated
// holds it for as long as one of its changes goes on.
func ReadLock(ctx context.Context, c client.Client, cluster model.Cluster) (model.Lock, error) {
	var lock model.Lock
	described, err := c.DescribeWorkflowExecution(ctx, model.ClusterID(cluster), "")
	if IsNotFound(err) {
		return lock, nil
	}
	if err != nil {
		return lock, fmt.Errorf("look for another run on it: %w", err)
	}
	info := described.GetWorkflowExecutionInfo()
	for _, child := range described.GetPendingChildren() {
		saved, open, err := ReadSaved(ctx, c, model.Execution{WorkflowID: child.GetWorkflowId()})
		if err != nil {
			return lock, err
		}
		if open {
			lock.Changes = append(lock.Changes, child.GetWorkflowId())
		}
		if open && saved != nil {
			lock.Admits = append(lock.Admits, saved.Needs...)
		}
		if open && saved != nil && saved.Stuck != "" {
			lock.Stuck = append(lock.Stuck, saved.Report())
		}
	}
	switch {
	case info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING:
		lock.Holder = cmp.Or(info.GetParentExecution().GetWorkflowId(), "a repair")
	case len(lock.Changes) > 0:
		lock.Holder = lock.Changes[0]
	}
	if info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED {
		lock.TerminatedAt = info.GetCloseTime().AsTime()
	}
	return lock, nil
}

// ReadDisplaced finds the run that was the newest of its workflow ID until a Reset made the run reset.
func ReadDisplaced(ctx context.Context, c client.Client, reset model.Execution, own string) (model.Displaced, error) {
	var displaced model.Displaced
	runs, err := List(ctx, c, fmt.Sprintf("WorkflowId = %q", reset.WorkflowID))
	if err != nil {
		return displaced, fmt.Errorf("list the runs of %s: %w", reset.WorkflowID, err)
	}
	runs = slices.DeleteFunc(runs, func(run *workflowpb.WorkflowExecutionInfo) bool {
		return slices.Contains([]string{own, reset.RunID}, run.GetExecution().GetRunId())
	})
	if len(runs) == 0 {
		return displaced, fmt.Errorf("no earlier run of %s is listed yet", reset.WorkflowID)
	}
	newest := slices.MaxFunc(runs, func(a, b *workflowpb.WorkflowExecutionInfo) int {
		return a.GetStartTime().AsTime().Compare(b.GetStartTime().AsTime())
	})
	run := model.Execution{WorkflowID: reset.WorkflowID, RunID: newest.GetExecution().GetRunId()}
	described, err := c.DescribeWorkflowExecution(ctx, run.WorkflowID, run.RunID)
	if err != nil {
		return displaced, fmt.Errorf("describe %s: %w", run.WorkflowID, err)
	}
	for _, child := range described.GetPendingChildren() {
		displaced.Children = append(displaced.Children, child.GetWorkflowId())
	}
	displaced.Saved, _, err = ReadSaved(ctx, c, run)
	return displaced, err
}
