package activities

import (
	"context"
	"slices"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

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

	disabled, err := store.FindKeptAsOf(ctx, a.Temporal, activity.GetInfo(ctx).WorkflowExecution.ID)
	if err != nil {
		return discovered, err
	}
	closed := slices.DeleteFunc(slices.Clone(disabled), func(d model.Disabled) bool { return d.State != model.Abandoned })
	discovered.Abandoned, discovered.Spare = model.NamesByCluster(closed)
	for _, d := range disabled {
		if d.State == model.Stuck && d.Saved.Site.Rollout == in.Fleet.Name {
			discovered.Stuck = append(discovered.Stuck, d.Saved.Report())
		}
	}
	return discovered, nil
}

// FindUnverified returns what the run that a Reset ended had left unverified.
func (a *Activities) FindUnverified(ctx context.Context, reset model.Execution) (model.Unverified, error) {
	defer keepAlive(ctx)()
	return store.ReadUnverified(ctx, a.Temporal, model.RolloutName(reset.WorkflowID), reset.RunID, activity.GetInfo(ctx).WorkflowExecution.RunID)
}

// ListClusters is DiscoverClusters, with the settings detached from the wishes, and with what has yet to pass its checks.
func (a *Activities) ListClusters(ctx context.Context, in model.RolloutInput) (model.Discovered, error) {
	discovered, err := a.DiscoverClusters(ctx, in)
	if err == nil && model.HasChecks(in.Fleet) {
		discovered.Unverified, err = store.ReadUnverified(ctx, a.Temporal, in.Fleet.Name, activity.GetInfo(ctx).WorkflowExecution.RunID)
	}
	if plan.WantsHeadStart(in.Fleet.Rollout, discovered.Inventory.Selection) {
		discovered.Unfinished, discovered.HeadStart = a.leftUnfinished(ctx, in.Fleet.Name)
	}
	discovered.Settings = model.SettingsTable{}
	wishes := discovered.Inventory.Selection.Wishes
	for i := range wishes {
		wishes[i] = discovered.Settings.DetachWishes(wishes[i])
	}
	return discovered, err
}

func (a *Activities) selectClusters(ctx context.Context, in model.RolloutInput) (model.Inventory, error) {
	if err := in.Fleet.Validate(); err != nil {
		return model.Inventory{}, err
	}
	if in.Saved != nil {
		return observe.DiscoverSaved(ctx, a.Accounts, in.Fleet, *in.Saved)
	}
	return observe.Discover(ctx, a.Accounts, in.Fleet, in.OneCluster)
}
