package rollout

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/workflows/internal/flow"
)

// mostSent keeps one workflow task's commands well under the 4 MB that a message may hold.
const mostSent = 1 << 20

// loop is the rollout's means to do several things at once, and to be woken by each.
type loop struct {
	// news says that something happened since the rollout last looked.
	news bool
	// errands counts the activities and child starts that have to end before this run can.
	errands int
	alarms  []time.Time
	// sent is about how many bytes were sent in the workflow task that began at the history length sentAt.
	sent, sentAt int
}

// errand runs beside the loop, which hears when it is done.
func (l *loop) errand(ctx workflow.Context, errand func(workflow.Context)) {
	l.errands++
	workflow.Go(ctx, func(ctx workflow.Context) {
		errand(ctx)
		l.errands--
		l.news = true
	})
}

// wakeAt makes the loop look again by then. An earlier alarm will do, as each look sets its alarms anew.
func (l *loop) wakeAt(ctx workflow.Context, at time.Time, why string) {
	now := workflow.Now(ctx)
	if !at.After(now) || slices.ContainsFunc(l.alarms, func(alarm time.Time) bool { return !alarm.After(at) }) {
		return
	}
	l.alarms = append(l.alarms, at)
	workflow.Go(ctx, func(ctx workflow.Context) {
		_ = flow.Sleep(ctx, at.Sub(now), why) // ctx is never cancelled
		l.alarms = slices.DeleteFunc(l.alarms, at.Equal)
		l.news = true
	})
}

// maySend takes room for an input of about that many bytes in this workflow task.
// The first always fits, and its errand brings the loop back for the others.
func (l *loop) maySend(ctx workflow.Context, bytes int) bool {
	if task := workflow.GetInfo(ctx).GetCurrentHistoryLength(); task != l.sentAt || l.errands == 0 {
		l.sent, l.sentAt = 0, task
	}
	if l.sent > 0 && l.sent+bytes > mostSent {
		return false
	}
	l.sent += bytes
	return true
}
