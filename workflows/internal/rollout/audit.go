package rollout

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

const auditEvery = 30 * time.Second

// inherited reports whether an earlier run of this rollout started the cluster, so that this one may never hear of it.
func (m *member) inherited() bool { return m.State == model.Running && !m.watched }

// audit looks up what no signal may tell: that a child of an earlier run was terminated, and whether an add-on is stuck.
func (r *rollout) audit(ctx workflow.Context) {
	if r.auditing || !slices.ContainsFunc(r.Members, func(m *member) bool { return m.inherited() || len(m.Stuck) > 0 }) {
		return
	}
	now := workflow.Now(ctx)
	if r.AuditAt = cmp.Or(r.AuditAt, now.Add(auditEvery)); now.Before(r.AuditAt) {
		r.wakeAt(ctx, r.AuditAt, "look for terminated and stuck clusters")
		return
	}
	r.auditing = true
	r.errand(ctx, func(ctx workflow.Context) {
		r.auditClosed(ctx)
		r.auditStuck(ctx)
		r.auditing, r.AuditAt = false, time.Time{}
	})
}

func (r *rollout) auditClosed(ctx workflow.Context) {
	var runs []model.Execution
	var tickets []string
	for _, m := range r.where((*member).inherited) {
		runs, tickets = append(runs, model.Execution{WorkflowID: m.workflowID(), RunID: m.RunID}), append(tickets, m.Ticket)
	}
	if len(runs) == 0 {
		return
	}
	var results []model.ClusterResult
	call := r.batchCall(flow.Queue(ctx), "look for terminated clusters")
	_ = workflow.ExecuteActivity(call.On(ctx), flow.Do.FindClosed, runs).Get(ctx, &results) // the next audit asks again
	for i, result := range results {
		if result.Ticket = tickets[i]; result.State != "" {
			r.takeResult(ctx, result)
		}
	}
}

func (r *rollout) auditStuck(ctx workflow.Context) {
	// Most clusters finish before they are worth a look.
	longAgo := workflow.Now(ctx).Add(-4 * auditEvery)
	members := r.where(func(m *member) bool { return len(m.Stuck) > 0 || m.inherited() && m.Since.Before(longAgo) })
	if len(members) == 0 {
		return
	}
	clusters, before := make([]model.Cluster, len(members)), make([]member, len(members))
	for i, m := range members {
		clusters[i], before[i] = m.Cluster, *m
	}
	var stuck [][]model.StuckReport
	call := r.batchCall(flow.Queue(ctx), "look for stuck add-ons")
	_ = workflow.ExecuteActivity(call.On(ctx), flow.Do.FindStuck, clusters).Get(ctx, &stuck) // the next audit asks again
	for i, reports := range stuck {
		// Whatever was heard of it meanwhile is newer.
		if m := members[i]; m.State == before[i].State && len(m.Stuck) == len(before[i].Stuck) {
			r.setStuck(ctx, m, reports)
		}
	}
}
