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

// SurveyClusters reads and plans a batch of clusters.
func (a *Activities) SurveyClusters(ctx context.Context, in model.Survey) (model.Surveyed, error) {
	defer keepAlive(ctx)()
	clusters := make([]surveyedCluster, len(in.Clusters))
	earlier := &store.Attempts{Client: a.Temporal, Payloads: a.Payloads, RolloutID: activity.GetInfo(ctx).WorkflowExecution.ID, Scheduled: in.Scheduled}
	observe.Each(len(in.Clusters), batchReaders, func(i int) {
		var err error
		if clusters[i], err = a.surveyCluster(ctx, in, in.Clusters[i], earlier); err != nil {
			failure := provider.Classify(err)
			clusters[i].finding = model.Finding{Problem: text.Clip(failure.Message, longestReason), Transient: failure.Kind.Transient()}
		}
	})

	surveyed := model.Surveyed{Plans: map[string]model.Plan{}, Settings: model.SettingsTable{}}
	for _, cluster := range clusters {
		if planned := cluster.plan; planned != nil {
			if in.Settings != nil {
				planned.Addons = surveyed.Settings.DetachChanges(planned.Addons)
			}
			cluster.finding = model.Finding{PlanKey: model.Fingerprint(planned), Suspect: plan.Suspect(*planned)}
			surveyed.Plans[cluster.finding.PlanKey] = *planned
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

func (a *Activities) surveyCluster(ctx context.Context, in model.Survey, c model.SurveyCluster, earlier *store.Attempts) (found surveyedCluster, err error) {
	if in.Rollback != nil {
		return a.surveyWayBack(ctx, in, c)
	}
	client, err := a.client(c.Cluster)
	if err != nil {
		return found, err
	}
	rules, err := a.guardrails.Read(ctx, a.Temporal, a.Payloads)
	if err != nil {
		found.finding.Stale = "the shared rules cannot be read: " + err.Error()
		return found, nil //nolint:nilerr // the cluster is set aside, and planned again
	}
	wishes, consent := in.Settings.AttachWishes(in.Wishes[c.Wishes]), in.Consents[c.Consent]
	facts, err := observe.Observe(ctx, client, wishes, plan.Facts{
		Cluster: c.Cluster, Catalog: in.Catalog, Abandoned: c.Abandoned, Disabled: c.Spare, Scheduled: in.Scheduled, Pins: consent.Versions, Bans: rules.Bans,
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
		found.finding = model.Finding{Stale: planned.Wait, Suspect: plan.Suspect(planned)}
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
