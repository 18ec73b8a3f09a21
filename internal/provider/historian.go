package provider

import (
	"context"

	"github.com/refit/refit/internal/model"
)

// SettingsHistorian is a Provider that can tell how an add-on's settings have changed.
type SettingsHistorian interface {
	// ChangedSettings names, sorted, the settings that differ between an earlier read and a
	// fresh one, in which the add-on may be absent. It gives NotFound if the earlier ones are gone.
	ChangedSettings(ctx context.Context, cluster model.Cluster, then, now model.Addon) ([]string, error)
}

// Reverter is a Provider that keeps an add-on's earlier settings by Addon.Revision.
type Reverter interface {
	// Revert is Update, with all the settings of that revision and no others.
	Revert(ctx context.Context, cluster model.Cluster, write AddonWrite, revision int) error
}
