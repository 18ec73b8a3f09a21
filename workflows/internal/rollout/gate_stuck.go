package rollout

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

// stuckGate starts nothing new while an add-on is disabled and cannot be brought back.
// A cluster that an earlier run left stuck may itself be tried.
func stuckGate(r *Roster, q question) hold {
	if q.load.stuck == nil || len(q.member.Stuck) > 0 {
		return hold{}
	}
	return r.stuckHold(q.load.stuck)
}

func (r *Roster) stuckHold(m *member) hold {
	return hold{code: model.CodeStuck, member: m, detail: m.Stuck[0].Reason, haltsAt: m.StuckSince.Add(r.Policy.RetryFor)}
}

// markStuck and markBack take an add-on's own word, which is quicker than an audit's.
func (r *rollout) markStuck(ctx workflow.Context, report model.StuckReport) {
	for _, m := range r.where(func(m *member) bool {
		return m.Cluster.Key() == report.Cluster && (m.State == model.Running || m.Orphaned)
	}) {
		r.setStuck(ctx, m, append(slices.Clone(m.Stuck), report))
	}
}

func (r *rollout) markBack(ctx workflow.Context, report model.StuckReport) {
	for _, m := range r.where(func(m *member) bool { return m.Cluster.Key() == report.Cluster }) {
		r.setStuck(ctx, m, slices.DeleteFunc(slices.Clone(m.Stuck), func(s model.StuckReport) bool { return s.Addon == report.Addon }))
	}
}

func (r *rollout) setStuck(ctx workflow.Context, m *member, stuck []model.StuckReport) {
	if len(stuck) == len(m.Stuck) {
		return
	}
	if len(m.Stuck) == 0 {
		m.StuckSince = workflow.Now(ctx)
	}
	reason := ""
	if m.Stuck = stuck; len(stuck) > 0 {
		reason = stuck[len(stuck)-1].Reason
	}
	if m.State == model.Running {
		m.Reason = reason
	}
	r.tell(ctx, "%s: %s", m.Cluster.Name, cmp.Or(reason, "no longer stuck"))
}

// leaveStuck stops waiting for a stuck cluster after retryFor, or an abort. Its reinstall goes on alone, and keeps the lock.
func (r *rollout) leaveStuck(ctx workflow.Context) {
	for _, m := range r.where(func(m *member) bool { return len(m.Stuck) > 0 }) {
		h := r.stuckHold(m)
		switch {
		case r.Stop == model.Aborted && m.State == model.Running:
			r.leave(ctx, m, model.Stopped, goesOnAlone(h.detail))
		case r.Stop != "" && m.State != model.Running:
		case workflow.Now(ctx).Before(h.haltsAt):
			r.heed(ctx, h)
		default:
			r.halt(ctx, h.code, r.gaveUp(h))
			r.leave(ctx, m, model.Failed, goesOnAlone(h.detail))
		}
	}
}

// leave gives a cluster its outcome without waiting for its workflow, which is told to start nothing more.
func (r *rollout) leave(ctx workflow.Context, m *member, state model.State, reason string) {
	r.cancel(ctx, m)
	if m.PutBack.State == model.GoingBack {
		m.Stuck = nil
		r.giveUpPutBack(ctx, m, reason)
		return
	}
	m.Touched = m.Touched || m.State == model.Running
	if m.State == model.Running {
		m.Changes = changesLeft(r.Plans[m.Plan], m, state)
		m.Unverified = m.Unverified || flow.Format(ctx) >= 3 && r.Wishes[m.Wishes].Checked()
	}
	m.Ticket, m.RunID, m.Stuck, m.Orphaned = "", "", nil, false
	r.conclude(ctx, m, state, reason)
}

// changesLeft is as much as the rollout knows of a cluster that it leaves. That cluster's own workflow will have the rest.
func changesLeft(planned model.Plan, m *member, state model.State) (changes []model.ChangeResult) {
	for _, change := range planned.Addons {
		result := model.ChangeResult{Subject: change.Wish.Name, Summary: change.Summary(), State: model.Running}
		if slices.ContainsFunc(m.Stuck, func(s model.StuckReport) bool { return s.Addon == change.Wish.Name }) {
			result.State, result.Code = state, model.CodeStuck
			result.Record = model.Record{BeganAt: m.Since, Wrote: true, Found: model.AddonState{Version: change.Observed.Version, Health: change.Observed.Health}}
		}
		changes = append(changes, result)
	}
	return changes
}
