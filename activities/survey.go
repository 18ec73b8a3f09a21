package activities

import (
	"context"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

const batchReaders = 8

// DiscoverClusters checks the fleet, lists its accounts and selects its clusters.
func (a *Activities) DiscoverClusters(ctx context.Context, in model.RolloutInput) (model.Discovered, error) {
	defer keepAlive(ctx)()
	discovered := model.Discovered{Features: model.Features{Indexed: a.Indexed, Notifies: a.WebhookURL != ""}}
	inventory, err := a.selectClusters(ctx, in)
	switch {
	case ctx.Err() != nil:
		return discovered, ctx.Err() // a worker that is stopping has seen no outage
	case err != nil:
		discovered.Refusal = text.Clip(err.Error(), longestReason)
		return discovered, nil
	}
	discovered.Inventory = inventory

	disabled, err := store.FindDisabled(ctx, a.Temporal)
	if err != nil {
		return discovered, err
	}
	discovered.Abandoned = store.AbandonedByCluster(disabled)
	return discovered, nil
}

func (a *Activities) selectClusters(ctx context.Context, in model.RolloutInput) (model.Inventory, error) {
	if err := in.Fleet.Validate(); err != nil {
		return model.Inventory{}, err
	}
	return observe.Discover(ctx, a.Accounts, in.Fleet, in.OneCluster)
}

// SurveyClusters reads and plans a batch of clusters.
func (a *Activities) SurveyClusters(ctx context.Context, in model.Survey) (model.Surveyed, error) {
	defer keepAlive(ctx)()
	clusters := make([]surveyedCluster, len(in.Clusters))
	observe.Each(len(in.Clusters), batchReaders, func(i int) {
		var err error
		if clusters[i], err = a.surveyCluster(ctx, in, in.Clusters[i]); err != nil {
			failure := provider.Classify(err)
			clusters[i].finding = model.Finding{Problem: text.Clip(failure.Message, longestReason), Transient: failure.Kind.Transient()}
		}
	})

	surveyed := model.Surveyed{Plans: map[string]model.Plan{}}
	for _, cluster := range clusters {
		surveyed.Findings = append(surveyed.Findings, cluster.finding)
		surveyed.Newest = plan.Raise(surveyed.Newest, cluster.ownCatalog)
		if cluster.finding.PlanKey != "" {
			surveyed.Plans[cluster.finding.PlanKey] = cluster.plan
		}
	}
	return surveyed, ctx.Err()
}

type surveyedCluster struct {
	finding    model.Finding
	plan       model.Plan
	ownCatalog model.Catalog
}

func (a *Activities) surveyCluster(ctx context.Context, in model.Survey, c model.SurveyCluster) (found surveyedCluster, err error) {
	client, err := a.client(c.Cluster)
	if err != nil {
		return found, err
	}
	wishes, consent := in.Wishes[c.Wishes], in.Consents[c.Consent]
	facts, err := observe.Observe(ctx, client, wishes, plan.Facts{
		Cluster: c.Cluster, Catalog: in.Catalog, Abandoned: c.Abandoned, Scheduled: in.Scheduled, Pins: consent.Versions,
	})
	if err != nil {
		return found, err
	}
	if facts.Traits.CatalogPerCluster {
		facts.Catalog = below(in.Ceilings, facts.Catalog, wishes.Addons)
		found.ownCatalog = facts.Catalog
	}
	found.plan = plan.For(wishes, facts)
	if doubt, err := a.unsettled(ctx, c.Cluster, plan.AsAsked(found.plan, wishes, facts)); doubt != "" || err != nil {
		found.finding.Stale = doubt
		return found, err
	}
	if in.Bound {
		found.plan = plan.Within(found.plan, consent)
	}
	found.plan.Unmanaged = nil // of no use to a run, and it would keep clusters from sharing a plan
	found.finding.PlanKey = plan.Digest(found.plan)
	return found, nil
}

// below drops the releases published since the ceilings were noted, unless one is wished by number.
func below(ceilings, catalog model.Catalog, wishes []fleet.Addon) model.Catalog {
	return slices.DeleteFunc(catalog, func(r model.Offer) bool {
		above := func(c model.Offer) bool {
			return c.Name == r.Name && plan.CompareVersions(r.Version, c.Version) > 0
		}
		wished := func(w fleet.Addon) bool { return w.Name == r.Name && w.Version == r.Version }
		return slices.ContainsFunc(ceilings, above) && !slices.ContainsFunc(wishes, wished)
	})
}

// CheckSoaking reads a batch of changed clusters afresh. One that cannot be
// read has not passed, and has not failed either.
func (a *Activities) CheckSoaking(ctx context.Context, batch []model.Soaking) ([]model.Polled, error) {
	defer keepAlive(ctx)()
	reads := make([]model.Polled, len(batch))
	observe.Each(len(batch), batchReaders, func(i int) {
		facts := plan.Facts{Cluster: batch[i].Cluster}
		client, err := a.client(facts.Cluster)
		if err == nil {
			facts, err = observe.ObserveState(ctx, client, batch[i].Changed, facts)
		}
		if err != nil {
			reads[i] = model.Polled{Verdict: model.Underway, Reason: text.Clip("it cannot be read: "+err.Error(), longestReason)}
			return
		}
		reads[i].Verdict, reads[i].Reason = plan.JudgeSoak(batch[i].Changed, facts)
	})
	return reads, ctx.Err()
}
