package rollout

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// giveHeadStart starts one canary during a long survey: the one that would have gone first after it.
// Whatever speaks against that ends the head start, and the canary then waits for the survey as usual.
func (r *rollout) giveHeadStart(ctx workflow.Context) {
	if !r.HeadStart || r.Surveyed || slices.ContainsFunc(r.Members, (*member).unfinishedAndUnread) {
		return
	}
	i := slices.IndexFunc(r.Members, func(m *member) bool { return m.Waves&1 != 0 && (m.State == model.Unread || m.State == model.Pending) })
	if i < 0 || r.Members[i].State == model.Unread {
		return
	}
	if r.HeadStart = r.mayGoAhead(ctx, r.Members[i]); r.HeadStart {
		r.start(ctx, i)
		r.HeadStart = r.Members[i].State != model.Running
	}
}

func (m *member) unfinishedAndUnread() bool { return m.Unfinished && m.State == model.Unread }

// unfinishedFirst orders the survey.
func unfinishedFirst(a, b *member) int {
	switch {
	case a.Unfinished == b.Unfinished:
		return 0
	case a.Unfinished:
		return -1
	}
	return 1
}

func (r *rollout) mayGoAhead(ctx workflow.Context, m *member) bool {
	// With a catalog for each cluster, only the whole survey knows the newest version.
	if len(r.Ceilings) > 0 || len(r.Outages) > 0 || slices.ContainsFunc(r.Members, (*member).inDoubt) {
		return false
	}
	r.stage(ctx)
	own := r.hoursOf(m)
	r.readCalendar(ctx, own)
	q := question{now: workflow.Now(ctx), wave: m.Wave, selected: own.selected, member: m, load: r.load()}
	return m.Wave == 0 && !r.ask(beforeWave, q).shut() && !r.ask(beforeCluster, q).shut()
}

// inDoubt is true of a cluster on which an earlier run may have failed.
func (m *member) inDoubt() bool {
	unreadable := m.Unfinished && m.Plan == ""
	return unreadable || m.Suspect || m.Recheck || !m.BrokenSince.IsZero() || len(m.Stuck)+len(m.Abandoned) > 0
}
