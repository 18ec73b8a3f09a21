package activities

import (
	"context"
	"maps"
	"slices"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

const batchReaders = 8

// SurveyClusters is PlanClusters under the name that the first two releases' runs call.
func (a *Activities) SurveyClusters(ctx context.Context, in model.Survey) (model.Surveyed, error) {
	return a.PlanClusters(ctx, in)
}

// PlanClusters reads and plans a batch of clusters. An older worker, which would
// ignore bans, saved plans and rollbacks, does not know this name.
func (a *Activities) PlanClusters(ctx context.Context, in model.Survey) (model.Surveyed, error) {
	defer keepAlive(ctx)()
	rules, err := a.guardrails.Read(ctx, a.Temporal, a.Payloads)
	if err != nil {
		unplanned := model.Finding{Stale: text.Clip("the bans and freezes cannot be read: "+err.Error(), longestReason)}
		return model.Surveyed{Findings: slices.Repeat([]model.Finding{unplanned}, len(in.Clusters))}, ctx.Err()
	}
	clusters := make([]surveyedCluster, len(in.Clusters))
	earlier := &store.Attempts{Client: a.Temporal, Payloads: a.Payloads, RolloutID: activity.GetInfo(ctx).WorkflowExecution.ID, Scheduled: in.Scheduled}
	observe.Each(len(in.Clusters), batchReaders, func(i int) {
		var err error
		if clusters[i], err = a.surveyCluster(ctx, in, in.Clusters[i], rules.Bans, earlier); err != nil {
			failure := provider.Classify(err)
			clusters[i].finding = model.Finding{Problem: text.Clip(failure.Message, longestReason), Transient: failure.Kind.Transient()}
		}
	})

	surveyed := model.Surveyed{Plans: map[string]model.Plan{}, Settings: model.SettingsTable{}}
	for i, cluster := range clusters {
		saved := in.Consents[in.Clusters[i].Consent].Saved
		if planned := cluster.plan; planned != nil {
			if in.Settings != nil {
				planned.Addons = surveyed.Settings.DetachChanges(planned.Addons)
			}
			cluster.finding = model.Finding{PlanKey: model.Fingerprint(planned), Suspect: planned.Suspect}
			surveyed.Plans[cluster.finding.PlanKey] = *planned
		} else if saved != nil && saved.LeftOut != "" {
			// It is read only to see whether this change has broken it, so it is not waited for.
			cluster.finding = model.Finding{Problem: saved.Plan().Refusals[0].Text, Suspect: cluster.finding.Suspect}
		}
		surveyed.Findings = append(surveyed.Findings, cluster.finding)
		surveyed.Newest = plan.Raise(surveyed.Newest, cluster.ownCatalog)
	}
	maps.DeleteFunc(surveyed.Settings, func(key string, _ model.Settings) bool { return in.Settings[key] != nil })
	return surveyed, ctx.Err()
}

// surveyedCluster has a plan, or a finding that says why not.
type surveyedCluster struct {
	finding    model.Finding
	plan       *model.Plan
	ownCatalog model.Catalog
}

func (a *Activities) surveyCluster(
	ctx context.Context, in model.Survey, c model.SurveyCluster, bans []model.Ban, earlier *store.Attempts,
) (found surveyedCluster, err error) {
	if in.Rollback != nil {
		return a.surveyWayBack(ctx, in, c, bans)
	}
	client, err := a.client(c.Cluster)
	if err != nil {
		return found, err
	}
	wishes, consent := in.Settings.AttachWishes(in.Wishes[c.Wishes]), in.Consents[c.Consent]
	facts, err := observe.Observe(ctx, client, wishes, plan.Facts{
		Cluster: c.Cluster, Catalog: in.Catalog, Abandoned: c.Abandoned, Disabled: c.Spare, Scheduled: in.Scheduled, Pins: consent.Versions, Bans: bans,
	})
	if err != nil {
		return found, err
	}
	if consent.Saved != nil {
		facts.Catalog = plan.AsOffered(facts.Catalog, in.Offered)
	}
	if facts.Traits.CatalogPerCluster {
		facts.Catalog = below(in.Ceilings, facts.Catalog, wishes.Addons)
		found.ownCatalog = facts.Catalog
	}
	if facts.Aimed, err = earlier.Aimed(ctx, c.Cluster, plan.AttendedSteps(wishes, facts)); err != nil {
		return found, err
	}
	planned := plan.For(wishes, facts)
	if planned.Wait != "" {
		found.finding = model.Finding{Stale: planned.Wait, Suspect: planned.Suspect}
		return found, nil
	}
	if found.finding.Stale, err = a.stale(ctx, c.Cluster, wishes, planned); found.finding.Stale != "" || err != nil {
		return found, err
	}
	if consent.Saved != nil {
		planned = plan.WithinSaved(planned, *consent.Saved, facts)
	} else if in.Bound {
		planned = plan.Within(planned, consent)
	}
	planned = plan.WithTrials(planned, c.Cluster.Provider)
	planned.Unmanaged = nil // of no use to a run, and it would keep clusters from sharing a plan
	found.plan = &planned
	return found, nil
}

// below drops the versions published since the ceilings were noted, unless one is wished by number.
func below(ceilings, catalog model.Catalog, wishes []fleet.Addon) model.Catalog {
	return slices.DeleteFunc(catalog, func(r model.Offer) bool {
		above := func(c model.Offer) bool {
			return c.Name == r.Name && plan.CompareVersions(r.Version, c.Version) > 0
		}
		wished := func(w fleet.Addon) bool { return w.Name == r.Name && w.Version == r.Version }
		return slices.ContainsFunc(ceilings, above) && !slices.ContainsFunc(wishes, wished)
	})
}
