package rollout

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// locks is who holds the clusters that are next to start. A workflow's ID alone
// would miss a change that has outlived a terminated run.
type locks struct {
	// wanted holds the clusters that the gates let through in this look at the roster.
	wanted []*member
	// found is used once and then dropped. The gates are asked again first, as the answer may be old.
	found  map[*member]model.FoundLock
	asking bool
}

// lookUpLocks asks about one batch at a time, so a busy rollout asks seldom.
func (r *rollout) lookUpLocks(ctx workflow.Context) {
	wanted, asking := r.locks.wanted, r.locks.asking
	r.locks = locks{asking: asking || len(wanted) > 0}
	if asking || len(wanted) == 0 {
		return
	}
	clusters := make([]model.Cluster, len(wanted))
	for i, m := range wanted {
		clusters[i] = m.Cluster
	}
	r.errand(ctx, func(ctx workflow.Context) {
		var found []model.FoundLock
		call := r.batchCall(flow.Queue(ctx), "see who holds "+text.Count(len(clusters), "cluster")+", from "+clusters[0].Name)
		if err := workflow.ExecuteActivity(call.On(r.reading), flow.Do.FindLocks, clusters).Get(ctx, &found); err != nil {
			found = slices.Repeat([]model.FoundLock{{Problem: store.Message(err)}}, len(wanted))
		}
		r.locks = locks{found: map[*member]model.FoundLock{}}
		for i, m := range wanted {
			r.locks.found[m] = found[i]
		}
	})
}

// lookUpLock asks about one cluster that already counts as started: in a run of format 2, and to put one back after its soak.
func lookUpLock(ctx workflow.Context, cluster model.Cluster) (found model.FoundLock) {
	if err := workflow.ExecuteLocalActivity(flow.LookingUp(ctx, "see who holds "+cluster.Name), flow.Do.FindLock, cluster).Get(ctx, &found.Lock); err != nil {
		found.Problem = store.Message(err)
	}
	return found
}
