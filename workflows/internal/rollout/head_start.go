package rollout

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// headStartLead is the time that a canary has to get to its write.
const headStartLead = 2 * time.Second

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

// surveyRank puts first the clusters that the head start waits for.
func (m *member) surveyRank() int {
	switch {
	case m.Unfinished:
		return 0
	case m.Waves&1 != 0:
		return 1
	}
	return 2
}

// surveysAtOnce begins slowly, so that the canary writes before the survey has spent the rate limit's first period.
func (r *rollout) surveysAtOnce(ctx workflow.Context) int {
	if !workflow.Now(ctx).Before(r.SlowUntil) {
		return mostSurveys
	}
	r.wakeAt(ctx, r.SlowUntil, "survey at full speed")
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
