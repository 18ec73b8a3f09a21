package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/budget"
	"github.com/refit/refit/internal/provider/transport"
)

const (
	heartbeatEvery = 3 * time.Second
	// wantedFor is how long an attempt may write without asking whether it still counts.
	wantedFor = 2 * time.Second
	// mostClockLead is how far a worker's clock may be ahead of Temporal's for a disable.
	mostClockLead = time.Minute
)

// attempt is one try of an activity that calls a cloud.
type attempt struct {
	*Activities
	// wantedAt is when Temporal last said that this attempt counts.
	wantedAt time.Time
	// giveUpAt is model.AddonRef's GiveUpAt.
	giveUpAt time.Time
}

// begin keeps the attempt alive through slow requests, and ends those in time to report on them.
func (a *Activities) begin(ctx context.Context, giveUpAt time.Time) (_ context.Context, _ attempt, end func()) {
	stop := keepAlive(ctx)
	const timeToReport = model.AttemptTimeout - model.IOTimeout
	ctx, cancel := context.WithDeadline(ctx, activity.GetInfo(ctx).Deadline.Add(-timeToReport))
	wantedAt := time.Now().Add(-max(sinceHandedOut(ctx), 0))
	return budget.WithPatience(ctx, model.IOTimeout), attempt{a, wantedAt, giveUpAt}, func() {
		cancel()
		stop()
	}
}

// sinceHandedOut is how long ago Temporal gave out the attempt, plus however far this worker's clock is ahead.
func sinceHandedOut(ctx context.Context) time.Duration {
	return time.Since(activity.GetInfo(ctx).StartedTime)
}

// write sends one write, unless it is too late for it. A cancellation does not cut
// it short, as that would leave its outcome unknown.
func (t attempt) write(ctx context.Context, deadline time.Time, send func(context.Context) error) error {
	withheld := t.stillWanted(ctx)
	if withheld != nil {
		return withheld
	}
	until, _ := ctx.Deadline()
	sending, cancel := context.WithDeadline(context.WithoutCancel(ctx), until)
	defer cancel()
	// The provider may read first, and the write may wait for the rate limit.
	err := send(transport.WithConfirm(sending, func() bool {
		withheld = t.stillWanted(ctx)
		return withheld == nil
	}))
	if err != nil && withheld == nil {
		return t.writeFailed(sending, err, deadline)
	}
	return withheld
}

// stillWanted returns why the attempt may no longer write, or nil.
func (t *attempt) stillWanted(ctx context.Context) error {
	if t.overdue() {
		return giveUp(model.Unreadable, "the write was not sent: the timeout passed while it waited for a worker or the API's rate limit")
	}
	// Since Temporal last spoke, the run may have been aborted, or another attempt begun.
	if time.Since(t.wantedAt) > wantedFor {
		if err := t.Temporal.RecordActivityHeartbeat(ctx, activity.GetInfo(ctx).TaskToken); err != nil {
			return again("the write was not sent, as Temporal did not confirm that it is still wanted", time.Second)
		}
		t.wantedAt = time.Now()
	}
	if ctx.Err() != nil {
		return again("the write was not sent, as its attempt had ended", time.Second)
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
