package rancher

import (
	"context"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// keptRevisions is how many of a release's revisions Rancher has Helm keep, unless it is told otherwise.
const keptRevisions = 5

func (c *client) ChangedSettings(ctx context.Context, cluster model.Cluster, then, now model.Addon) ([]string, error) {
	if !now.Installed() || then.Revision == 0 {
		return nil, rest.Errorf(provider.NotFound, "Helm has no record of the values that %s had", then.Name)
	}
	if then.Revision == now.Revision && then.Version == now.Version {
		return nil, nil
	}
	of := release{now.Namespace, now.Release}
	before, err := c.valuesAt(ctx, cluster, of, then.Revision, then.Version)
	if err != nil {
		return nil, err
	}
	live, err := c.readRevision(ctx, cluster, of, now.Revision)
	if err != nil {
		return nil, valuesError(of, err)
	}
	keys := slices.Concat(unmet(before, live.Values), unmet(live.Values, before))
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// valuesAt checks the chart's version, since a release that is installed anew counts its revisions from 1 again.
func (c *client) valuesAt(ctx context.Context, cluster model.Cluster, of release, number int, version string) (document, error) {
	found, err := c.readRevision(ctx, cluster, of, number)
	if isNotFound(err) || err == nil && found.Chart.Metadata.Version != version {
		return nil, rest.Errorf(provider.NotFound, "Helm no longer has revision %d of %s, with the values of %s", number, of, version)
	}
	return found.Values, err
}

// Revert is an upgrade to the older version, as Rancher has no action for Helm's rollback.
func (c *client) Revert(ctx context.Context, cluster model.Cluster, write provider.AddonWrite, revision int) error {
	u := &upgrade{client: c, cluster: cluster, write: write, reverts: true}
	// The revision has to outlive this write, to be compared with afterwards.
	if needed := write.Current.Revision - revision + 2; needed > keptRevisions {
		u.historyMax = needed
	}
	return u.run(ctx, func(ctx context.Context) (err error) {
		u.values, err = c.valuesAt(ctx, cluster, u.target, revision, write.Wish.Version)
		u.secrets = append(u.secrets, u.values)
		return err
	})
}

// blankerFor hides the given values. A Revert that failed before it made a revision
// may have quoted those of an earlier one, so these are then hidden too.
func (c *client) blankerFor(ctx context.Context, cluster model.Cluster, installed *app, values ...document) (*strings.Replacer, error) {
	if installed == nil || installed.health() == model.Broken {
		return blanker(values...), nil
	}
	newest := installed.Spec.Revision
	for number := newest - 1; number > max(0, newest-2*keptRevisions); number-- {
		found, err := c.readRevision(ctx, cluster, installed.release(), number)
		if isTransient(err) {
			return nil, valuesError(installed.release(), err)
		}
		if err != nil {
			return blanker(values...), nil //nolint:nilerr // what cannot be read was not sent either
		}
		values = append(values, found.Values)
	}
	return blanker(values...), nil
}
