package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/text"
)

const (
	// A deadline that passed while no worker ran is no reason to give up at the first error.
	fewestAttempts = 3
	longestBackoff = 15 * time.Second
	longestReason  = 1500
)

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

// unmet ends a wait as failed, and still hands its last read to the workflow.
func unmet[T any](reason string, last T) error {
	return temporal.NewApplicationErrorWithOptions(text.Clip(reason, longestReason), model.Unmet, temporal.ApplicationErrorOptions{
		NonRetryable: true,
		Details:      []any{last},
		Category:     temporal.ApplicationErrorCategoryBenign,
	})
}

// backOff asks for another attempt after a failure, or returns nil if it is time to give up.
// A rate limit is no fault of the cluster, so it is waited out past deadline.
func (t attempt) backOff(ctx context.Context, failure *provider.Error, deadline time.Time) error {
	tries := activity.GetInfo(ctx).Attempt
	late, delay := t.Now().After(deadline), min(time.Duration(tries)*time.Second, longestBackoff)
	if failure.Kind == provider.Throttled {
		late, delay = t.overdue(), time.Second
	}
	if !failure.Kind.Transient() || late && tries >= fewestAttempts {
		return nil
	}
	return again(failure.Message, max(failure.RetryAfter, delay))
}

func (t attempt) readFailed(ctx context.Context, err error, deadline time.Time) error {
	failure := provider.Classify(err)
	if retry := t.backOff(ctx, failure, deadline); retry != nil {
		return retry
	}
	if failure.Kind.Transient() {
		return giveUp(model.Unreadable, "it cannot be read: "+failure.Message)
	}
	return giveUp(model.Refused, failure.Message)
}

// writeFailed retries only a write that surely did nothing. One that may have
// taken effect goes back to the workflow, which has to remember that.
func (t attempt) writeFailed(ctx context.Context, err error, deadline time.Time) error {
	failure := provider.Classify(err)
	if failure.Kind == provider.Unavailable {
		return giveUp(model.LostReply, failure.Message)
	}
	if retry := t.backOff(ctx, failure, deadline); retry != nil {
		return retry
	}
	if failure.Kind == provider.Throttled {
		return giveUp(model.Unreadable, failure.Message)
	}
	return giveUp(string(failure.Kind), failure.Message, failure.Addons...)
}

// conclude ends a wait with this read, or asks for the next one after gap.
func (t attempt) conclude(ctx context.Context, poll model.Poll, read model.Polled, gap time.Duration) (model.Polled, error) {
	read.Reads = int(activity.GetInfo(ctx).Attempt)
	read.Reason = text.Clip(read.Reason, longestReason)
	awaited, until := model.Underway, poll.Deadline
	if !poll.DoubtUntil.IsZero() {
		awaited, until = model.Doubtful, poll.DoubtUntil
	}
	left := until.Sub(t.Now())
	switch {
	case read.Verdict == awaited && left > 0:
		return model.Polled{}, again(read.Reason, min(gap, left))
	case poll.FailIfUnmet && (read.Verdict == awaited || read.Verdict == model.Lost):
		return model.Polled{}, unmet(read.Reason, read)
	}
	return read, nil
}

func (a *Activities) pollGap(poll model.Poll) time.Duration {
	return plan.PollDelay(a.Now().Sub(poll.Since), poll.Expected)
}
