package store

import (
	"context"
	"fmt"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Survivor is a Cluster, Addon or Pool workflow that is open, though its rollout's run has closed.
type Survivor struct {
	Run  model.Execution
	Site model.Site
}

// Underway lists the workflows that have outlived a closed run, whether or not they have written yet.
func Underway(ctx context.Context, c client.Client, payloads converter.DataConverter, run Run) ([]Survivor, error) {
	open, err := List(ctx, c, fmt.Sprintf("ExecutionStatus = 'Running' AND WorkflowType IN ('%s', '%s', '%s') AND (RootWorkflowId = %q OR RootWorkflowId STARTS_WITH %q)",
		model.ClusterWorkflow, model.AddonWorkflow, model.PoolWorkflow, model.RolloutID(run.Name), model.ScheduleID(run.Name)+"-"))
	if err != nil {
		return nil, fmt.Errorf("list the changes that are still open: %w", err)
	}
	var survivors []Survivor
	for _, info := range open {
		var input struct {
			Site model.Site `json:"site"`
		}
		started, err := startEvent(ctx, c, executionOf(info))
		if err == nil {
			err = payloads.FromPayloads(started.GetInput(), &input)
		}
		if err != nil {
			return nil, fmt.Errorf("read the input of %s: %w", info.GetExecution().GetWorkflowId(), err)
		}
		// An earlier release's workflow does not name its run, so any that began before it may be the one.
		origin := input.Site.Origin.RunID
		if input.Site.Rollout == run.Name && (origin == run.ID || origin == "" && !startOf(info).Before(run.Progress.StartedAt)) {
			survivors = append(survivors, Survivor{Run: executionOf(info), Site: input.Site})
		}
	}
	return survivors, nil
}

// ReadChecks returns the checks of a Cluster workflow, given its run or one of its children's.
func ReadChecks(ctx context.Context, c client.Client, payloads converter.DataConverter, run model.Execution) ([]fleet.Check, error) {
	started, err := startEvent(ctx, c, run)
	if parent := started.GetParentWorkflowExecution(); err == nil && started.GetWorkflowType().GetName() != model.ClusterWorkflow && parent != nil {
		started, err = startEvent(ctx, c, model.Execution{WorkflowID: parent.GetWorkflowId(), RunID: parent.GetRunId()})
	}
	var input model.ClusterInput
	if err == nil {
		err = payloads.FromPayloads(started.GetInput(), &input)
	}
	if err != nil {
		return nil, fmt.Errorf("read the checks that went with %s: %w", run.WorkflowID, err)
	}
	return input.Checking.Checks, nil
}
