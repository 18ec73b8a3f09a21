package v1

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// auditEvery is how soon a terminated child is noticed after a continue-as-new.
const auditEvery = 30 * time.Second

// start begins one cluster's workflow, and follows it for as long as this run lasts.
func (r *rollout) start(ctx workflow.Context, i int) {
	m, now := r.Members[i], workflow.Now(ctx)
	ticket := fmt.Sprintf("%d@%d", i, now.UnixNano())
	if m.Waited == 0 {
		r.tell(ctx, "%s: started", m.Cluster.Name)
	}
	m.State, m.Reason, m.Since, m.RetryAt, m.Ticket, m.watched = model.Running, "", now, time.Time{}, ticket, true

	in := r.clusterInput(ctx, m)
	options := childAt(in.Site, model.ClusterID(m.Cluster), describePlan(r.Plans[m.Plan]))
	future := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), model.ClusterWorkflow, in)
	r.starting++
	r.errand(ctx, func(ctx workflow.Context) {
		var execution workflow.Execution
		err := future.GetChildWorkflowExecution().Get(ctx, &execution)
		r.starting--
		if isLocked(err) {
			r.settle(ctx, model.ClusterResult{Ticket: ticket, State: model.SetAside, Reason: lockedBy(ctx, options.WorkflowID)})
			return
		}
		if m.Ticket == ticket {
			m.RunID = execution.RunID
		}
		workflow.Go(ctx, func(ctx workflow.Context) {
			var result model.ClusterResult
			err := future.Get(ctx, &result)
			result = store.ClusterOutcome(result, err)
			result.Ticket = ticket
			r.settle(ctx, result)
		})
	})
}

func (r *rollout) clusterInput(ctx workflow.Context, m *member) model.ClusterInput {
	planned, source := r.Plans[m.Plan], model.SourceOf(r.Sources, m.Cluster)
	in := model.ClusterInput{
		Site: model.Site{
			Cluster: m.Cluster, Rollout: r.in.Fleet.Name, Queue: r.queueOf(ctx, m.Cluster),
			Settle: source.Settle, Grace: source.Grace, Features: r.Features,
		},
		Addons:    planned.Addons,
		Pools:     planned.Pools,
		PlannedAt: r.StartedAt,
		Expected:  map[string]time.Duration{},
		Ticket:    m.Ticket,
	}
	for _, change := range planned.Addons {
		in.Expected[change.Wish.Name] = r.ChangeTimes[changeKey(m, change)].typical()
	}
	return in
}

// changeKey is equal for changes that should take about as long.
func changeKey(m *member, change model.AddonChange) string {
	return strings.Join([]string{m.Cluster.Provider, change.Wish.Name, string(change.Route)}, " ")
}

func lockedBy(ctx workflow.Context, workflowID string) string {
	holder := "another run"
	step := workflow.WithScheduleToCloseTimeout(asking(ctx, "see who holds "+workflowID), model.AttemptTimeout)
	_ = workflow.ExecuteActivity(step, do.FindHolder, workflowID).Get(ctx, &holder) // only the name is at stake
	return "locked by " + holder
}

// settle takes a cluster's result. It may come twice, or from an earlier rollout of this name.
func (r *rollout) settle(ctx workflow.Context, result model.ClusterResult) {
	at := slices.IndexFunc(r.Members, func(m *member) bool { return m.Ticket == result.Ticket })
	if at < 0 || result.Ticket == "" {
		return
	}
	m := r.Members[at]
	m.Ticket, m.RunID, m.Cancelled, r.news = "", "", false, true
	r.learn(ctx, m, result)

	refusals := refusalsOf(r.Plans[m.Plan])
	switch {
	case result.State == model.SetAside:
		r.setAside(ctx, m, result.Reason)
	case result.State == model.Stopped && r.Stop != model.Aborted:
		r.conclude(ctx, m, model.Failed, "its workflow was cancelled")
	case refusals != "" && (result.State == model.Changed || result.State == model.Unchanged):
		r.conclude(ctx, m, model.Blocked, refusals)
	default:
		r.conclude(ctx, m, result.State, result.Reason)
	}
}

