package store

import (
	"cmp"
	"context"
	"fmt"

	enumspb "go.temporal.io/api/enums/v1"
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

// ReadDisplaced reads the run that a Reset ended. reset is the run that the Reset started, and own is the caller's run ID.
func ReadDisplaced(ctx context.Context, c client.Client, reset model.Execution, own string) (model.Displaced, error) {
	var displaced model.Displaced
	runs, err := runsOf(ctx, c, reset.WorkflowID, own, reset.RunID)
	if err != nil {
		return displaced, err
	}
	if len(runs) == 0 {
		return displaced, fmt.Errorf("no earlier run of %s is listed yet", reset.WorkflowID)
	}
	run := executionOf(runs[0])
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
