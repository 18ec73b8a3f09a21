package rollout

import (
	"maps"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

// inherit takes over what an earlier run left unverified. A cluster that now has no checks owes none.
func (r *rollout) inherit(unverified model.Unverified) {
	r.Unverified = orEmpty(r.Unverified)
	maps.Copy(r.Unverified, unverified) //workflowcheck:ignore the order makes no difference
	r.board.unverifiedStale = len(r.Unverified) > 0
	for _, m := range r.Members {
		switch _, listed := r.Unverified[m.Cluster.Key()]; {
		case !r.Wishes[m.Wishes].Checked():
			delete(r.Unverified, m.Cluster.Key())
		case listed && m.State == model.Unread:
			m.Recheck, m.Unverified, m.Baseline = true, true, true
		}
	}
}

// inheritAfterReset asks the run that a Reset ended, which knew of later writes than this one does.
func (r *rollout) inheritAfterReset(ctx workflow.Context) {
	if r.listing {
		return
	}
	r.listing = true
	r.errand(ctx, func(ctx workflow.Context) {
		var unverified model.Unverified
		// Only an abort ends this wait: to halt would hand the next run a list that lacks those clusters.
		step := flow.Asking(r.reading, "it was reset: see which clusters the run before left unverified")
		if workflow.ExecuteActivity(step, flow.Do.FindUnverified, model.Execution{WorkflowID: model.RolloutID(r.in.Fleet.Name), RunID: r.ResetRun}).Get(ctx, &unverified) == nil {
			r.inherit(unverified)
			r.ResetRun = ""
		}
		r.listing = false
	})
}

// startRechecks starts the clusters that are only to be read, and reports whether any is still to finish.
func (r *rollout) startRechecks(ctx workflow.Context) (open bool) {
	now, running := workflow.Now(ctx), r.counts().Running
	for i, m := range r.Members {
		if m.ReadFirst = m.ReadFirst || r.needsReadFirst(m); !m.readsOnly() {
			continue
		}
		open = open || m.waiting() || m.State == model.Running
		switch paused := pauseGate(r.Roster, question{}); {
		case !m.waiting() || running >= mostRechecks:
		case paused.shut():
			r.heed(ctx, paused)
		case m.RetryAt.After(now):
			r.wakeAt(ctx, m.RetryAt, "check the clusters that were set aside")
		default:
			r.start(ctx, i)
			running++
		}
	}
	return open
}

// checkingOf is what the cluster's workflow has to read from inside it.
func (r *Roster) checkingOf(m *member) model.Checking {
	wishes := r.Wishes[m.Wishes]
	checking := model.Checking{Checks: wishes.Checks, Before: len(wishes.Checks) > 0 && !m.Baseline, Owed: m.Unverified}
	if m.Unverified && !m.ReadFirst && slices.ContainsFunc(wishes.Pools, func(pool fleet.Pool) bool { return pool.Verify != "" }) {
		checking.Pools = r.Unverified[m.Cluster.Key()].Pools
	}
	return checking
}

// doubt puts a cluster on the list that the next run reads. That is done as its workflow
// starts, in the same step, since the rollout may be terminated before it hears of a write.
func (r *rollout) doubt(m *member) {
	if !r.Wishes[m.Wishes].Checked() || m.readsOnly() {
		return
	}
	planned := r.Plans[m.Plan]
	written, listed := r.Unverified[m.Cluster.Key()]
	if listed && slices.Equal(written.Trials, planned.Trials()) {
		return
	}
	written.Trials = planned.Trials()
	for _, change := range planned.Pools {
		if wish := change.Wish; wish.Verify != "" {
			written.Pools = append(written.Pools, fleet.Pool{Name: wish.Name, RemoveLabels: wish.RemoveLabels, RemoveTaints: wish.RemoveTaints})
		}
	}
	r.Unverified = orEmpty(r.Unverified)
	r.Unverified[m.Cluster.Key()], r.board.unverifiedDue = written, true
}

// takeChecked notes what a cluster's workflow read, and whether the cluster still owes its checks.
func (r *Roster) takeChecked(m *member, result model.ClusterResult) {
	if !r.Wishes[m.Wishes].Checked() {
		return
	}
	wrote := result.Code != "" || slices.ContainsFunc(result.Changes, func(change model.ChangeResult) bool {
		return change.Record.Wrote || change.Code == model.CodeTerminated || change.Code == model.CodeReset ||
			change.State == model.Changed || change.State == model.Unchanged
	})
	m.Checks, m.Baseline = result.Checked.Readings, m.Baseline || wrote && result.Checked.Baseline
	m.Unverified = !result.Checked.Passed && (m.Unverified || wrote)
}

// acquit takes a cluster off the list once it owes nothing more: no check, and no soak.
func (r *rollout) acquit(m *member) {
	if _, listed := r.Unverified[m.Cluster.Key()]; !listed || m.Unverified || m.State == model.Running {
		return
	}
	// A rollout that has run to its end has had every soak that it was going to.
	ended := r.closed && r.Stop == ""
	skippedItsSoak := m.Excused && m.State != model.Failed
	if ended || !skippedItsSoak && !slices.ContainsFunc(r.soaksIn(m), func(w int) bool { return r.Soaks[w] == nil || r.Soaks[w].PassedAt.IsZero() }) {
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
