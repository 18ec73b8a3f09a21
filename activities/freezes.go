package activities

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/text"
)

// tagsShelfLife is how long one listing answers for clusters that each ask for themselves.
const tagsShelfLife = 5 * time.Minute

// FindCovered lists an account once, and says which of its clusters the freezes cover.
func (a *Activities) FindCovered(ctx context.Context, in model.FreezeQuery) (model.Covered, error) {
	defer keepAlive(ctx)()
	read := func() (observe.Tags, error) { return observe.ReadTags(ctx, a.Accounts, in.Provider, in.Account) }
	var tags observe.Tags
	var err error
	if in.Only == "" {
		tags, err = read()
	} else {
		tags, err = a.tags.recent(in.Provider+"/"+in.Account, a.Now(), read)
	}
	if err != nil {
		return model.Covered{Problem: text.Clip(err.Error(), longestReason)}, ctx.Err()
	}
	coverage := model.Covered{Freezes: map[string][]string{}}
	for key, held := range tags {
		if in.Only != "" && in.Only != key {
			continue
		}
		coverage.Freezes[key] = nil
		for _, freeze := range in.Freezes {
			if freeze.Covers(held) {
				coverage.Freezes[key] = append(coverage.Freezes[key], freeze.Key())
			}
		}
	}
	return coverage, nil
}

// tagCache keeps each account's last listing.
type tagCache struct{ accounts sync.Map }

type tagListing struct {
	sync.Mutex
	at   time.Time
	tags observe.Tags
}

func (c *tagCache) recent(account string, now time.Time, read func() (observe.Tags, error)) (tags observe.Tags, err error) {
	entry, _ := c.accounts.LoadOrStore(account, &tagListing{})
	listing, _ := entry.(*tagListing)
	listing.Lock()
	defer listing.Unlock()
	if listing.tags == nil || now.Sub(listing.at) > tagsShelfLife {
		listing.at = now
		listing.tags, err = read()
	}
	return listing.tags, err
}

// FindFrozen says whether all of a fleet's clusters are frozen. It leaves what it cannot read to the rollout, which waits for that.
func (a *Activities) FindFrozen(ctx context.Context, in model.RolloutInput) (model.Frozen, error) {
	defer keepAlive(ctx)()
	frozen := model.Frozen{Features: model.Features{Notifies: a.WebhookURL != ""}}
	rules, _ := a.guardrails.Read(ctx, a.Temporal, a.Payloads)
	freezes := rules.InForce(a.Now())
	if i := slices.IndexFunc(freezes, func(f model.Freeze) bool { return len(f.Tags) == 0 }); i >= 0 {
		frozen.Freezes = freezes[i : i+1]
	} else if len(freezes) > 0 {
		frozen.Freezes = a.coveringAll(ctx, in, freezes)
	}
	return frozen, ctx.Err()
}

func (a *Activities) coveringAll(ctx context.Context, in model.RolloutInput, freezes []model.Freeze) []model.Freeze {
	inventory, err := a.selectClusters(ctx, in)
	if err != nil || len(inventory.Outages) > 0 {
		return nil
	}
	tags, used := observe.ReadAllTags(ctx, a.Accounts, inventory.Sources), map[string]bool{}
	for _, selected := range inventory.Selection.Clusters {
		held, known := tags[selected.Cluster.Key()]
		i := slices.IndexFunc(freezes, func(f model.Freeze) bool { return f.Covers(held) })
		if !known || i < 0 {
			return nil
		}
		used[freezes[i].Name] = true
	}
	return slices.DeleteFunc(freezes, func(f model.Freeze) bool { return !used[f.Name] })
}
