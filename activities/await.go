package activities

import (
	"context"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
)

// disabledGap is the time between reads while an add-on is out of service.
const disabledGap = 1500 * time.Millisecond

// AwaitNormal reads an add-on until its watch has a verdict.
func (a *Activities) AwaitNormal(ctx context.Context, in model.AddonPoll) (model.Polled, error) {
	return a.awaitAddon(ctx, in, a.pollGap(in.Poll), func(now model.Addon) (model.Verdict, string) { return plan.Judge(in.Watch, now) })
}

// AwaitIdle reads an add-on until no change to it is under way.
func (a *Activities) AwaitIdle(ctx context.Context, in model.AddonPoll) (model.Polled, error) {
	return a.awaitAddon(ctx, in, a.pollGap(in.Poll), func(now model.Addon) (model.Verdict, string) {
		if now.Health == model.Progressing {
			return model.Underway, "another change is under way: " + now.Condition()
		}
		return model.Reached, ""
	})
}

// AwaitGone reads an add-on until the disabled version is no longer listed. If
// the watch names a version to enable next, it reads often.
func (a *Activities) AwaitGone(ctx context.Context, in model.AddonPoll) (model.Polled, error) {
	gap, before := a.pollGap(in.Poll), in.Watch.Before
	if in.Watch.Version != "" {
		gap = disabledGap
	}
	return a.awaitAddon(ctx, in, gap, func(now model.Addon) (model.Verdict, string) {
		switch {
		case !now.Installed(), in.Watch.Version != "" && now.Version != before.Version:
			return model.Reached, ""
		case now.OperationError != "" && now.Operation != before.Operation:
			return model.Lost, now.OperationError
		}
		return model.Underway, before.Version + " is still listed"
	})
}

// AwaitListed reads an add-on until an enable shows.
func (a *Activities) AwaitListed(ctx context.Context, in model.AddonPoll) (model.Polled, error) {
	return a.awaitAddon(ctx, in, disabledGap, func(now model.Addon) (model.Verdict, string) {
		if now.Installed() {
			return model.Reached, ""
		}
		return model.Underway, "the enable was accepted, but the add-on is not listed"
	})
}

func (a *Activities) awaitAddon(
	ctx context.Context, in model.AddonPoll, gap time.Duration, judge func(model.Addon) (model.Verdict, string),
) (model.Polled, error) {
	ctx, cancel := context.WithTimeout(ctx, model.IOTimeout)
	defer cancel()
	_, now, err := a.readAddon(ctx, in.AddonRef)
	if err != nil {
		return model.Polled{}, err
	}
	verdict, reason := judge(now)
	return a.conclude(ctx, in.Poll, model.Polled{Verdict: verdict, Reason: reason, Observed: withoutOptions(now)}, gap)
}