// learn keeps what was changed, and how long it took.
func (r *rollout) learn(ctx workflow.Context, m *member, result model.ClusterResult) {
	addons := r.Plans[m.Plan].Addons
	for i, change := range result.Changes {
		if i < len(m.Changes) && m.Changes[i].State == model.Changed && change.State != model.Failed {
			result.Changes[i] = m.Changes[i] // made before the cluster was set aside
		}
		m.Touched = m.Touched || change.State == model.Changed || change.State == model.Stopped
		if change.Seconds > 0 && i < len(addons) {
			if r.ChangeTimes == nil {
				r.ChangeTimes = map[string]samples{}
			}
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

// conclude gives a cluster its outcome, and halts the rollout once the failure budget is overspent.
func (r *rollout) conclude(ctx workflow.Context, m *member, state model.State, reason string) {
	if state == model.Unchanged && m.Touched {
		state = model.Changed
	}
	m.State, m.Reason, m.Since, m.RetryAt = state, reason, time.Time{}, time.Time{}
	m.Touched = m.Touched || state == model.Failed
	r.assigned = r.assigned && m.Touched
	r.tell(ctx, "%s", strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", m.Cluster.Name, state, reason), ": "))
	if state != model.Failed {
		return
	}
	budget := roundDown(r.in.Fleet.Rollout.MaxFailures, r.needy(everyone))
	if failed := r.counts().Failed; failed > budget {
		r.halt(ctx, fmt.Sprintf("%s failed, and maxFailures is %d. %s: %s", text.Count(failed, "cluster"), budget, m.Cluster.Name, reason))
	}
}

func (r *rollout) markStuck(ctx workflow.Context, report model.StuckReport) {
	for _, m := range r.Members {
		if m.State == model.Running && m.Cluster.Key() == report.Cluster {
			m.Reason = report.Reason
			r.tell(ctx, "%s: %s", m.Cluster.Name, report.Reason)
		}
	}
}

// audit looks up the children of earlier runs, since one that was terminated reports nothing.
func (r *rollout) audit(ctx workflow.Context) {
	inherited := func(m *member) bool { return m.State == model.Running && !m.watched }
	if r.auditing || !slices.ContainsFunc(r.Members, inherited) {
		return
	}
	now := workflow.Now(ctx)
	r.AuditAt = cmp.Or(r.AuditAt, now.Add(auditEvery))
	if now.Before(r.AuditAt) {
		r.wakeAt(ctx, r.AuditAt, "look for terminated clusters")
		return
	}
	var runs []model.Execution
	var tickets []string
	for _, m := range r.Members {
		if inherited(m) {
			runs, tickets = append(runs, model.Execution{WorkflowID: model.ClusterID(m.Cluster), RunID: m.RunID}), append(tickets, m.Ticket)
		}
	}
	r.auditing = true
	r.errand(ctx, func(ctx workflow.Context) {
		var results []model.ClusterResult
		step := batching(ctx, workflow.GetInfo(ctx).TaskQueueName, "look for terminated clusters")
		_ = workflow.ExecuteActivity(step, do.FindClosed, runs).Get(ctx, &results) // the next audit asks again
		for i, result := range results {
			if result.Ticket = tickets[i]; result.State != "" {
				r.settle(ctx, result)
			}
		}
		r.auditing, r.AuditAt = false, time.Time{}
	})
}

// cancelClusters asks each running cluster to stop as soon as that is safe.
func (r *rollout) cancelClusters(ctx workflow.Context) {
	for _, m := range r.Members {
		if m.State == model.Running && m.RunID != "" && !m.Cancelled {
			m.Cancelled = true
			request := workflow.RequestCancelExternalWorkflow(ctx, model.ClusterID(m.Cluster), m.RunID)
			r.errand(ctx, func(ctx workflow.Context) { _ = request.Get(ctx, nil) }) // it may have closed meanwhile
		}
	}
}

func describePlan(planned model.Plan) string {
	var subjects []string
	for _, change := range planned.Addons {
		subjects = append(subjects, change.Wish.Name)
	}
	for _, change := range planned.Pools {
		subjects = append(subjects, change.Subject())
	}
	return "change " + text.List(subjects, 4)
}
