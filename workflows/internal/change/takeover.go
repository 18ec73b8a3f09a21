package change

import (
	"errors"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

// inherit keeps of an earlier run's saved settings what holds for this one. An operator's choice of version does not.
func inherit(saved model.Saved) *model.Saved {
	saved.Chosen, saved.Stuck, saved.Tried, saved.Needs = "", "", nil, nil
	return &saved
}

// recoverFromReset takes up what the run that a Reset ended had saved. To bring that add-on back is all that this run may write.
func (a *addon) recoverFromReset(ctx workflow.Context) error {
	displaced, err := flow.FindDisplaced(ctx, a.in.ResetRun)
	if err != nil {
		return err
	}
	_ = flow.Sleep(flow.Uncancellable(ctx), a.site.Settle, "it was reset: keep the lock while health may be stale")
	if displaced.Saved == nil {
		a.vault.clear(ctx)
		return &outcome{code: model.CodeReset}
	}
	a.in.Change, a.change, a.vault.change = displaced.Saved.Change, displaced.Saved.Change, displaced.Saved.Change
	a.vault.keep(ctx, *inherit(*displaced.Saved))
	return nil
}

// takeOver finishes what an earlier run left of a reinstall, and makes sure that
// the first step is chosen from a good enough read.
func (a *addon) takeOver(ctx workflow.Context) error {
	saved := a.vault.saved
	switch {
	case a.in.Continued && a.in.Carried.Unaccepted:
		return a.bringBack(ctx, delivery{lost: 1})
	case a.in.Continued:
		return a.bringBack(ctx, delivery{accepted: true})
	case saved == nil && a.change.Route == model.Restore && a.in.Repair:
		return &outcome{code: model.CodeRefused, detail: "no settings are saved for it any more; use `starter enable`"}
	case a.change.Route == model.Remove && flow.Format(ctx) >= 3:
		return a.check(ctx) // a rollback needs the options, and the disable may never report them
	case saved == nil && !a.change.Rules.Operations && a.change.Route != model.Restore:
		return nil // the survey's read will do, as each write reads again for itself
	}
	if err := a.check(ctx); err != nil || saved == nil || a.change.Route == model.Remove {
		return err
	}
	switch standingOf(*saved, a.seen) {
	case gone, stayed:
		return nil // converge brings it back, now or if it goes
	case leaving:
		if a.in.ResetRun == "" && !a.in.OnlyBringBack && a.next(ctx).Action == model.DoReinstall {
			return nil // the disable may be sent again, with the saved settings kept
		}
		if err := a.bringBack(ctx, delivery{}); !errors.Is(err, errOvertaken) {
			return err
		}
	case replaced:
		if a.change.Back.RestoresSettings() && a.next(ctx).Action == model.DoReinstall {
			return nil // whatever it lacks, it is about to get the old settings
		}
	}
	return a.inspect(ctx)
}

// standing is what has become of an add-on since an earlier run saved its settings.
type standing int

const (
	gone     standing = iota
	leaving           // it looks as it did, and that run's disable may still be at work
	stayed            // that run saw its disable come to nothing
	replaced          // someone has enabled or changed it since
)

func standingOf(saved model.Saved, now model.Addon) standing {
	// One that is on its way out may show no options.
	untouched := now.Version == saved.Version && (now.Options == "" || now.Options == saved.Options)
	switch {
	case !now.Installed():
		return gone
	case saved.Listed && !saved.Gone:
		return stayed
	case untouched && !saved.Gone:
		return leaving
	}
	return replaced
}

// inspect looks at an add-on that someone else has enabled. Refit overwrites
// their work only when an operator asks for a repair.
func (a *addon) inspect(ctx workflow.Context) error {
	in := model.AddonPoll{Poll: a.pollFromNow(ctx), SavedOptions: a.vault.saved.Options}
	last, err := a.watch(ctx, flow.Do.AwaitIdle, "see that it has its saved settings", in)
	switch {
	case err != nil || !a.seen.Installed():
		return err
	case len(last.LostOptions) == 0:
		a.vault.forget(ctx)
		return nil
	case !a.in.Repair:
		return a.optionsLost(ctx, last.LostOptions)
	}
	if err := a.checkInstallable(ctx); err != nil {
		return err
	}
	sent, err := a.disable(ctx, model.Saved{Version: a.seen.Version, Options: a.vault.saved.Options, Since: workflow.Now(ctx)})
	if errors.Is(err, errOvertaken) {
		return &outcome{code: model.CodeContested}
	}
	if err != nil {
		return err
	}
	return a.bringBack(ctx, sent)
}

// optionsLost fails the change, and leaves the saved settings where a repair finds them.
func (a *addon) optionsLost(ctx workflow.Context, names []string) error {
	lost := &outcome{code: model.CodeOptionsLost, version: a.seen.Version, names: names}
	saved := *inherit(*a.vault.saved)
	saved.Version, saved.Gone, saved.Listed, saved.Stuck = a.seen.Version, true, false, lost.sentence(true)
	a.vault.keep(ctx, saved)
	return lost
}
