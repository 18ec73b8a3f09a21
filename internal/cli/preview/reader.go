// Package preview reads the clouds for the commands that only look: plan, check, list, readiness and export.
package preview

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/text"
)

// readsAtOnce is for each account. The endpoint's budget sets the real pace.
const readsAtOnce = 32

// Reader reads clusters, and can say how far it has come.
type Reader struct {
	Accounts    accounts.Set
	Rules       SharedRules
	done, total atomic.Int64
}

// Status is safe to call during a read.
func (r *Reader) Status() string {
	total := int(r.total.Load())
	if total == 0 {
		return "Listing clusters..."
	}
	return fmt.Sprintf("Read %d of %s...", r.done.Load(), text.Count(total, "cluster"))
}

// Reading is what was seen of one cluster, or why nothing was.
type Reading struct {
	plan.Facts
	Err error
	// Unverified says that it is among Past.Unverified.
	Unverified bool
	// wayBack, unless nil, is a rollback's plan, which no wishes would give.
	wayBack *model.Plan
}

func (r Reading) plan(wishes model.Wishes) model.Plan {
	switch {
	case r.Err != nil:
		return model.Plan{}
	case r.wayBack != nil:
		return *r.wayBack
	}
	return plan.WithProspects(plan.For(wishes, r.Facts), r.Facts)
}

type observer func(context.Context, provider.Provider, model.Wishes, plan.Facts) (plan.Facts, error)

// readAll keeps the selection's order. A slow account does not hold up the others.
func (r *Reader) readAll(ctx context.Context, inventory model.Inventory, read observer) ([]Reading, error) {
	selection := inventory.Selection
	r.total.Store(int64(len(selection.Clusters)))
	readings := make([]Reading, len(selection.Clusters))
	observe.Each(len(r.Accounts), len(r.Accounts), func(a int) {
		account := r.Accounts[a]
		var own []int
		for i, selected := range selection.Clusters {
			if selected.Cluster.Provider == account.Provider && selected.Cluster.Account == account.Name {
				own = append(own, i)
			}
		}
		observe.Each(len(own), readsAtOnce, func(n int) {
			if ctx.Err() != nil {
				return
			}
			selected := selection.Clusters[own[n]]
			known := plan.Facts{Cluster: selected.Cluster, Catalog: model.SourceOf(inventory.Sources, selected.Cluster).Catalog, Bans: r.Rules.Bans}
			facts, err := read(ctx, account.Client, selection.Wishes[selected.Wishes], known)
			readings[own[n]] = Reading{Facts: facts, Err: err}
			r.done.Add(1)
		})
	})
	return readings, ctx.Err()
}
