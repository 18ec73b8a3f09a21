package activities

import (
	"context"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/observe/checks"
	"github.com/refit/refit/internal/plan"
)

// ReadDrift plans a batch of clusters as `starter plan` does, and reads their checks as `starter check` does.
func (a *Activities) ReadDrift(ctx context.Context, in model.DriftBatch) (model.Drift, error) {
	defer keepAlive(ctx)()
	rules, err := a.guardrails.Read(ctx, a.Temporal, a.Payloads)
	if err != nil && !needsOperator(err) {
		return model.Drift{}, again("the bans could not be read: "+err.Error(), 0)
	}
	if err != nil {
		return model.Drift{}, giveUp(model.Unreadable, "the bans could not be read: "+err.Error())
	}
	each := make([]model.Drift, len(in.Clusters))
	observe.Each(len(each), batchReaders, func(i int) {
		selected := in.Clusters[i]
		facts := plan.Facts{Cluster: selected.Cluster, Catalog: in.Catalog, Bans: rules.Bans}
		facts.Abandoned, facts.Disabled = in.Abandoned[selected.Cluster.Key()], in.Spare[selected.Cluster.Key()]
		each[i] = a.driftOf(ctx, in.Settings.AttachWishes(in.Wishes[selected.Wishes]), facts)
	})
	var all model.Drift
	for _, one := range each {
		all.Add(one)
	}
	return all, ctx.Err()
}

func (a *Activities) driftOf(ctx context.Context, wishes model.Wishes, facts plan.Facts) model.Drift {
	found, cluster := model.Drift{Total: 1}, facts.Cluster
	account, err := a.Accounts.Get(cluster.Provider, cluster.Account)
	if err != nil {
		found.Note(cluster, model.DriftUnreadable, err.Error())
		return found
	}
	if facts, err = observe.Observe(ctx, account.Client, wishes, facts); err != nil {
		found.Note(cluster, model.DriftUnreadable, err.Error())
	} else {
		planned := plan.For(wishes, facts)
		if drifts, _ := plan.Drifts(planned, wishes, facts, true); drifts {
			found.Note(cluster, model.DriftChanges, describeChanges(planned))
		}
		if len(planned.Refusals) > 0 {
			found.Note(cluster, model.DriftRefused, planned.Refusals[0].String())
		}
	}
	if readings := append(readChecks(ctx, account, cluster, wishes.Checks), checks.Pools(ctx, account, cluster, wishes.Pools)...); len(readings) > 0 {
		switch worst := plan.Worst(readings...); worst.Verdict {
		case model.CheckPass:
		case model.CheckFail:
			found.Note(cluster, model.DriftFailing, worst.String())
		default:
			found.Note(cluster, model.DriftUnchecked, worst.String())
		}
	}
	return found
}

func describeChanges(planned model.Plan) string {
	var changes []string
	for _, change := range planned.Addons {
		changes = append(changes, change.Wish.Name+": "+change.Summary())
	}
	for _, change := range planned.Pools {
		changes = append(changes, change.Subject()+": "+change.Summary())
	}
	return strings.Join(changes, "; ")
}
