package rollback

import (
	"context"
	"slices"
	"time"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/temporal/store"
)

// Planner plans the way back of one rollback's clusters.
type Planner struct {
	Record
	Asked model.Rollback
	Bans  []model.Ban
	Now   func() time.Time
}

// Plan reads one cluster and its recorded changes. While any run holds the cluster its record
// and its health may be about to change, so the plan then has a Wait.
func (p Planner) Plan(ctx context.Context, account accounts.Account, cluster model.Cluster, catalog model.Catalog) (model.Plan, error) {
	lock, err := store.ReadLock(ctx, p.Client, cluster)
	if err != nil {
		return model.Plan{}, err
	}
	var stuck model.Plan
	for _, report := range lock.Stuck {
		stuck.Refusals = append(stuck.Refusals, model.Remark{Subject: report.Addon, Text: "it is stuck, so bring it back first with `starter repair`: " + report.Reason})
	}
	if len(stuck.Refusals) > 0 {
		return stuck, nil
	}
	changes, err := p.changesOf(ctx, cluster)
	if err != nil {
		return model.Plan{}, err
	}
	request := model.WayBack{Cluster: cluster, Changes: changes, Allow: p.Asked.Allow, Bans: p.Bans}
	planned, err := observe.WayBack(ctx, account.Client, store.Archive(p.Record), request, catalog)
	switch {
	case lock.Holder != "":
		planned.Wait = "locked by " + lock.Holder
	case p.Now().Sub(lock.TerminatedAt) < account.Settle:
		planned.Wait = "a run on it has just been terminated, so its health may be stale"
	}
	return planned, err
}

// changesOf returns what the rollback's runs wrote to the cluster, oldest first.
func (p Planner) changesOf(ctx context.Context, cluster model.Cluster) (changes []model.Change, err error) {
	// A change that outlived its rollout may have only just ended.
	if err := store.AwaitVisible(ctx, p.Client, model.ClusterID(cluster)); err != nil {
		return nil, err
	}
	for change, err := range store.Changes(ctx, p.Client, p.Payloads, store.ChangeFilter{Rollout: p.Asked.Of, ClusterKey: cluster.Key(), Since: p.Asked.Since}) {
		if err != nil {
			return nil, err
		}
		if slices.Contains(p.Asked.Runs, change.Origin.RunID) {
			changes = append(changes, change)
		}
	}
	slices.Reverse(changes)
	return changes, nil
}
