package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/wait"
)

// Disabled lists the add-ons that Refit disabled and has not seen enabled again.
func (t *Temporal) Disabled(ctx context.Context) ([]model.Disabled, error) {
	return store.FindDisabled(ctx, t.conn.Client)
}

// Kept is Disabled, and the add-ons whose settings a closed run kept in case they go.
func (t *Temporal) Kept(ctx context.Context) ([]model.Disabled, error) {
	return store.FindKept(ctx, t.conn.Client)
}

// KeptAsOf is Kept, once the listing shows all that the named rollout left.
func (t *Temporal) KeptAsOf(ctx context.Context, rollout string) ([]model.Disabled, error) {
	return store.FindKeptAsOf(ctx, t.conn.Client, model.RolloutID(rollout))
}

// Repair is a repair under way.
type Repair struct {
	Link string

	saved   model.Saved
	request model.Repair
	// workflowID and runID name the chain whose end is the repair's.
	workflowID, runID string
}

func addonID(saved model.Saved) string {
	return model.AddonID(saved.Site.Cluster, saved.Change.Wish.Name)
}

// StartRepair tells an open run what the operator wants, or starts one in place of a terminated run.
func (t *Temporal) StartRepair(ctx context.Context, d model.Disabled, request model.Repair) (Repair, error) {
	// The state may have changed while the prompt waited for an answer.
	now, err := store.ReadKept(ctx, t.conn.Client, addonID(d.Saved))
	if err != nil {
		return Repair{}, err
	}
	if now == nil || (now.State == model.Abandoned) != (d.State == model.Abandoned) {
		return Repair{}, errors.New("the add-on's state has just changed, so nothing was done; `starter repair` shows it now")
	}
	saved := now.Saved
	// The repair stays with the run that it mends, but nobody else asked for it or approved it.
	mended := saved.Site.Origin
	saved.Site.Origin = model.Origin{Request: model.Request{By: request.By, Reason: request.Reason}, RunID: mended.RunID, Wave: mended.Wave}
	r := Repair{saved: saved, request: request, workflowID: addonID(saved)}
	switch {
	case now.State != model.Abandoned:
		err = t.signalRepair(ctx, &r)
	case request.GiveUp:
		err = t.startRepair(ctx, &r, "release", model.AddonWorkflow, model.AddonInput{Site: saved.Site, Change: saved.Change, GiveUp: true})
	default:
		if err := t.requireFree(ctx, saved.Site.Cluster); err != nil {
			return r, err
		}
		r.workflowID = model.ClusterID(saved.Site.Cluster)
		input := model.ClusterInput{Site: saved.Site, Addons: []model.AddonChange{restoration(saved, request.Version)}, PlannedAt: time.Now()}
		err = t.startRepair(ctx, &r, "repair", model.ClusterWorkflow, input)
	}
	r.Link = t.link(r.workflowID)
	return r, err
}

// requireFree also sees a change that has outlived its cluster's terminated workflow.
func (t *Temporal) requireFree(ctx context.Context, cluster model.Cluster) error {
	lock, err := store.ReadLock(ctx, t.conn.Client, cluster)
	if err == nil && lock.Holder != "" {
		err = heldBy(cluster, lock.Holder)
	}
	return err
}

func heldBy(cluster model.Cluster, holder string) error {
	return fmt.Errorf("%s is locked by %s; try again when that has finished with the cluster", cluster.Name, holder)
}

// restoration keeps the wished settings only for the version that they were written for.
func restoration(saved model.Saved, version string) model.AddonChange {
	change := saved.Change
	if version == "" {
		version = saved.Version
	}
	if version != change.Wish.Version {
		change.Wish.Settings, change.Observed.UnmetSettings, change.FollowUp = nil, nil, ""
	}
	change.Route, change.After, change.Back, change.Wish.Version = model.Restore, nil, nil, version
	return change
}

func (t *Temporal) signalRepair(ctx context.Context, r *Repair) error {
	described, err := t.describe(ctx, r.workflowID, "")
	if err != nil {
		return err
	}
	r.runID = described.GetWorkflowExecutionInfo().GetFirstRunId()
	return t.conn.Client.SignalWorkflow(ctx, r.workflowID, "", model.RepairSignal, r.request)
}

