package activities

import (
	"context"
	"slices"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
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
	ctx, t, end := a.begin(ctx, in.GiveUpAt)
	defer end()
	client, now, err := t.readAddon(ctx, in.AddonRef)
	if err != nil {
		return model.Polled{}, err
	}
	read := model.Polled{Observed: withoutOptions(now), LostOptions: lostOptions(client, in, now), Options: &now.Options}
	if read.Verdict, read.Reason = judge(now); in.EndIfGone && !now.Installed() {
		read.Verdict = model.Lost
	}
	return t.conclude(ctx, in.Poll, read, gap)
}

// lostOptions names the saved settings that the add-on lacks, apart from those that the wish sets.
func lostOptions(client provider.Provider, in model.AddonPoll, now model.Addon) []string {
	comparer, compares := client.(provider.OptionsComparer)
	if !compares || in.SavedOptions == "" || !now.Installed() {
		return nil
	}
	return slices.DeleteFunc(comparer.LostOptions(in.SavedOptions, now.Options), func(key string) bool { return in.Wish.Settings[key] != nil })
}
