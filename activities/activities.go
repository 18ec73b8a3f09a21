// Package activities does Refit's I/O. An attempt is one read, or one write
// guarded by a fresh read; waiting is done by asking Temporal for a retry.
package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/text"
)

// Activities holds what the activities depend on. Each method is one activity.
type Activities struct {
	Accounts   accounts.Set
	Temporal   client.Client
	TaskQueue  string
	WebhookURL string
	// Indexed says that the search attributes are registered.
	Indexed bool
	Now     func() time.Time
}

const (
	// A deadline that passed while no worker ran is no reason to give up at the first error.
	fewestAttempts = 3
	longestBackoff = 15 * time.Second
	longestReason  = 1500
)

// client fails as Unavailable, since another worker may have the account.
func (a *Activities) client(cluster model.Cluster) (provider.Provider, error) {
	account, err := a.Accounts.Get(cluster.Provider, cluster.Account)
	return account.Client, err
}

// again asks for another attempt. It shows the reason, and adds nothing to history.
func again(reason string, delay time.Duration) error {
	return temporal.NewApplicationErrorWithOptions(text.Clip(reason, longestReason), model.Waiting, temporal.ApplicationErrorOptions{
		NextRetryDelay: delay,
		Category:       temporal.ApplicationErrorCategoryBenign,
	})
}

func giveUp(errorType, reason string, addons ...string) error {
	return temporal.NewNonRetryableApplicationError(text.Clip(reason, longestReason), errorType, nil, addons)
}

// backOff asks for another attempt after a failure, or returns nil if it is time to give up.
func (a *Activities) backOff(ctx context.Context, failure *provider.Error, deadline time.Time) error {
	attempt := activity.GetInfo(ctx).Attempt
	switch {
	case failure.Kind == provider.Throttled:
		return again(failure.Message, max(failure.RetryAfter, time.Second))
	case !failure.Kind.Transient() || attempt >= fewestAttempts && a.Now().After(deadline):
		return nil
	}
	return again(failure.Message, max(failure.RetryAfter, min(time.Duration(attempt)*time.Second, longestBackoff)))
}

func (a *Activities) readFailed(ctx context.Context, err error, deadline time.Time) error {
	failure := provider.Classify(err)
	if retry := a.backOff(ctx, failure, deadline); retry != nil {
		return retry
	}
	if failure.Kind.Transient() {
		return giveUp(model.Unreadable, "it cannot be read: "+failure.Message)
	}
	return giveUp(model.Refused, failure.Message)
}

// writeFailed retries only a write that surely did nothing. One that may have
// taken effect goes back to the workflow, which has to remember that.
func (a *Activities) writeFailed(ctx context.Context, err error, deadline time.Time) error {
	failure := provider.Classify(err)
	if failure.Kind == provider.Unavailable {
		return giveUp(model.LostReply, failure.Message)
	}
	if retry := a.backOff(ctx, failure, deadline); retry != nil {
		return retry
	}
	return giveUp(string(failure.Kind), failure.Message, failure.Addons...)
}

// conclude ends a wait with this read, or asks for the next one after gap.
func (a *Activities) conclude(ctx context.Context, poll model.Poll, read model.Polled, gap time.Duration) (model.Polled, error) {
	read.Reads = int(activity.GetInfo(ctx).Attempt)
	read.Reason = text.Clip(read.Reason, longestReason)
	awaited, until := model.Underway, poll.Deadline
	if !poll.DoubtUntil.IsZero() {
		awaited, until = model.Doubtful, poll.DoubtUntil
	}
	left := until.Sub(a.Now())
	if read.Verdict != awaited || left <= 0 {
		return read, nil
	}
	return model.Polled{}, again(read.Reason, min(gap, left))
}

func (a *Activities) pollGap(poll model.Poll) time.Duration {
	return plan.PollDelay(a.Now().Sub(poll.Since), poll.Expected)
}

// keepAlive sends heartbeats until stop is called, for an activity that may
// outlast model.AttemptTimeout. A quick one sends none.
func keepAlive(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		ticks := time.Tick(3 * time.Second)
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			}
		}
	}()
	return stop
}
