// Package rollback reads what a rollout changed from the record, and what it would take to put
// that back. The CLI's plan and a rollback's own listing and survey all go through it.
package rollback

import (
	"context"
	"fmt"
	"slices"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
)

// Record is what Temporal holds of past runs.
type Record struct {
	Client   client.Client
	Payloads converter.DataConverter
}

// Input makes the rollout that puts back the run with that ID or, with none, the latest attempt
// at the change. It fills in the runs that asked lacks. It needs no cloud credentials.
func (r Record) Input(ctx context.Context, asked model.Rollback, runID string) (model.RolloutInput, error) {
	runs, err := r.pick(ctx, asked.Of, runID)
	if err != nil {
		return model.RolloutInput{}, err
	}
	original, err := store.ReadInput(ctx, r.Client, r.Payloads, runs[0])
	if err != nil {
		return model.RolloutInput{}, err
	}
	if undone := original.Rollback; undone != nil {
		return model.RolloutInput{}, fmt.Errorf("%s is itself a rollback. To go forward again, lift its bans (`starter ban list`), and run the change of %s again", asked.Of, undone.Of)
	}
	for _, run := range slices.Backward(runs) {
		asked.Runs = append(asked.Runs, run.ID)
	}
	asked.Since = runs[len(runs)-1].Progress.StartedAt
	found, err := r.read(ctx, asked)
	if err != nil {
		return model.RolloutInput{}, err
	}
	if _, err := plan.NarrowRollback(found.touched, asked); err != nil {
		return model.RolloutInput{}, err
	}
	// The first attempt had the most clusters left to change, so its percentages say best what the file meant.
	policy := plan.RollbackPolicy(original.Fleet.Rollout, runs[len(runs)-1].Progress, found.touched)
	return model.RolloutInput{Fleet: fleet.Fleet{Version: 1, Name: model.RollbackName(asked.Of), Rollout: policy}, Rollback: &asked}, nil
}

// pick returns the runs to put back, newest first.
func (r Record) pick(ctx context.Context, name, runID string) ([]store.Run, error) {
	run, err := store.FindRun(ctx, r.Client, r.Payloads, name, "")
	switch {
	case err != nil:
		return nil, err
	case run.Open:
		return nil, fmt.Errorf("rollout %s is still open, so it may change more. End it first with `starter abort %[1]s`, and run this again once `starter watch %[1]s` returns", name)
	}
	if err := store.AwaitVisible(ctx, r.Client, model.RolloutID(name)); err != nil {
		return nil, err
	}
	if runID == "" {
		return r.latestAttempt(ctx, run)
	}
	if run, err = store.FindRun(ctx, r.Client, r.Payloads, name, runID); err != nil {
		return nil, err
	}
	wrote, err := r.wrote(ctx, run)
	if err == nil && !wrote {
		err = fmt.Errorf("run %s of %s changed nothing that is still on record; `starter history --rollout %[2]s` shows the runs that did", run.ID, name)
	}
	return []store.Run{run}, err
}

// latestAttempt is the newest run that wrote, and the unfinished runs of the same file that wrote just before it.
func (r Record) latestAttempt(ctx context.Context, newest store.Run) (runs []store.Run, err error) {
	for run, err := range store.Runs(ctx, r.Client, r.Payloads, newest.Name) {
		if err != nil {
			return nil, err
		}
		if len(runs) > 0 {
			if finished, err := r.finished(ctx, run); finished || err != nil {
				return runs, err
			}
		}
		switch wrote, err := r.wrote(ctx, run); {
		case err != nil:
			return nil, err
		case !wrote:
		case len(runs) > 0 && !model.SameFile(run.Digest, runs[0].Digest):
			return runs, nil
		default:
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("no run of %s has changed anything that is still on record, so there is nothing to put back", newest.Name)
	}
	return runs, nil
}

// finished reports whether the run ends an attempt: it succeeded, or is a firing that ended incomplete.
// Without the latter, one cluster that is always blocked would make all of a schedule's firings one attempt.
func (r Record) finished(ctx context.Context, run store.Run) (bool, error) {
	if run.Progress.Phase != model.Incomplete {
		return run.Progress.Phase == model.Succeeded, nil
	}
	input, err := store.ReadInput(ctx, r.Client, r.Payloads, run)
	return input.Scheduled, err
}

// wrote also counts a change that has outlived its run, and may yet write.
func (r Record) wrote(ctx context.Context, run store.Run) (bool, error) {
	if run.Progress.Phase == model.Succeeded && run.Progress.Counts.Changed+run.Progress.Counts.Skipped == 0 {
		return false, nil
	}
	underway, err := store.Underway(ctx, r.Client, r.Payloads, run)
	if err != nil || len(underway) > 0 {
		return err == nil, err
	}
	for _, err := range store.Changes(ctx, r.Client, r.Payloads, store.ChangeFilter{Rollout: run.Name, RunID: run.ID, Since: run.Progress.StartedAt}) {
		return err == nil, err
	}
	return false, nil
}
