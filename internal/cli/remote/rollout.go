package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// Rollout is one run of a rollout at one moment.
type Rollout struct {
	model.Progress
	// RunID is that of the first run of the chain, so continuing as new does not move it.
	RunID    string
	Open     bool
	ClosedAt time.Time
	// Superseded says that the name has a later run.
	Superseded bool
	// Clusters is every cluster's outcome, once the run has closed with a report.
	Clusters []model.ClusterReport
	Steps    []Step
	// Notice says why nothing moves, when the cause is Temporal or its workers.
	Notice string
	Link   string

	digest, latestRunID string
}

// ErrNoRollout marks a name that Temporal has no run of.
var ErrNoRollout = errors.New("no rollout is named")

// Rollout reads the newest run of the name, without its steps.
func (t *Temporal) Rollout(ctx context.Context, name string) (Rollout, error) {
	described, err := t.describeRollout(ctx, name)
	if err != nil {
		return Rollout{}, err
	}
	return t.read(ctx, described)
}

func (t *Temporal) describeRollout(ctx context.Context, name string) (*description, error) {
	described, err := t.describe(ctx, model.RolloutID(name), "")
	if store.IsNotFound(err) {
		return nil, fmt.Errorf("%w %q; `starter status` lists them all", ErrNoRollout, name)
	}
	return described, err
}

func (t *Temporal) read(ctx context.Context, described *description) (Rollout, error) {
	r, err := t.summarise(described.GetWorkflowExecutionInfo())
	switch {
	case err != nil:
		return r, err
	case r.Open:
		r.Notice = cmp.Or(t.stall(described, r.UpdatedAt), t.listingFailure(described))
		return r, nil
	}
	return r, t.addReport(ctx, &r)
}

// summarise reads what both a listing and a description hold.
func (t *Temporal) summarise(info *workflowpb.WorkflowExecutionInfo) (Rollout, error) {
	run, err := store.RunOf(t.conn.DataConverter, info)
	r := t.rolloutOf(run)
	if !r.Open && r.Phase == model.Interrupted {
		r.Reason = "its workflow was terminated; clusters that were changing go on by themselves, and running the same command again does what is left"
	}
	return r, err
}

func (t *Temporal) rolloutOf(run store.Run) Rollout {
	return Rollout{
		Progress: run.Progress, RunID: run.ID, Open: run.Open, ClosedAt: run.ClosedAt,
		Link: t.link(model.RolloutID(run.Name)), digest: run.Digest, latestRunID: run.LastRunID,
	}
}

func (t *Temporal) addReport(ctx context.Context, r *Rollout) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var report model.Report
	err := t.conn.Client.GetWorkflow(ctx, model.RolloutID(r.Name), r.latestRunID).Get(ctx, &report)
	if err != nil && !is[*temporal.WorkflowExecutionError](err) {
		return fmt.Errorf("read the run's result: %w", err)
	}
	reported := err == nil
	if err != nil {
		report, reported = store.ResultOf[model.Report](err)
	}
	if reported {
		r.Progress, r.Clusters = report.Progress, report.Clusters
	} else if !temporal.IsTerminatedError(err) {
		r.Reason = store.Message(err)
	}
	return nil
}

// Rollouts lists the newest run of each rollout: the open ones first, then the latest.
func (t *Temporal) Rollouts(ctx context.Context) ([]Rollout, error) {
	runs, err := store.List(ctx, t.conn.Client, fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus != 'ContinuedAsNew'", model.RolloutWorkflow))
	if err != nil {
		return nil, fmt.Errorf("list the rollouts: %w", err)
	}
	newest := map[string]*workflowpb.WorkflowExecutionInfo{}
	for _, info := range runs {
		id := info.GetExecution().GetWorkflowId()
		if info.GetStartTime().AsTime().After(newest[id].GetStartTime().AsTime()) {
			newest[id] = info
		}
	}
	var rollouts []Rollout
	for _, info := range newest {
		r, err := t.summarise(info)
		if err != nil {
			return nil, err
		}
		rollouts = append(rollouts, r)
	}
	now := time.Now()
	slices.SortFunc(rollouts, func(a, b Rollout) int {
		return cmp.Or(cmp.Or(b.ClosedAt, now).Compare(cmp.Or(a.ClosedAt, now)), cmp.Compare(a.Name, b.Name))
	})
	return rollouts, nil
}

// Attempts is the named rollout's runs since it last succeeded.
func (t *Temporal) Attempts(name string) *store.Attempts {
	return &store.Attempts{Client: t.conn.Client, Payloads: t.conn.DataConverter, RolloutID: model.RolloutID(name)}
}

// Attach finds the open run of this very change. An open run of another one is an error.
func (t *Temporal) Attach(ctx context.Context, input model.RolloutInput) (r Rollout, found bool, err error) {
	name := input.Fleet.Name
	described, err := t.describeRollout(ctx, name)
	if errors.Is(err, ErrNoRollout) || err == nil && !isOpen(described.GetWorkflowExecutionInfo().GetStatus()) {
		return r, false, nil
	}
	if err == nil {
		r, err = t.read(ctx, described)
	}
	if err == nil && r.digest != input.Digest() {
		err = fmt.Errorf("rollout %s is still running a different change (run %s, started %s).\n"+
			"Wait for it with `starter watch %[1]s`, or end it with `starter abort %[1]s`. Then run this command again",
			name, r.RunID, r.StartedAt.Local().Format("2006-01-02 15:04 MST"))
	}
	return r, err == nil, err
}

// Start starts the rollout, or attaches if the same change was started meanwhile.
func (t *Temporal) Start(ctx context.Context, input model.RolloutInput) (r Rollout, attached bool, err error) {
	// Once the request is out, Ctrl-C must not leave it unknown whether a run began.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	name := input.Fleet.Name
	options := t.startOptions(model.RolloutID(name), text.Clip(text.Markdown(name+", started by "+input.Request.By), 200))
	options.Memo = map[string]any{model.DigestMemo: input.Digest()}
	for {
		started, err := t.conn.Client.ExecuteWorkflow(ctx, options, model.RolloutWorkflow, input)
		if err == nil {
			progress := model.Progress{Name: name, Phase: model.Listing, StartedAt: time.Now()}
			return Rollout{Progress: progress, RunID: started.GetRunID(), Open: true, Link: t.link(options.ID), latestRunID: started.GetRunID()}, false, nil
		}
		if !is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
			return r, false, fmt.Errorf("start rollout %s: %w; run the same command again, which attaches to the run if it did start", name, err)
		}
		if r, attached, err = t.Attach(ctx, input); attached || err != nil {
			return r, attached, err
		}
	}
}

// Unverified returns the clusters that the fleet's earlier runs wrote to, and that have not passed their checks since.
func (t *Temporal) Unverified(ctx context.Context, f fleet.Fleet) (model.Unverified, error) {
	if !model.HasChecks(f) {
		return nil, nil
	}
	return store.ReadUnverified(ctx, t.conn.Client, f.Name)
}
