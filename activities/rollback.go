package activities

import (
	"context"
	"errors"
	"slices"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/rollback"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// ListRollback is ListClusters for a rollback: it selects the clusters that the named runs changed.
func (a *Activities) ListRollback(ctx context.Context, in model.RolloutInput) (model.Discovered, error) {
	defer keepAlive(ctx)()
	discovered := model.Discovered{Features: model.Features{Indexed: a.Indexed, Notifies: a.WebhookURL != ""}}
	inventory, err := a.record().Inventory(ctx, a.Accounts, in)
	_, refused := errors.AsType[*rollback.Refusal](err)
	_, undecodable := errors.AsType[*store.UndecodableError](err)
	if refused || undecodable || errors.Is(err, store.ErrNoRun) {
		discovered.Refusal = text.Clip("the history of the run to roll back cannot be used: "+err.Error(), longestReason)
		return discovered, nil
	}
	if discovered.Inventory = inventory; err != nil || !slices.ContainsFunc(inventory.Selection.Wishes, model.Wishes.Checked) {
		return discovered, err
	}
	unverified, err := store.ReadUnverified(ctx, a.Temporal, in.Fleet.Name, activity.GetInfo(ctx).WorkflowExecution.RunID)
	discovered.Unverified = model.Unverified{}
	for key, written := range unverified {
		written.Trials = nil // so that no cluster has to pass its checks before it may go back
		discovered.Unverified[key] = written
	}
	return discovered, err
}

func (a *Activities) surveyWayBack(ctx context.Context, in model.Survey, c model.SurveyCluster, bans []model.Ban) (found surveyedCluster, err error) {
	account, err := a.Accounts.Get(c.Cluster.Provider, c.Cluster.Account)
	if err != nil {
		return found, err
	}
	planner := rollback.Planner{Record: a.record(), Asked: *in.Rollback, Bans: bans, Now: a.Now}
	planned, err := planner.Plan(ctx, account, c.Cluster, in.Catalog)
	if found.finding.Stale = planned.Wait; err != nil || planned.Wait != "" {
		return found, err
	}
	if in.Bound {
		planned = plan.Within(planned, in.Consents[c.Consent])
	}
	found.plan = new(plan.WithTrials(planned, c.Cluster.Provider))
	return found, nil
}

func (a *Activities) record() rollback.Record {
	return rollback.Record{Client: a.Temporal, Payloads: a.Payloads}
}
