// Package provider is the boundary between Refit and a cloud. A provider
// translates: it decides nothing, retries nothing and waits for nothing.
package provider

import (
	"context"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Provider is one account at one cloud. It is safe for concurrent use, and
// every failure is an *Error.
type Provider interface {
	// Traits states what this cloud can do. It makes no request.
	Traits() model.Traits

	// Clusters lists the account's clusters. If any may be missing it gives an
	// error, beside those that it did find: a partial list alone would read as
	// "no such cluster". Tags may be left out unless asked for.
	Clusters(ctx context.Context, withTags bool) ([]model.Cluster, error)
	// Refresh reads a cluster again, for its present version and state.
	Refresh(ctx context.Context, cluster model.Cluster) (model.Cluster, error)

	// Catalog lists the releases on offer. Unless Traits.CatalogPerCluster, it
	// is the account's whole catalog and the arguments are ignored.
	Catalog(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) (model.Catalog, error)

	// Addons lists everything installed. Those named in wishes are also
	// compared with their wish, to fill Addon.UnmetSettings.
	Addons(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) ([]model.Addon, error)
	// Enable, Update and Disable return once the cloud has accepted the change.
	Enable(ctx context.Context, cluster model.Cluster, write AddonWrite) error
	Update(ctx context.Context, cluster model.Cluster, write AddonWrite) error
	Disable(ctx context.Context, cluster model.Cluster, write AddonWrite) error

	// Pools lists the worker pools. A cluster whose pools cannot be managed
	// gives an Unsupported error that says why.
	Pools(ctx context.Context, cluster model.Cluster) ([]model.Pool, error)
	// SetPool replaces a pool's custom labels, its taints, or both. Repeating it is harmless.
	// One that fails after a request was accepted marks its error as Partial.
	SetPool(ctx context.Context, cluster model.Cluster, write model.PoolWrite) error
}

// OptionsComparer is a Provider whose add-ons have options that a disable loses.
type OptionsComparer interface {
	// LostOptions names, sorted, the settings in saved that live lacks or has changed.
	LostOptions(saved, live string) []string
}

// LifetimeLister is a Provider that says when its clusters' versions go out of service.
type LifetimeLister interface {
	Lifetimes(ctx context.Context) ([]model.Lifetime, error)
}

// AddonWrite is one change to an add-on.
type AddonWrite struct {
	// Wish carries the exact version to send, with the settings, plan and location.
	Wish fleet.Addon
	// Current is the add-on as read just before.
	Current model.Addon
	// Options is the Addon.Options of an earlier install, for an enable to
	// restore. The wish's settings go on top.
	Options string
	// CRDs is AddonChange.CRDs.
	CRDs []model.CRDWrite
}
