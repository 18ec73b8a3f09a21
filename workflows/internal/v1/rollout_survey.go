package v1

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

const (
	surveyBatch = 25
	// A worker keeps a batch however short of budget it is, so small ones spread more evenly.
	limitedSurveyBatch = 5
	// mostSurveys is enough batches at once to use every worker's share of the budget.
	mostSurveys     = 12
	defaultRetryFor = time.Hour
)

func (r *rollout) discover(ctx workflow.Context) {
	if r.listing {
		return
	}
	r.listing = true
	r.errand(ctx, func(ctx workflow.Context) {
		var found model.Discovered
		step := batching(ctx, workflow.GetInfo(ctx).TaskQueueName, "list the clusters and read the catalog")
		in := model.RolloutInput{Fleet: r.in.Fleet, OneCluster: r.in.OneCluster}
		if err := workflow.ExecuteActivity(step, do.DiscoverClusters, in).Get(ctx, &found); err != nil {
			found.Refusal = store.Message(err)
		}
		r.Features = found.Features
		if found.Refusal != "" {
			r.Stop, r.Reason = model.Invalid, found.Refusal
			return
		}
		r.enlist(found)
		r.tell(ctx, "selected %s", text.Count(len(r.Members), "cluster"))
		if r.Features.Indexed {
			if err := workflow.UpsertTypedSearchAttributes(ctx, store.RolloutAttribute.ValueSet(r.in.Fleet.Name)); err != nil {
				workflow.GetLogger(ctx).Warn("could not set a search attribute", "error", err)
			}
		}
	})
}

func (r *rollout) enlist(found model.Discovered) {
	selection := found.Inventory.Selection
	r.Listed, r.assigned = true, false
	r.Sources, r.Outages = found.Inventory.Sources, found.Inventory.Outages
	r.Wishes, r.Warnings = selection.Wishes, selection.Warnings

	consents := map[string]int{}
	if r.in.Confirmed != nil {
		r.Consents = []model.Consent{{}}
	}
	for _, consent := range r.in.Confirmed {
		for _, key := range consent.Clusters {
			consents[key] = len(r.Consents)
		}
		consent.Clusters = nil
		r.Consents = append(r.Consents, consent)
	}
	for _, selected := range selection.Clusters {
		key := selected.Cluster.Key()
		r.Members = append(r.Members, &member{Selected: selected, State: model.Unread, Consent: consents[key], Abandoned: found.Abandoned[key]})
	}
}

// survey reads the clusters that have no plan yet, a batch of one account at a time.
func (r *rollout) survey(ctx workflow.Context) {
	now := workflow.Now(ctx)
	var due []*member
	var next time.Time
	for _, m := range r.Members {
		switch {
		case m.Plan != "" || m.surveying || m.State != model.Unread && m.State != model.SetAside:
		case !m.RetryAt.After(now):
			due = append(due, m)
		case next.IsZero() || m.RetryAt.Before(next):
			next = m.RetryAt
		}
	}
	r.wakeAt(ctx, next, "read the clusters that were set aside")
	for len(due) > 0 && r.surveys < mostSurveys {
		size := surveyBatch
		if model.SourceOf(r.Sources, due[0].Cluster).Rate > 0 {
			size = limitedSurveyBatch
		}
		var batch []*member
		batch, due = takeBatch(due, size)
		for _, m := range batch {
			m.surveying, m.Since = true, now
		}
		r.surveys++
		r.errand(ctx, func(ctx workflow.Context) {
			r.surveyBatch(ctx, batch)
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

func (r *rollout) queueOf(ctx workflow.Context, cluster model.Cluster) string {
	return model.EndpointQueue(workflow.GetInfo(ctx).TaskQueueName, model.SourceOf(r.Sources, cluster).Endpoint)
}

func (r *rollout) surveyBatch(ctx workflow.Context, batch []*member) {
	first := batch[0].Cluster
	in := model.Survey{
		Catalog:   model.SourceOf(r.Sources, first).Catalog,
		Wishes:    map[int]model.Wishes{},
		Consents:  map[int]model.Consent{},
		Bound:     r.Consents != nil,
		Scheduled: r.in.Scheduled,
	}
	firstRound := r.counts().Unread > 0
	if !firstRound {
		in.Ceilings = r.Ceilings
	}
	for _, m := range batch {
		in.Clusters = append(in.Clusters, model.SurveyCluster{Cluster: m.Cluster, Wishes: m.Wishes, Consent: m.Consent, Abandoned: m.Abandoned})
		in.Wishes[m.Wishes] = r.Wishes[m.Wishes]
		if in.Bound {
			in.Consents[m.Consent] = r.Consents[m.Consent]
		}
	}

	var surveyed model.Surveyed
	step := batching(ctx, r.queueOf(ctx, first), fmt.Sprintf("survey %s, from %s", text.Count(len(batch), "cluster"), first.Name))
	err := workflow.ExecuteActivity(step, do.SurveyClusters, in).Get(ctx, &surveyed)
	r.Ceilings = raise(r.Ceilings, surveyed.Newest)
	for i, m := range batch {
		m.surveying, r.assigned = false, false
		switch {
		case m.State == model.Skipped:
		case err != nil:
			r.setAside(ctx, m, store.Message(err))
		default:
			r.takeFinding(ctx, m, surveyed.Findings[i], surveyed.Plans[surveyed.Findings[i].PlanKey])
		}
	}
	if counts := r.counts(); firstRound && counts.Unread == 0 {
		r.tell(ctx, "surveyed: %s", describeCounts(counts))
	}
}

func (r *rollout) takeFinding(ctx workflow.Context, m *member, finding model.Finding, planned model.Plan) {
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
	if r.Plans == nil {
		r.Plans = map[string]model.Plan{}
	}
	r.Plans[finding.PlanKey] = planned
	m.Plan, m.Suspect, m.Needy = finding.PlanKey, isSuspect(planned), len(planned.Addons)+len(planned.Pools) > 0
	m.State, m.Reason, m.Since, m.RetryAt = model.Pending, "", time.Time{}, time.Time{}
	switch {
	case m.Needy:
	case len(planned.Refusals) > 0:
		r.conclude(ctx, m, model.Blocked, refusalsOf(planned))
	default:
		m.State = model.Unchanged
	}
}

func refusalsOf(planned model.Plan) string {
	reasons := make([]string, len(planned.Refusals))
	for i, refusal := range planned.Refusals {
		reasons[i] = refusal.String()
	}
	return strings.Join(reasons, "; ")
}

// setAside lets the others go on, and blocks the cluster once retryFor is spent.
// Time in which it could not be tried, as outside a window, is not counted.
func (r *rollout) setAside(ctx workflow.Context, m *member, reason string) {
	now, retryFor := workflow.Now(ctx), cmp.Or(time.Duration(r.in.Fleet.Rollout.RetryFor), defaultRetryFor)
	first := m.Waited == 0
	m.Waited += now.Sub(m.Since)
	if m.Waited >= retryFor {
		r.conclude(ctx, m, model.Blocked, fmt.Sprintf("%s; tried for %s", reason, retryFor))
		return
	}
	delay := min(max(m.Waited/4, 5*time.Second), 2*time.Minute, retryFor-m.Waited)
	m.State, m.Reason, m.RetryAt = model.SetAside, reason, now.Add(delay)
	m.Waited += delay
	r.assigned = false
	if first {
		r.tell(ctx, "%s: set aside: %s", m.Cluster.Name, reason)
	}
}
