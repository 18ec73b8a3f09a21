package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
)

// Run is one run of a rollout as an operator knows it: a chain of Temporal's runs.
type Run struct {
	Name string
	// ID is that of the chain's first run, and LastRunID that of its newest.
	ID, LastRunID string
	Digest        string
	Open          bool
	ClosedAt      time.Time
	// Progress is the last that it showed. The phase of one that was terminated is model.Interrupted.
	Progress model.Progress
}

// ErrNoRun marks a name, or an ID, that Temporal has no run of.
var ErrNoRun = errors.New("no such run")

// Runs yields a rollout's runs, newest first. It ends with its first error.
func Runs(ctx context.Context, c client.Client, payloads converter.DataConverter, name string) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		for last, err := range chainEnds(ctx, c, name) {
			var run Run
			if err == nil {
				run, err = RunOf(payloads, last)
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// FindRun returns the run with that ID, which may also be of any later run in its chain. With no ID it returns the newest.
func FindRun(ctx context.Context, c client.Client, payloads converter.DataConverter, name, id string) (Run, error) {
	if id != "" {
		described, err := c.DescribeWorkflowExecution(ctx, model.RolloutID(name), id)
		_, malformed := errors.AsType[*serviceerror.InvalidArgument](err)
		if err != nil && !malformed && !IsNotFound(err) {
			return Run{}, err
		}
		// A long run's first part can pass its retention before its last.
		id = cmp.Or(described.GetWorkflowExecutionInfo().GetFirstRunId(), id)
	}
	for last, err := range chainEnds(ctx, c, name) {
		if err != nil {
			return Run{}, err
		}
		if id == "" || id == last.GetFirstRunId() {
			return RunOf(payloads, last)
		}
	}
	return Run{}, ErrNoRun
}

// chainEnds yields the last run of each chain, newest first. Only a description tells a run's chain.
func chainEnds(ctx context.Context, c client.Client, name string) iter.Seq2[*workflowpb.WorkflowExecutionInfo, error] {
	id := model.RolloutID(name)
	return func(yield func(*workflowpb.WorkflowExecutionInfo, error) bool) {
		seen := map[string]bool{}
		visit := func(runID string) bool {
			described, err := c.DescribeWorkflowExecution(ctx, id, runID)
			info := described.GetWorkflowExecutionInfo()
			if IsNotFound(err) || seen[info.GetFirstRunId()] {
				return true
			}
			seen[info.GetFirstRunId()] = true
			return yield(info, err) && err == nil
		}
		// A listing lags, and may not have the newest yet.
		if !visit("") {
			return
		}
		listed, err := List(ctx, c, fmt.Sprintf("WorkflowId = %q AND ExecutionStatus != 'ContinuedAsNew'", id))
		if err != nil {
			yield(nil, fmt.Errorf("list the runs of %s: %w", id, err))
			return
		}
		slices.SortFunc(listed, newestFirst)
		for _, run := range listed {
			if !visit(run.GetExecution().GetRunId()) {
				return
			}
		}
	}
}

// RunOf reads a chain from its last run, as a listing or a description has it. A listing may leave ID empty.
func RunOf(payloads converter.DataConverter, last *workflowpb.WorkflowExecutionInfo) (Run, error) {
	name, memo := model.RolloutName(last.GetExecution().GetWorkflowId()), last.GetMemo().GetFields()
	run := Run{
		Name: name, ID: last.GetFirstRunId(), LastRunID: last.GetExecution().GetRunId(),
		Open:     last.GetCloseTime() == nil || last.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW,
		Progress: model.Progress{Name: name, Phase: model.Listing, StartedAt: startOf(last)},
	}
	if err := cmp.Or(payloads.FromPayload(memo[model.DigestMemo], &run.Digest), payloads.FromPayload(memo[model.ProgressMemo], &run.Progress)); err != nil {
		return run, fmt.Errorf("read rollout %s, run %s: %w", name, run.LastRunID, err)
	}
	if run.Open {
		return run, nil
	}
	run.ClosedAt = last.GetCloseTime().AsTime()
	if run.Progress.Phase.Open() || last.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED {
		run.Progress.Phase, run.Progress.Waiting, run.Progress.Estimate = model.Interrupted, model.Wait{}, time.Time{}
	}
	return run, nil
}

// ReadInput returns what the run was started with. Once its first part has passed retention, that lacks the fleet's targets.
func ReadInput(ctx context.Context, c client.Client, payloads converter.DataConverter, run Run) (input model.RolloutInput, err error) {
	id := model.RolloutID(run.Name)
	started, err := startEvent(ctx, c, model.Execution{WorkflowID: id, RunID: run.ID})
	if IsNotFound(err) {
		started, err = startEvent(ctx, c, model.Execution{WorkflowID: id, RunID: run.LastRunID})
	}
	if err == nil {
		err = payloads.FromPayloads(started.GetInput(), &input)
	}
	if err == nil && input.Request.By == "" {
		input.Request.By, err = readStartedBy(ctx, c, payloads, run)
	}
	if err != nil {
		return input, fmt.Errorf("read the input of run %s: %w", run.ID, err)
	}
	return input, nil
}

// ReadReport returns what became of each cluster. A run that is open, or was terminated, has only its progress.
func ReadReport(ctx context.Context, c client.Client, payloads converter.DataConverter, run Run) (model.Report, error) {
	report := model.Report{Progress: run.Progress}
	if run.Open || run.Progress.Phase == model.Interrupted {
		return report, nil
	}
	closed, err := firstEvent(ctx, c, model.RolloutID(run.Name), run.LastRunID, enumspb.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT)
	if err == nil {
		err = payloads.FromPayloads(resultIn(closed), &report)
	}
	if err != nil {
		return report, fmt.Errorf("read the result of run %s: %w", run.ID, err)
	}
	return report, nil
}
