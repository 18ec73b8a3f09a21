package activities

import (
	"context"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// stale says why a plan's "nothing to do" cannot be believed, if so. While another run is changing
// an add-on, its health may still be the old version's, and it may be missing only for now.
func (a *Activities) stale(ctx context.Context, cluster model.Cluster, wishes model.Wishes, planned model.Plan) (string, error) {
	passedOver := func(name string) bool {
		return slices.ContainsFunc(wishes.Addons, func(w fleet.Addon) bool { return w.Name == name || w.Name == fleet.Every }) &&
			!slices.ContainsFunc(planned.Addons, func(c model.AddonChange) bool { return c.Wish.Name == name })
	}
	account, err := a.Accounts.Get(cluster.Provider, cluster.Account)
	if err != nil || !slices.ContainsFunc(wishes.Addons, func(w fleet.Addon) bool { return passedOver(w.Name) }) {
		return "", err
	}
	lock, err := store.ReadLock(ctx, a.Temporal, cluster)
	if err != nil {
		return "", err
	}
	for _, change := range lock.Changes {
		if name, isAddon := strings.CutPrefix(change, model.AddonID(cluster, "")); isAddon && passedOver(name) {
			return "locked by " + lock.Holder, nil
		}
	}
	if a.Now().Sub(lock.TerminatedAt) < account.Settle {
		return "a run on it has just been terminated, so its health may be stale", nil
	}
	return "", nil
}
