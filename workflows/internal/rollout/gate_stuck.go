package rollout

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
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

func (r *rollout) runningAs(clusterKey string) []*member {
	return r.where(func(m *member) bool { return m.State == model.Running && m.Cluster.Key() == clusterKey })
}

func (r *rollout) markStuck(ctx workflow.Context, report model.StuckReport) {
	for _, m := range r.runningAs(report.Cluster) {
		if len(m.Stuck) == 0 {
			m.StuckSince = workflow.Now(ctx)
		}
		m.Stuck, m.Reason = append(m.Stuck, report), report.Reason
		r.tell(ctx, "%s: %s", m.Cluster.Name, report.Reason)
	}
}

func (r *rollout) markBack(ctx workflow.Context, report model.StuckReport) {
	for _, m := range r.runningAs(report.Cluster) {
		if m.Stuck = slices.DeleteFunc(m.Stuck, func(s model.StuckReport) bool { return s.Addon == report.Addon }); len(m.Stuck) == 0 {
			m.Reason = ""
		}
		r.tell(ctx, "%s: %s is no longer stuck", m.Cluster.Name, report.Addon)
	}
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
	m.Touched = m.Touched || m.State == model.Running
	m.Ticket, m.RunID = "", ""
	r.conclude(ctx, m, state, reason)
}
