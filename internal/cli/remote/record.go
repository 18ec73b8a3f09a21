package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// Changes is store.Changes.
func (t *Temporal) Changes(ctx context.Context, filter store.ChangeFilter) iter.Seq2[model.Change, error] {
	return store.Changes(ctx, t.conn.Client, t.conn.DataConverter, filter)
}

// Runs is store.Runs.
func (t *Temporal) Runs(ctx context.Context, name string) iter.Seq2[store.Run, error] {
	return store.Runs(ctx, t.conn.Client, t.conn.DataConverter, name)
}

// FindRun is store.FindRun, with errors for an operator.
func (t *Temporal) FindRun(ctx context.Context, name, id string) (store.Run, error) {
	run, err := store.FindRun(ctx, t.conn.Client, t.conn.DataConverter, name, id)
	if !errors.Is(err, store.ErrNoRun) {
		return run, err
	}
	if _, err := t.describeRollout(ctx, name); err != nil {
		return run, err
	}
	return run, fmt.Errorf("rollout %s has no run %q, or none within retention; `starter history --rollout %[1]s` shows the runs that made changes", name, id)
}

// ReadInput is store.ReadInput.
func (t *Temporal) ReadInput(ctx context.Context, run store.Run) (model.RolloutInput, error) {
	return store.ReadInput(ctx, t.conn.Client, t.conn.DataConverter, run)
}

// RolloutRun is Rollout for any of the name's runs. With no ID it is the newest.
func (t *Temporal) RolloutRun(ctx context.Context, name, id string) (Rollout, error) {
	if id == "" {
		return t.Rollout(ctx, name)
	}
	run, err := t.FindRun(ctx, name, id)
	if err != nil {
		return Rollout{}, err
	}
	described, err := t.describe(ctx, model.RolloutID(name), run.LastRunID)
	if err != nil {
		return Rollout{}, err
	}
	newest, err := t.FindRun(ctx, name, "")
	if err != nil {
		return Rollout{}, err
	}
	r, err := t.read(ctx, described)
	r.Superseded = newest.ID != run.ID
	if r.Link != "" {
		r.Link += "/" + run.LastRunID
	}
	return r, err
}

// Retention is how long the namespace keeps a run that closes now.
func (t *Temporal) Retention(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, err := t.conn.Client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: t.conn.Namespace})
	if err != nil {
		return 0, fmt.Errorf("read the namespace's retention: %w", err)
	}
	return described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration(), nil
}
