package activities

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
)

// CheckAddon reads an add-on, with the options that a disable would lose.
func (a *Activities) CheckAddon(ctx context.Context, in model.AddonRef) (model.Addon, error) {
	ctx, t, end := a.begin(ctx, in.GiveUpAt)
	defer end()
	_, addon, err := t.readAddon(ctx, in)
	return addon, err
}

// CheckInstallable confirms that the wished version could be enabled now.
func (a *Activities) CheckInstallable(ctx context.Context, in model.AddonRef) error {
	ctx, t, end := a.begin(ctx, in.GiveUpAt)
	defer end()
	client, cluster, err := t.readyCluster(ctx, model.ClusterRef{Cluster: in.Cluster, ReadBy: in.ReadBy})
	if err != nil {
		return err
	}
	catalog, err := client.Catalog(ctx, cluster, []fleet.Addon{in.Wish})
	if err != nil {
		return t.readFailed(ctx, err, in.ReadBy)
	}
	if _, offered := plan.FindOffer(plan.Offers(catalog, cluster, in.Wish.Name), in.Wish.Version); !offered {
		return giveUp(model.Refused, fmt.Sprintf("%s is no longer offered for this cluster, now at %s; plan again", in.Wish.Version, cluster.Version))
	}
	return nil
}

// EnableAddon installs an add-on, unless a fresh read shows it there.
func (a *Activities) EnableAddon(ctx context.Context, in model.AddonWrite) (model.AddonWritten, error) {
	return a.writeAddon(ctx, in, provider.Provider.Enable, untouched)
}

// UpdateAddon updates an add-on in place, unless a fresh read shows that it has moved.
func (a *Activities) UpdateAddon(ctx context.Context, in model.AddonWrite) (model.AddonWritten, error) {
	return a.writeAddon(ctx, in, provider.Provider.Update, func(expected, now model.Addon) bool {
		return untouched(expected, now) && now.Health != model.Progressing
	})
}

// DisableAddon removes an add-on, while a fresh read shows the expected version.
func (a *Activities) DisableAddon(ctx context.Context, in model.AddonWrite) (model.AddonWritten, error) {
	disable := provider.Provider.Disable
	// A fast clock makes the short waits after a disable begin expired, so that a reinstall would never get to its enable.
	// The refusal is for good: a retry would hold up a reinstall that is only sending its disable again.
	if lead := sinceHandedOut(ctx); lead > mostClockLead {
		disable = func(provider.Provider, context.Context, model.Cluster, provider.AddonWrite) error {
			const reason = "the clock of the worker on %s is %s ahead of Temporal's, so it sends no disable; correct that clock"
			host, _ := os.Hostname() // the reason stands without it
			return &provider.Error{Kind: provider.Unsupported, Message: fmt.Sprintf(reason, host, lead.Round(time.Second))}
		}
	}
	return a.writeAddon(ctx, in, disable, func(expected, now model.Addon) bool {
		return untouched(expected, now) && (expected.Options == "" || now.Options == expected.Options)
	})
}

func untouched(expected, now model.Addon) bool {
	return now.Installed() == expected.Installed() && now.Version == expected.Version && now.Operation == expected.Operation
}

func (a *Activities) writeAddon(
	ctx context.Context,
	in model.AddonWrite,
	send func(provider.Provider, context.Context, model.Cluster, provider.AddonWrite) error,
	guard func(expected, now model.Addon) bool,
) (model.AddonWritten, error) {
	ctx, t, end := a.begin(ctx, in.GiveUpAt)
	defer end()
	client, now, err := t.readAddon(ctx, in.AddonRef)
	if err != nil {
		return model.AddonWritten{}, err
	}
	written := model.AddonWritten{Observed: withoutOptions(now), Sent: guard(in.Expected, now), Options: &now.Options}
	if !written.Sent {
		return written, nil
	}
	err = t.write(ctx, in.Deadline, func(ctx context.Context) error {
		return send(client, ctx, in.Cluster, provider.AddonWrite{Wish: in.Wish, Current: now, Options: in.Options, CRDs: in.CRDs})
	})
	if lost, ok := errors.AsType[*temporal.ApplicationError](err); ok && lost.Type() == model.LostReply {
		// If the write did land, no later read can tell what it found.
		err = temporal.NewNonRetryableApplicationError(lost.Message(), model.LostReply, nil, written)
	}
	return written, err
}

func (t attempt) readAddon(ctx context.Context, in model.AddonRef) (provider.Provider, model.Addon, error) {
	var listed []model.Addon
	client, err := t.client(in.Cluster)
	if err == nil {
		listed, err = client.Addons(ctx, in.Cluster, []fleet.Addon{in.Wish})
	}
	if err != nil {
		return nil, model.Addon{}, t.readFailed(ctx, err, in.ReadBy)
	}
	return client, model.FindAddon(listed, in.Wish.Name), nil
}

// withoutOptions keeps options out of what a workflow passes on.
func withoutOptions(addon model.Addon) model.Addon {
	addon.Options = ""
	return addon
}
