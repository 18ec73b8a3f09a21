package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	surveyBatch = 25
	// A worker keeps a batch however short of budget it is, so small ones spread more evenly.
	limitedSurveyBatch = 5
	// mostSurveys is enough batches at once to use every worker's share of the budget.
	mostSurveys = 12
	// The bounds on the time that a batch of reads may take, its wait in the queue included.
	shortestBatch, longestBatch = 3 * time.Minute, 10 * time.Minute
)

func (r *Roster) batchCall(queue, step string) flow.Call {
	return flow.Call{Step: step, Queue: queue, Priority: flow.ReadPriority, Within: min(max(r.Policy.RetryFor, shortestBatch), longestBatch)}
}

// survey reads the clusters that have no plan yet, a batch of one account at a time.
func (r *rollout) survey(ctx workflow.Context) {
	now := workflow.Now(ctx)
	var due []*member
	var next time.Time
	for _, m := range r.Members {
		switch {
		case m.Plan != "" || m.surveying || m.State != model.Unread && m.State != model.SetAside:
		case m.RetryAt.After(now):
			next = earliest(next, m.RetryAt)
		default:
			due = append(due, m)
		}
	}
	if r.HeadStart {
		slices.SortStableFunc(due, func(a, b *member) int { return a.surveyRank() - b.surveyRank() })
	}
	r.wakeAt(ctx, next, "read the clusters that were set aside")
	for len(due) > 0 && r.surveys < r.surveysAtOnce(ctx) && r.maySurvey(ctx) {
		size := surveyBatch
		if model.SourceOf(r.Sources, due[0].Cluster).Rate > 0 {
			size = limitedSurveyBatch
		}
		var batch []*member
		batch, due = takeBatch(due, size)
		in := r.surveyOf(batch)
		if !r.maySend(ctx, in.Settings.Size()) {
			return
		}
		for _, m := range batch {
			m.surveying = true
		}
		r.surveys++
		r.errand(ctx, func(ctx workflow.Context) {
			r.surveyBatch(ctx, batch, in)
			r.surveys--
		})
	}
}

// takeBatch splits off up to size members that share the first one's account.
func takeBatch(members []*member, size int) (batch, rest []*member) {
	first := members[0].Cluster
	for _, m := range members {
		if len(batch) < size && m.Cluster.Provider == first.Provider && m.Cluster.Account == first.Account {
			batch = append(batch, m)
		} else {
			rest = append(rest, m)
		}
	}
	return batch, rest
}

func (r *rollout) surveyOf(batch []*member) model.Survey {
	in := model.Survey{
		Catalog:   model.SourceOf(r.Sources, batch[0].Cluster).Catalog,
		Wishes:    map[int]model.Wishes{},
		Settings:  model.SettingsTable{},
		Consents:  map[int]model.Consent{},
		Bound:     r.Consents != nil,
		Scheduled: r.in.Scheduled,
		Rollback:  r.in.Rollback,
	}
	if saved := r.in.Saved; saved != nil {
		in.Offered = saved.Offered[batch[0].Cluster.Provider]
	}
	// Once a cluster may have been changed, no newer version may be chosen.
	if r.Surveyed {
		in.Ceilings = r.Ceilings
	}
	for _, m := range batch {
		in.Clusters = append(in.Clusters, model.SurveyCluster{Cluster: m.Cluster, Wishes: m.Wishes, Consent: m.Consent, Abandoned: m.Abandoned, Spare: m.Spare})
		wishes := r.Wishes[m.Wishes]
		in.Wishes[m.Wishes] = wishes
		for _, wish := range wishes.Addons {
			in.Settings.Share(r.Settings, wishes.SettingsKeys[wish.Name])
		}
		if in.Bound {
			in.Consents[m.Consent] = r.Consents[m.Consent]
		}
	}
	return in
}

func (r *rollout) surveyBatch(ctx workflow.Context, batch []*member, in model.Survey) {
	var surveyed model.Surveyed
	first, began := batch[0].Cluster, workflow.Now(ctx)
	call := r.batchCall(flow.QueueOf(ctx, first), fmt.Sprintf("survey %s, from %s", text.Count(len(batch), "cluster"), first.Name))
	survey := flow.Do.PlanClusters
	if flow.Format(ctx) < 3 {
		survey = flow.Do.SurveyClusters
	}
	err := workflow.ExecuteActivity(call.On(r.reading), survey, in).Get(ctx, &surveyed)
	if len(surveyed.Newest) > 0 {
		r.Ceilings = flow.Decide(ctx, func() model.Catalog { return plan.Raise(r.Ceilings, surveyed.Newest) })
	}
	maps.Copy(r.Settings, surveyed.Settings) //workflowcheck:ignore the order makes no difference
	// Time with no worker running is not the cluster's to answer for.
	since := workflow.Now(ctx).Add(-min(workflow.Now(ctx).Sub(began), call.Within))
	for i, m := range batch {
		m.surveying, m.Since = false, since
		switch {
		case m.State != model.Unread && m.State != model.SetAside, err != nil && r.Stop != "":
		case err != nil:
			r.setAside(ctx, m, "it cannot be read: "+store.Message(err))
		default:
			r.takeFinding(ctx, m, surveyed.Findings[i], surveyed.Plans[surveyed.Findings[i].PlanKey])
		}
	}
	r.board.touch()
	if counts := r.counts(); !r.Surveyed && counts.Unread == 0 {
		r.Surveyed, r.staged = true, false
		r.tell(ctx, "surveyed: %s", counts.Words())
	}
}

func (r *rollout) takeFinding(ctx workflow.Context, m *member, finding model.Finding, planned model.Plan) {
	if finding.Suspect && !planned.HasChanges() {
		m.BrokenSince = cmp.Or(m.BrokenSince, workflow.Now(ctx))
	} else if finding.PlanKey != "" {
		m.BrokenSince = time.Time{}
	}
	switch {
	case finding.Stale != "":
		r.setAside(ctx, m, finding.Stale)
		return
	case finding.Transient:
		r.setAside(ctx, m, "it cannot be read: "+finding.Problem)
		return
	case finding.Problem != "":
		r.conclude(ctx, m, model.Blocked, finding.Problem)
		return
	}
	r.warnOf(ctx, m, planned)
	r.Plans[finding.PlanKey] = planned
	m.Plan, m.Suspect, m.Needy, m.Changes = finding.PlanKey, finding.Suspect, planned.HasChanges(), nil
	m.Reason, m.Since, m.RetryAt = "", time.Time{}, time.Time{}
	r.requeue(m)
	switch {
	case m.Needy, m.Recheck:
	case len(planned.Refusals) > 0:
		r.conclude(ctx, m, model.Blocked, refusalsOf(planned.Refusals))
	default:
		m.State = model.Unchanged
	}
}
