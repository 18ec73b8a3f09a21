package rollout

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// takeResult takes a cluster's result. It may come twice, or from an earlier rollout of this name.
func (r *rollout) takeResult(ctx workflow.Context, result model.ClusterResult) {
	at := slices.IndexFunc(r.Members, func(m *member) bool { return m.Ticket == result.Ticket })
	if at < 0 || result.Ticket == "" {
		return
	}
	m := r.Members[at]
	if m.Orphaned = result.Code == model.CodeTerminated; !m.Orphaned {
		m.Stuck = nil
	}
	m.Ticket, m.RunID, m.Cancelled, r.news = "", "", false, true
	if m.PutBack.State != "" || result.PutBack.State != "" {
		r.takePutBack(ctx, m, result)
		return
	}
	known, rechecked := len(r.provenBy(m)), m.owesRecheck() && result.Checked.Passed
	r.takeChecked(m, result)
	r.learn(ctx, m, result)
	if result.State != model.Failed && (rechecked || len(r.provenBy(m)) > known) {
		r.prove(m)
		r.owesSoak(m)
	}

	refusals := r.Plans[m.Plan].Refusals
	switch {
	case r.takeHeld(ctx, m, result):
	case m.ReadFirst && rechecked:
		r.requeue(m)
		m.ReadFirst, m.Baseline = false, false
		r.tell(ctx, "%s: its checks pass", m.Cluster.Name)
	case result.State == model.SetAside:
		r.setAside(ctx, m, result.Reason)
	case result.State == model.Stopped && r.Stop != model.Aborted:
		r.conclude(ctx, m, model.Failed, "its workflow was cancelled")
	case len(refusals) > 0 && (result.State == model.Changed || result.State == model.Unchanged):
		r.conclude(ctx, m, model.Blocked, refusalsOf(refusals))
	default:
		r.conclude(ctx, m, result.State, result.Reason)
	}
	r.acquit(m)
}

// learn keeps what was changed, and how long it took.
func (r *rollout) learn(ctx workflow.Context, m *member, result model.ClusterResult) {
	addons := r.Plans[m.Plan].Addons
	for i, change := range result.Changes {
		if i < len(m.Changes) && m.Changes[i].State == model.Changed && change.State != model.Failed {
			result.Changes[i] = m.Changes[i] // made before the cluster was set aside
		}
		m.Touched = m.Touched || change.State == model.Changed || change.State == model.Stopped || change.Record.Wrote
		if change.Seconds > 0 && i < len(addons) {
			key := changeKey(m, addons[i])
			r.ChangeTimes[key] = r.ChangeTimes[key].with(change.Seconds)
		}
	}
	if result.Changes != nil {
		m.Changes = result.Changes
	}
	if result.State == model.Changed {
		r.ClusterTimes = r.ClusterTimes.with(int(workflow.Now(ctx).Sub(m.Since) / time.Second))
	}
}

// conclude gives a cluster its outcome.
func (r *rollout) conclude(ctx workflow.Context, m *member, state model.State, reason string) {
	if state == model.Unchanged && m.Touched {
		state = model.Changed
	}
	m.State, m.Reason, m.Since, m.RetryAt = state, reason, time.Time{}, time.Time{}
	m.Touched = m.Touched || state == model.Failed
	if state != model.Changed && r.wave(m.Wave).Count.Value > 0 {
		r.staged = false
	}
	r.tell(ctx, "%s", describeOutcome(m))
	if state == model.Failed {
		r.spendBudget(ctx, m)
	}
}

// spendBudget follows a cluster's failure, and halts the rollout once the failure budget is overspent.
func (r *rollout) spendBudget(ctx workflow.Context, m *member) {
	if failed := len(r.where((*member).failed)); failed > r.Limits.MaxFailures {
		r.halt(ctx, model.CodeOverBudget, overBudget(failed, r.Limits.MaxFailures, m))
	}
}

// requeue has the cluster wait for its turn. Its next start is news to the log.
func (r *rollout) requeue(m *member) {
	m.State, m.Retrying, r.staged = model.Pending, false, false
}

// setAside lets the others go on, and blocks the cluster once retryFor is spent.
// Time in which it could not be tried, as outside a window, is not counted.
func (r *rollout) setAside(ctx workflow.Context, m *member, reason string) {
	now, retryFor := workflow.Now(ctx), r.Policy.RetryFor
	m.Waited += now.Sub(m.Since)
	if m.Waited >= retryFor && len(m.Stuck) == 0 {
		r.conclude(ctx, m, model.Blocked, triedFor(reason, retryFor))
		return
	}
	delay := retryDelay(m.Waited, retryFor)
	m.State, m.Reason, m.RetryAt = model.SetAside, reason, now.Add(delay)
	m.Waited += delay
	r.staged = r.staged && r.wave(m.Wave).Count.Value == 0
	r.board.touch()
	if !m.Retrying {
		m.Retrying = true
		r.tell(ctx, "%s: set aside: %s", m.Cluster.Name, reason)
	}
}
