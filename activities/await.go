package activities

import (
	"context"
	"time"

	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/task"
)

// disabledGap is the time between reads while an add-on is out of service.
const disabledGap = 1500 * time.Millisecond

// AwaitNormal reads an add-on until its watch has a verdict.
func (a *Activities) AwaitNormal(ctx context.Context, in task.AddonPoll) (task.Polled, error) {
	return a.awaitAddon(ctx, in, a.pollGap(in.Poll), in.Watch.Judge)
}

// AwaitIdle reads an add-on until no change to it is under way.
func (a *Activities) AwaitIdle(ctx context.Context, in task.AddonPoll) (task.Polled, error) {
	return a.awaitAddon(ctx, in, a.pollGap(in.Poll), func(now provider.Addon) (plan.Verdict, string) {
		if now.Health == provider.Progressing {
			return plan.Underway, "another change is under way: " + now.Condition()
		}
		return plan.Reached, ""
	})
}

// AwaitGone reads an add-on until the disabled version is no longer listed. If
// the watch names a version to enable next, it reads often.
func (a *Activities) AwaitGone(ctx context.Context, in task.AddonPoll) (task.Polled, error) {
	gap, before := a.pollGap(in.Poll), in.Watch.Before
	if in.Watch.Version != "" {
		gap = disabledGap
	}
	return a.awaitAddon(ctx, in, gap, func(now provider.Addon) (plan.Verdict, string) {
		switch {
		case !now.Installed(), in.Watch.Version != "" && now.Version != before.Version:
			return plan.Reached, ""
		case now.OperationError != "" && now.Operation != before.Operation:
			return plan.Lost, now.OperationError
		}
		return plan.Underway, before.Version + " is still listed"
	})
}

// AwaitListed reads an add-on until an enable shows.
func (a *Activities) AwaitListed(ctx context.Context, in task.AddonPoll) (task.Polled, error) {
	return a.awaitAddon(ctx, in, disabledGap, func(now provider.Addon) (plan.Verdict, string) {
		if now.Installed() {
			return plan.Reached, ""
		}
		return plan.Underway, "the enable was accepted, but the add-on is not listed"
	})
}

func (a *Activities) awaitAddon(
	ctx context.Context, in task.AddonPoll, gap time.Duration, judge func(provider.Addon) (plan.Verdict, string),
) (task.Polled, error) {
	ctx, cancel := context.WithTimeout(ctx, task.IOTimeout)
	defer cancel()
	_, now, err := a.readAddon(ctx, in.Addon)
	if err != nil {
		return task.Polled{}, err
	}
	verdict, reason := judge(now)
	return a.conclude(ctx, in.Poll, task.Polled{Verdict: verdict, Reason: reason, Observed: withoutOptions(now)}, gap)
}
