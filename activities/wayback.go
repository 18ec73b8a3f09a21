package activities

import (
	"context"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
)

// PlanWayBack reads a cluster, and plans how to put its recorded changes back. It runs on the account's queue.
func (a *Activities) PlanWayBack(ctx context.Context, in model.WayBack) (planned model.Plan, err error) {
	ctx, t, end := a.begin(ctx, time.Time{})
	defer end()
	client, err := a.client(in.Cluster)
	if err == nil {
		in.Cluster, err = client.Refresh(ctx, in.Cluster)
	}
	if err == nil && in.Automatic {
		var rules model.Guardrails
		rules, err = a.guardrails.Read(ctx, a.Temporal, a.Payloads)
		in.Bans = rules.Bans
	}
	if err == nil {
		planned, err = observe.WayBack(ctx, client, a.archive(), in, nil)
	}
	if err != nil {
		return planned, t.readFailed(ctx, err, in.ReadBy)
	}
	return planned, nil
}

func (a *Activities) archive() store.Archive {
	return store.Archive{Client: a.Temporal, Payloads: a.Payloads}
}

// FindOldOptions returns the options that an Addon run found before its first write.
func (a *Activities) FindOldOptions(ctx context.Context, run model.Execution) (string, error) {
	defer keepAlive(ctx)()
	trace, err := a.archive().Trace(ctx, run)
	if err == nil && !trace.FoundInFull {
		err = giveUp(model.Refused, "the settings that it had are no longer on record")
	}
	return trace.Found.Options, err
}

// CheckAddonAgainst is CheckAddon, with the settings that differ from the earlier ones as its unmet settings.
func (a *Activities) CheckAddonAgainst(ctx context.Context, in model.AddonComparison) (model.Addon, error) {
	ctx, t, end := a.begin(ctx, in.GiveUpAt)
	defer end()
	client, now, err := t.readAddon(ctx, in.AddonRef)
	if err != nil || !now.Installed() {
		return now, err
	}
	historian, ok := client.(provider.SettingsHistorian)
	if !ok {
		return model.Addon{}, giveUp(model.Refused, in.Cluster.Provider+" keeps no earlier settings")
	}
	if now.UnmetSettings, err = historian.ChangedSettings(ctx, in.Cluster, in.Earlier, now); err != nil {
		return model.Addon{}, t.readFailed(ctx, err, in.ReadBy)
	}
	return now, nil
}

// RevertAddon is UpdateAddon, with the settings of an earlier revision in place of today's.
func (a *Activities) RevertAddon(ctx context.Context, in model.AddonRevert) (model.AddonWritten, error) {
	revert := func(client provider.Provider, ctx context.Context, cluster model.Cluster, write provider.AddonWrite) error {
		reverter, ok := client.(provider.Reverter)
		if !ok {
			return &provider.Error{Kind: provider.Unsupported, Message: cluster.Provider + " keeps no earlier settings"}
		}
		return reverter.Revert(ctx, cluster, write, in.Revision)
	}
	return a.writeAddon(ctx, in.AddonWrite, revert, func(expected, now model.Addon) bool {
		return untouched(expected, now) && now.Revision == expected.Revision && now.Health != model.Progressing
	})
}
