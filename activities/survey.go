package activities

import (
	"context"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/run"
	"github.com/refit/refit/internal/survey"
	"github.com/refit/refit/internal/task"
	"github.com/refit/refit/internal/text"
)

const batchReaders = 8

// DiscoverClusters checks the fleet, lists its accounts and selects its clusters.
func (a *Activities) DiscoverClusters(ctx context.Context, in run.RolloutInput) (task.Discovered, error) {
	defer keepAlive(ctx)()
	if err := in.Fleet.Validate(); err != nil {
		return task.Discovered{}, giveUp(task.Refused, err.Error())
	}
	inventory, err := survey.Discover(ctx, a.Accounts, in.Fleet)
	if ctx.Err() != nil {
		return task.Discovered{}, ctx.Err() // a worker that is stopping has seen no outage
	}
	if err == nil && in.OneCluster {
		err = inventory.Selection.One()
	}
	if err != nil {
		return task.Discovered{}, giveUp(task.Refused, err.Error())
	}

	disabled, err := run.FindDisabled(ctx, a.Temporal)
	if err != nil {
		return task.Discovered{}, err
	}
	discovered := task.Discovered{
		Inventory: inventory,
		Features:  run.Features{Indexed: a.Indexed, Notifies: a.WebhookURL != ""},
		Abandoned: map[string][]string{},
	}
	for _, addon := range disabled {
		if key := addon.Saved.Site.Cluster.Key(); addon.State == run.Abandoned {
			discovered.Abandoned[key] = append(discovered.Abandoned[key], addon.Saved.Change.Wish.Name)
		}
	}
	return discovered, nil
}

// SurveyClusters reads and plans a batch of clusters.
func (a *Activities) SurveyClusters(ctx context.Context, in task.Survey) (task.Surveyed, error) {
	defer keepAlive(ctx)()
	facts := make([]plan.Facts, len(in.Clusters))
	failures := make([]error, len(in.Clusters))
	survey.Each(len(in.Clusters), batchReaders, func(i int) {
		c := in.Clusters[i]
		client, err := a.client(c.Cluster)
		if err == nil {
			facts[i], err = survey.Observe(ctx, client, in.Wishes[c.Wishes], plan.Facts{
				Cluster: c.Cluster, Catalog: in.Catalog, Abandoned: c.Abandoned, Scheduled: in.Scheduled, Pins: in.Consents[c.Consent].Versions,
			})
		}
		failures[i] = err
	})

	surveyed := task.Surveyed{Plans: map[string]plan.Plan{}}
	for i, c := range in.Clusters {
		if failures[i] != nil {
			failure := provider.Classify(failures[i])
			surveyed.Findings = append(surveyed.Findings, task.Finding{Problem: text.Clip(failure.Message, longestReason), Passing: failure.Kind.Passing()})
			continue
		}
		if facts[i].Traits.CatalogPerCluster {
			facts[i].Catalog = below(in.Ceilings, facts[i].Catalog, in.Wishes[c.Wishes].Addons)
			surveyed.Newest = plan.Raise(surveyed.Newest, facts[i].Catalog)
		}
		planned := plan.For(in.Wishes[c.Wishes], facts[i])
		if in.Bound {
			planned = planned.Within(in.Consents[c.Consent])
		}
		planned.Unmanaged = nil // of no use to a run, and it would keep clusters from sharing a plan
		digest := planned.Digest()
		surveyed.Plans[digest] = planned
		surveyed.Findings = append(surveyed.Findings, task.Finding{Plan: digest})
	}
	return surveyed, ctx.Err()
}

// below drops the releases published since the ceilings were noted, unless one is wished by number.
func below(ceilings, catalog provider.Catalog, wishes []fleet.Addon) provider.Catalog {
	return slices.DeleteFunc(catalog, func(r provider.Release) bool {
		above := func(c provider.Release) bool {
			return c.Name == r.Name && plan.CompareVersions(r.Version, c.Version) > 0
		}
		wished := func(w fleet.Addon) bool { return w.Name == r.Name && w.Version == r.Version }
		return slices.ContainsFunc(ceilings, above) && !slices.ContainsFunc(wishes, wished)
	})
}

// CheckSoaking reads a batch of changed clusters afresh. One that cannot be
// read has not passed, and has not failed either.
func (a *Activities) CheckSoaking(ctx context.Context, batch []task.Soaking) ([]task.Polled, error) {
	defer keepAlive(ctx)()
	reads := make([]task.Polled, len(batch))
	survey.Each(len(batch), batchReaders, func(i int) {
		facts := plan.Facts{Cluster: batch[i].Cluster}
		client, err := a.client(facts.Cluster)
		if err == nil {
			facts, err = survey.ObserveState(ctx, client, batch[i].Changed, facts)
		}
		if err != nil {
			reads[i] = task.Polled{Verdict: plan.Underway, Reason: text.Clip("it cannot be read: "+err.Error(), longestReason)}
			return
		}
		reads[i].Verdict, reads[i].Reason = plan.JudgeSoak(batch[i].Changed, facts)
	})
	return reads, ctx.Err()
}
