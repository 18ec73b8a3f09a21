package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/budget"
)

const (
	heartbeatEvery = 3 * time.Second
	// promptRead is how long a read may take before its attempt has to ask whether it still counts.
	promptRead = 2 * time.Second
)

// attempt is one try of an activity that calls a cloud.
type attempt struct {
	*Activities
	began time.Time
	// giveUpAt is model.AddonRef's GiveUpAt.
	giveUpAt time.Time
}

// begin keeps the attempt alive through slow requests, and ends those in time to report on them.
func (a *Activities) begin(ctx context.Context, giveUpAt time.Time) (_ context.Context, _ attempt, end func()) {
	stop := keepAlive(ctx)
	const timeToReport = model.AttemptTimeout - model.IOTimeout
	ctx, cancel := context.WithDeadline(ctx, activity.GetInfo(ctx).Deadline.Add(-timeToReport))
	return budget.WithPatience(ctx, model.IOTimeout), attempt{a, time.Now(), giveUpAt}, func() {
		cancel()
		stop()
	}
}

// write sends one write, unless it is too late for it. A cancellation does not cut
// it short, as that would leave its outcome unknown.
func (t attempt) write(ctx context.Context, deadline time.Time, send func(context.Context) error) error {
	if t.overdue() {
		return giveUp(model.Unreadable, "the write was not sent: the timeout passed while it waited for a worker or the API's rate limit")
	}
	// After a slow read, the run may have been aborted, or another attempt begun.
	if time.Since(t.began) > promptRead {
		if err := t.Temporal.RecordActivityHeartbeat(ctx, activity.GetInfo(ctx).TaskToken); err != nil {
			return again("the write was not sent, as Temporal did not confirm that it is still wanted", time.Second)
		}
	}
	if ctx.Err() != nil {
		return again("the write was not sent, as its attempt had ended", time.Second)
	}
	until, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), until)
	defer cancel()
	if err := send(ctx); err != nil {
		return t.writeFailed(ctx, err, deadline)
	}
	return nil
}

func (t attempt) overdue() bool { return !t.giveUpAt.IsZero() && t.Now().After(t.giveUpAt) }

// keepAlive sends heartbeats until stop is called. A quick attempt sends none.
func keepAlive(ctx context.Context) (stop func()) {
	ticking, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		ticks := time.Tick(heartbeatEvery)
		for {
			select {
			case <-ticking.Done():
				return
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return func() {
		cancel()
		<-stopped // a late heartbeat would wipe the details of the caller's own
	}
}
