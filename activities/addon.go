package activities

import (
	"context"
	"fmt"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/task"
)

// CheckAddon reads an add-on, with the options that a disable would lose.
func (a *Activities) CheckAddon(ctx context.Context, in task.Addon) (provider.Addon, error) {
	ctx, cancel := context.WithTimeout(ctx, task.IOTimeout)
	defer cancel()
	_, addon, err := a.readAddon(ctx, in)
	return addon, err
}

// CheckInstallable confirms that the wished version could be enabled now.
func (a *Activities) CheckInstallable(ctx context.Context, in task.Addon) error {
	ctx, cancel := context.WithTimeout(ctx, task.IOTimeout)
	defer cancel()
	client, err := a.client(in.Cluster)
	if err != nil {
		return a.readFailed(ctx, err, in.ReadBy)
	}
	cluster, err := client.Refresh(ctx, in.Cluster)
	if err != nil {
		return a.readFailed(ctx, err, in.ReadBy)
	}
	catalog, err := client.Catalog(ctx, cluster, []fleet.Addon{in.Wish})
	if err != nil {
		return a.readFailed(ctx, err, in.ReadBy)
	}
	if _, offered := plan.FindRelease(plan.Releases(catalog, cluster, in.Wish.Name), in.Wish.Version); !offered {
		return giveUp(task.Refused, fmt.Sprintf("%s is no longer offered for this cluster, now at %s; plan again", in.Wish.Version, cluster.Version))
	}
	return nil
}

// EnableAddon installs an add-on, unless a fresh read shows it there.
func (a *Activities) EnableAddon(ctx context.Context, in task.AddonWrite) (task.AddonWritten, error) {
	return a.writeAddon(ctx, in, provider.Provider.Enable, untouched)
}

// UpdateAddon updates an add-on in place, unless a fresh read shows that it has moved.
func (a *Activities) UpdateAddon(ctx context.Context, in task.AddonWrite) (task.AddonWritten, error) {
	return a.writeAddon(ctx, in, provider.Provider.Update, func(expected, now provider.Addon) bool {
		return untouched(expected, now) && now.Health != provider.Progressing
	})
}

// DisableAddon removes an add-on, while a fresh read shows the expected version.
func (a *Activities) DisableAddon(ctx context.Context, in task.AddonWrite) (task.AddonWritten, error) {
	return a.writeAddon(ctx, in, provider.Provider.Disable, func(expected, now provider.Addon) bool {
		return untouched(expected, now) && (expected.Options == "" || now.Options == expected.Options)
	})
}

func untouched(expected, now provider.Addon) bool {
	return now.Installed() == expected.Installed() && now.Version == expected.Version && now.Operation == expected.Operation
}

func (a *Activities) writeAddon(
	ctx context.Context,
	in task.AddonWrite,
	send func(provider.Provider, context.Context, provider.Cluster, provider.AddonWrite) error,
	guard func(expected, now provider.Addon) bool,
) (task.AddonWritten, error) {
	ctx, cancel := context.WithTimeout(ctx, task.IOTimeout)
	defer cancel()
	client, now, err := a.readAddon(ctx, in.Addon)
	if err != nil {
		return task.AddonWritten{}, err
	}
	written := task.AddonWritten{Observed: withoutOptions(now), Sent: guard(in.Expected, now)}
	if written.Sent {
		if err := send(client, ctx, in.Cluster, provider.AddonWrite{Wish: in.Wish, Current: now, Options: in.Options}); err != nil {
			return task.AddonWritten{}, a.writeFailed(ctx, err, in.Deadline)
		}
	}
	return written, nil
}

func (a *Activities) readAddon(ctx context.Context, in task.Addon) (provider.Provider, provider.Addon, error) {
	var listed []provider.Addon
	client, err := a.client(in.Cluster)
	if err == nil {
		listed, err = client.Addons(ctx, in.Cluster, []fleet.Addon{in.Wish})
	}
	if err != nil {
		return nil, provider.Addon{}, a.readFailed(ctx, err, in.ReadBy)
	}
	return client, provider.FindAddon(listed, in.Wish.Name), nil
}

// withoutOptions keeps options out of every history that does not need to restore them.
func withoutOptions(addon provider.Addon) provider.Addon {
	addon.Options = ""
	return addon
}
