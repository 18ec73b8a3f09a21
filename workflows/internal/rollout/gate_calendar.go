package rollout

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
	"github.com/refit/refit/workflows/internal/flow"
)

// calendarGate keeps to the wave's windows and the fleet's freezes. It is shut until readCalendar has said otherwise.
func calendarGate(r *Roster, q question) hold {
	today := r.calendars[q.wave]
	if today.Open {
		return hold{}
	}
	return hold{code: model.CodeCalendar, wave: q.wave, detail: today.Reason, until: today.Until, askAgain: today.Until}
}

// readCalendar records the answer, as a later release may carry other time zone rules.
func (r *rollout) readCalendar(ctx workflow.Context, w int) {
	windows, freezes, now := r.wave(w).Windows, r.in.Fleet.Rollout.Freezes, workflow.Now(ctx)
	if len(windows) == 0 {
		windows = r.in.Fleet.Rollout.Windows
	}
	switch known, read := r.calendars[w]; {
	case len(windows)+len(freezes) == 0:
		r.calendars[w] = calendar.Gate{Open: true}
	case !read || !known.Until.IsZero() && !now.Before(known.Until):
		r.calendars[w] = flow.Decide(ctx, func() calendar.Gate { return calendar.At(windows, freezes, now) })
	}
}
