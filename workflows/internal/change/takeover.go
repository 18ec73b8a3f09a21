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

// recoverFromReset takes up the reinstall of the run that a Reset ended. If there
// was none, this run writes nothing: its plan may be old, and it may hold no lock.
func (a *addon) recoverFromReset(ctx workflow.Context) error {
	displaced, err := flow.FindDisplaced(ctx, a.in.ResetRun)
	if err != nil {
		return err
	}
	if displaced.Saved == nil {
		a.vault.clear(ctx)
		_ = flow.Sleep(flow.Uncancellable(ctx), a.site.Settle, "it was reset: keep the lock while health may be stale")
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
	case a.in.Continued:
		return a.bringBack(ctx, delivery{accepted: true})
	case saved == nil && a.change.Route == model.Restore && a.in.Repair:
		return &outcome{code: model.CodeRefused, detail: "no settings are saved for it any more; use `starter enable`"}
	case saved == nil && !a.change.Rules.Operations && a.change.Route != model.Restore:
		return nil // the survey's read will do, as each write reads again for itself
	}
	if err := a.check(ctx); err != nil || saved == nil || a.change.Route == model.Remove {
		return err
	}
	leaving := !saved.Gone && a.seen.Version == saved.Version
	switch {
	case !a.seen.Installed():
		a.vault.markGone(ctx)
		return a.bringBack(ctx, delivery{})
	case saved.Listed:
		a.vault.forget(ctx)
		return nil
	case leaving && a.next(ctx).Action == model.DoReinstall:
		return nil // the disable may be sent again, with the saved settings kept
	case leaving:
		if err := a.bringBack(ctx, delivery{}); !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return a.inspect(ctx)
}

// inspect looks at an add-on that someone else has enabled. Refit overwrites
// their work only when an operator asks for a repair.
func (a *addon) inspect(ctx workflow.Context) error {
	in := model.AddonPoll{Poll: a.pollFromNow(ctx), SavedOptions: a.vault.saved.Options}
	last, err := a.watch(ctx, flow.Do.AwaitIdle, "see that it has its saved settings", in)
	switch {
	case err != nil:
		return err
	case !a.seen.Installed():
		a.vault.markGone(ctx)
		return a.bringBack(ctx, delivery{})
	case len(last.LostOptions) == 0:
		a.vault.forget(ctx)
		return nil
	case !a.in.Repair:
		return a.optionsLost(ctx, last.LostOptions)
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
	saved.Gone, saved.Listed, saved.Stuck = true, false, lost.sentence(true)
	a.vault.keep(ctx, saved)
	return lost
}
