package rollout

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
	"github.com/refit/refit/workflows/internal/flow"
)

// hours stands for the clusters of a wave that the same windows hold for.
type hours struct {
	wave     int
	selected uint64
}

func (r *Roster) hoursOf(m *member) hours { return hours{m.Wave, r.Coverage.Of(m.Selected, m.Wave)} }

// calendarGate keeps to the clusters' windows and the fleet's freezes. It is shut until readCalendar has said otherwise.
func calendarGate(r *Roster, q question) hold {
	today := r.calendars[hours{q.wave, q.selected}]
	if today.Open || r.Guardrails.emergency {
		return hold{}
	}
	return hold{code: model.CodeCalendar, wave: q.wave, selected: q.selected, detail: today.Reason, until: today.Until, askAgain: today.Until}
}

// readCalendar records the answer, as a later release may carry other time zone rules.
func (r *rollout) readCalendar(ctx workflow.Context, h hours) {
	windows, freezes, now := r.wave(h.wave).Windows, r.in.Fleet.Rollout.Freezes, workflow.Now(ctx)
	if len(windows) == 0 {
		windows = r.in.Fleet.Rollout.Windows
	}
	switch known, read := r.calendars[h]; {
	case len(windows)+len(freezes) == 0:
		r.calendars[h] = calendar.Gate{Open: true}
	case !read || !known.Until.IsZero() && !now.Before(known.Until):
		r.calendars[h] = flow.Decide(ctx, func() calendar.Gate { return calendar.For(windows, h.selected, freezes, now) })
		if read && len(r.Coverage) > 1 && r.wave(r.Wave).Count.Value > 0 {
			r.staged, r.news = false, true // another cluster's window may now open sooner than this canary's
		}
	}
}

// opensSooner reports whether h ends before other, where both wait for windows and at least one for a window with a select.
func (h hold) opensSooner(other hold) bool {
	return h.code == model.CodeCalendar && other.code == h.code && h.selected|other.selected != 0 && !h.until.IsZero() && h.until.Before(other.until)
}
