package rollout

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/workflows/internal/flow"
)

// recheckGate has a cluster that an earlier run wrote to, and that has not passed its checks since, go
// first and alone. Those with nothing left to change only read, so they may go together.
func recheckGate(_ *Roster, q question) hold {
	if !q.member.Recheck && q.load.rechecks > 0 || q.member.Recheck && q.member.Needy && q.load.running > 0 {
		return hold{code: model.CodeFirst}
	}
	return hold{}
}

// inherit takes over what the last run left unverified. A cluster that now has no checks owes none.
func (r *Roster) inherit(unverified model.Unverified) {
	r.Unverified = unverified
	for _, m := range r.Members {
		if _, owed := unverified[m.Cluster.Key()]; owed && r.Wishes[m.Wishes].Checked() {
			m.Recheck, m.Unverified, m.Baseline = true, true, true
		} else {
			delete(unverified, m.Cluster.Key())
		}
	}
}

// checkingOf is what the cluster's workflow has to read from inside it.
func (r *rollout) checkingOf(ctx workflow.Context, m *member) model.Checking {
	wishes := r.Wishes[m.Wishes]
	checking := model.Checking{Checks: wishes.Checks, Before: len(wishes.Checks) > 0 && !m.Baseline, Owed: m.Unverified}
	if m.Recheck {
		checking.Pools = flow.Decide(ctx, func() []fleet.Pool { return plan.OwedPools(wishes.Pools, r.Unverified[m.Cluster.Key()]) })
	}
	return checking
}

// doubt puts a cluster on the list that the next run reads. That is done as its workflow
// starts, in the same step, since the rollout may be terminated before it hears of a write.
func (r *rollout) doubt(m *member) {
	if !r.Wishes[m.Wishes].Checked() {
		return
	}
	removals := r.Unverified[m.Cluster.Key()]
	for _, change := range r.Plans[m.Plan].Pools {
		wish := change.Wish
		at := slices.IndexFunc(removals, func(pool fleet.Pool) bool { return pool.Name == wish.Name })
		switch {
		case wish.Verify == "" || len(wish.RemoveLabels)+len(wish.RemoveTaints) == 0:
		case at < 0:
			removals = append(removals, fleet.Pool{Name: wish.Name, RemoveLabels: wish.RemoveLabels, RemoveTaints: wish.RemoveTaints})
		case m.Waited == 0: // a later try would only repeat them
			removals[at].RemoveLabels = slices.Concat(removals[at].RemoveLabels, wish.RemoveLabels)
			removals[at].RemoveTaints = slices.Concat(removals[at].RemoveTaints, wish.RemoveTaints)
		}
	}
	r.Unverified = orEmpty(r.Unverified)
	r.Unverified[m.Cluster.Key()], r.board.unverifiedDue = removals, true
}

// takeChecked notes what a cluster's workflow read, and whether the cluster still owes its checks.
func (r *rollout) takeChecked(m *member, result model.ClusterResult) {
	if !r.Wishes[m.Wishes].Checked() {
		return
	}
	wrote := result.Code != "" || slices.ContainsFunc(result.Changes, func(change model.ChangeResult) bool {
		return change.Record.Wrote || change.Code == model.CodeTerminated || change.Code == model.CodeReset ||
			change.State == model.Changed || change.State == model.Unchanged
	})
	m.Checks, m.Baseline = result.Checked.Readings, m.Baseline || wrote && (result.Checked.Baseline || result.Code != "")
	r.setUnverified(m, !result.Checked.Passed && (m.Unverified || wrote))
}

func (r *rollout) setUnverified(m *member, unverified bool) {
	_, listed := r.Unverified[m.Cluster.Key()]
	if m.Unverified = unverified; listed && !unverified {
		delete(r.Unverified, m.Cluster.Key())
		r.board.unverifiedStale = true
	}
}

// keepUnverified writes the list to the memo. One that has only shrunk can wait for the next publication.
func (r *rollout) keepUnverified(ctx workflow.Context, publishing bool) {
	if b := &r.board; b.unverifiedDue || b.unverifiedStale && publishing {
		b.unverifiedDue, b.unverifiedStale = false, false
		flow.UpsertMemo(ctx, map[string]any{model.UnverifiedMemo: orEmpty(r.Unverified)})
	}
}