func (t *Temporal) startRepair(ctx context.Context, r *Repair, verb, workflowType string, input any) error {
	summary := fmt.Sprintf("%s %s on %s, by %s", verb, r.saved.Change.Wish.Name, r.saved.Site.Cluster.Name, r.request.By)
	started, err := t.conn.Client.ExecuteWorkflow(ctx, t.startOptions(r.workflowID, text.Clip(text.Markdown(summary), 200)), workflowType, input)
	if is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
		return heldBy(r.saved.Site.Cluster, "another run")
	}
	if err == nil {
		r.runID = started.GetRunID()
	}
	return err
}

// AwaitRepair follows a repair until it ends, or has tried and is stuck again. It
// returns the state model.Running if ctx ends first.
func (t *Temporal) AwaitRepair(ctx context.Context, r Repair, show func(steps []Step, notice string)) (model.ChangeResult, error) {
	for wait.For(ctx, pollInterval) == nil {
		result, err := t.lookAtRepair(ctx, r, show)
		switch {
		case ctx.Err() != nil:
		case transient(err):
			show(nil, t.lostServer())
		case err != nil || result.State != model.Running:
			return result, err
		}
	}
	return model.ChangeResult{State: model.Running}, nil
}

func (t *Temporal) lookAtRepair(ctx context.Context, r Repair, show func([]Step, string)) (model.ChangeResult, error) {
	running := model.ChangeResult{State: model.Running}
	own, err := t.describeChain(ctx, r.workflowID, r.runID, r.runID)
	if err != nil {
		return running, err
	}
	if info := own.GetWorkflowExecutionInfo(); !isOpen(info.GetStatus()) {
		return t.repairResult(ctx, r, info.GetExecution().GetRunId()), nil
	}
	addon, err := t.describe(ctx, addonID(r.saved), "")
	if err != nil || !isOpen(addon.GetWorkflowExecutionInfo().GetStatus()) {
		show(nil, t.stall(own, time.Time{}))
		return running, err
	}
	var saved model.Saved
	if err := t.readMemo(addon.GetWorkflowExecutionInfo().GetMemo(), model.SavedMemo, &saved); err != nil {
		return running, err
	}
	// A round that began before the signal has not tried the chosen version.
	resting := addon.GetPendingWorkflowTask() == nil && len(addon.GetPendingActivities()) == 0
	tried := r.request.Version == "" || slices.Contains(saved.Tried, r.request.Version)
	if resting && saved.Stuck != "" && !r.request.GiveUp && (!saved.Gone || tried) {
		return model.ChangeResult{State: model.Failed, Reason: "it is still disabled, and Refit keeps trying: " + saved.Stuck}, nil
	}
	step := t.activityOf(addon)
	step.Cluster, step.Subject = r.saved.Site.Cluster.Name, r.saved.Change.Wish.Name
	show([]Step{step}, t.stall(addon, time.Time{}))
	return running, nil
}

// repairResult judges the repair, not the change that got stuck: that one has
// failed even when the operator got just what they asked for.
func (t *Temporal) repairResult(ctx context.Context, r Repair, runID string) model.ChangeResult {
	result := t.changeResult(ctx, r, runID)
	givenUp := r.request.GiveUp && (result.State == model.Unchanged || result.Code == model.CodeGivenUp)
	restored := result.Code == model.CodeFellBack && (r.request.Version == "" || plan.SameVersion(r.request.Version, result.Version))
	switch {
	case givenUp:
		return model.ChangeResult{State: model.Changed}
	case !r.request.GiveUp && (restored || result.State == model.Unchanged):
		result.State, result.Reason = model.Changed, ""
	case r.request.GiveUp:
		result.State, result.Reason = model.Failed, strings.TrimSuffix("its run ended before --release took effect: "+result.Reason, ": ")
	}
	return result
}

func (t *Temporal) changeResult(ctx context.Context, r Repair, runID string) (result model.ChangeResult) {
	closed := t.conn.Client.GetWorkflow(ctx, r.workflowID, runID)
	if r.workflowID != addonID(r.saved) {
		var cluster model.ClusterResult
		err := closed.Get(ctx, &cluster)
		if cluster = store.ClusterOutcome(cluster, err); len(cluster.Changes) > 0 {
			return cluster.Changes[0]
		}
		return model.ChangeResult{State: cluster.State, Reason: cluster.Reason}
	}
	err := closed.Get(ctx, &result)
	if err == nil {
		return result
	}
	if recovered, ok := store.ResultOf[model.ChangeResult](err); ok {
		return recovered
	}
	return model.ChangeResult{State: model.Failed, Reason: store.Message(err)}
}
