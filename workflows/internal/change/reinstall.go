package change

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	// catalogShelfLife is how long the survey's word that a version is installable holds.
	catalogShelfLife = 10 * time.Minute
	// enablePatience is how long one version is tried before the other has its turn.
	enablePatience = 10 * time.Minute
)

// reinstall is five phases in a row: save, disable, await gone, enable, verify.
func (a *addon) reinstall(ctx workflow.Context) error {
	saved, err := a.save(ctx)
	if err != nil {
		return err
	}
	sent, err := a.disable(ctx, saved)
	if err != nil {
		return err
	}
	return a.bringBack(ctx, sent)
}

// bringBack runs the phases after the disable. It does not return while the
// add-on is disabled, unless an operator gives it up. An abort waits.
func (a *addon) bringBack(abortable workflow.Context, disable delivery) error {
	ctx, stop := a.vault.guard(abortable)
	defer stop()
	a.result.Record.Wrote = a.wrote() || disable.mayHaveLanded()
	if err := a.awaitGone(ctx, abortable, disable); err != nil {
		return err
	}
	// A stray disable would take as long to show as this one did.
	if since := a.vault.saved.Since; a.strayUntil.After(since) && disable.mayHaveLanded() {
		a.strayUntil = a.strayUntil.Add(min(workflow.Now(ctx).Sub(since), a.pace.Timeout))
	}
	var vanished []refusal
	for {
		back, err := a.enable(ctx, vanished)
		if err != nil {
			return err
		}
		if err := a.verify(flow.Uncancellable(ctx), back); a.seen.Installed() {
			return err
		}
		a.vault.markGone(ctx)
		// Unless a stray disable explains it, that version has had its turn.
		if workflow.Now(ctx).After(a.strayUntil) {
			back.refusals = append(back.refusals, refusal{back.Version, &outcome{code: model.CodeUnhealthy, detail: "the add-on appeared after the enable, and then disappeared"}})
			vanished = back.refusals
		}
	}
}

// save reads the settings that a disable would lose, and is the last chance to back out.
func (a *addon) save(ctx workflow.Context) (model.Saved, error) {
	if workflow.Now(ctx).Sub(a.in.PlannedAt) > catalogShelfLife {
		if err := a.checkInstallable(ctx); err != nil {
			return model.Saved{}, err
		}
	}
	if err := a.check(ctx); err != nil {
		return model.Saved{}, err
	}
	if a.next(ctx).Action != model.DoReinstall {
		return model.Saved{}, errOvertaken
	}
	saved := model.Saved{Version: a.seen.Version, Options: a.seen.Options, Since: workflow.Now(ctx)}
	if inherited := a.vault.saved; inherited != nil {
		saved.Options = cmp.Or(saved.Options, inherited.Options) // one that is on its way out may show none
	}
	return saved, ctx.Err()
}

func (a *addon) checkInstallable(ctx workflow.Context) error {
	call := a.call(ctx, flow.WritePriority, "check that "+a.change.Wish.Version+" can still be installed")
	return workflow.ExecuteActivity(call.On(ctx), flow.Do.CheckInstallable, a.address(ctx)).Get(ctx, nil)
}

// disable puts the settings in the vault first. It returns an error only if the
// add-on is surely untouched, and sends nothing more once ctx is cancelled.
func (a *addon) disable(ctx workflow.Context, saved model.Saved) (delivery, error) {
	inherited := a.vault.saved
	a.vault.keep(ctx, saved)
	sent, err := a.write(ctx, flow.Do.DisableAddon, flow.WritePriority, "disable "+saved.Version, a.writeOf(ctx, saved.Version))
	switch {
	case sent.mayHaveLanded():
		return sent, nil
	case inherited == nil:
		a.vault.forget(ctx)
		return sent, err
	case !inherited.Gone && !inherited.Listed && !a.overdue(ctx, inherited) && (!errors.Is(err, errOvertaken) || !a.seen.Installed()):
		a.vault.keep(ctx, *inherited)
		return sent, nil // the earlier run's disable may be at work, whatever became of this one
	}
	a.vault.keep(ctx, *inherited)
	return sent, err
}

// awaitGone returns nil once the old version has gone. What it makes of one that stays depends on what is known of its disable.
func (a *addon) awaitGone(ctx, abortable workflow.Context, disable delivery) error {
	// resendFailure is why the last try to send the disable again failed, if it did.
	var resendFailure string
	for !a.vault.saved.Gone {
		if a.overdue(ctx, a.vault.saved) && !disable.mayHaveLanded() {
			return errOvertaken // an earlier run's disable, if it sent one, has come to nothing
		}
		now := workflow.Now(ctx)
		old := model.Addon{Name: a.change.Wish.Name, Version: a.vault.saved.Version, Health: model.Healthy}
		_, err := a.watch(ctx, flow.Do.AwaitGone, "wait until gone", model.AddonPoll{
			Poll:  model.Poll{Since: now, Deadline: now.Add(min(2*a.site.Grace, a.pace.Timeout))},
			Watch: model.Watch{Version: a.change.Wish.Version, Before: old},
		})
		overdue := disable.mayHaveLanded() && a.overdue(ctx, a.vault.saved)
		switch {
		case err == nil:
			a.vault.markGone(ctx)
			return nil
		case outcomeOf(ctx, err).code != model.CodeTimedOut:
			a.vault.stuck(ctx, "its disable was sent, and then: "+outcomeOf(ctx, err).detail, nil)
			a.vault.rest(ctx)
		case (disable.unanswered || overdue) && !disable.accepted && a.seen.Health != model.Progressing:
			return a.stillListed(ctx, abortable, disable)
		case overdue:
			a.vault.stuck(ctx, stillListedLongAfter(old.Version, resendFailure), nil)
		case flow.Format(ctx) >= 3:
			a.vault.markReadable(ctx)
		}
		// The cloud may have dropped a disable that it accepted. Whatever it answers, the next round's reads tell.
		if disable.accepted && outcomeOf(ctx, err).code == model.CodeTimedOut && !a.aborted(abortable) {
			a.seen = old
			again, err := a.write(abortable, flow.Do.DisableAddon, flow.WritePriority, "disable "+old.Version+" again", a.writeOf(ctx, old.Version))
			if resendFailure = ""; err != nil && !errors.Is(err, errOvertaken) && abortable.Err() == nil {
				resendFailure = outcomeOf(ctx, err).detail
			}
			if again.accepted && flow.Format(ctx) >= 3 {
				a.strayUntil = workflow.Now(ctx).Add(a.site.Grace) // both may land, the second after the enable
			}
		}
		if err := a.vault.interruption(ctx, disable); err != nil {
			return err
		}
	}
	return nil
}

// overdue reports whether a disable has had all the time that a step may take.
func (a *addon) overdue(ctx workflow.Context, saved *model.Saved) bool {
	return workflow.Now(ctx).Sub(saved.Since) > a.pace.Timeout
}

// stillListed ends a reinstall whose disable was never seen to be accepted, or to take effect.
func (a *addon) stillListed(ctx, abortable workflow.Context, disable delivery) error {
	waited := workflow.Now(ctx).Sub(a.vault.saved.Since).Round(time.Second)
	a.vault.markListed(ctx)
	stayed := &outcome{code: model.CodeStillListed, detail: cmp.Or(disable.why, "none"), version: a.seen.Version, waited: waited}
	if a.aborted(abortable) {
		return &outcome{code: model.CodeAborted, before: "aborted; " + stayed.sentence(true)}
	}
	return stayed
}

// refusal is why one version could not be enabled.
type refusal struct {
	version string
	*outcome
}

// enabled is what the enable phase learned.
type enabled struct {
	model.Choice
	refusals []refusal
}

// enable tries each version in turn, round after round, until the add-on is listed: by its write or by another.
// Its first round passes over the versions that have just been refused.
func (a *addon) enable(ctx workflow.Context, refusals []refusal) (enabled, error) {
	for ; ; refusals = nil {
		skipped := slices.Clone(refusals)
		for _, choice := range flow.Decide(ctx, func() []model.Choice { return plan.Choices(a.change, *a.vault.saved) }) {
			if slices.ContainsFunc(skipped, func(r refusal) bool { return r.version == choice.Version }) {
				continue
			}
			err := a.enableOnce(ctx, choice)
			if err == nil {
				a.vault.saved.Options = a.optionsFor(choice.WithWishes, a.vault.saved.Options)
				a.vault.markListed(ctx)
				return enabled{choice, refusals}, nil
			}
			refusals = append(refusals, refusal{choice.Version, outcomeOf(ctx, err)})
		}
		a.vault.relapsed = a.vault.relapsed || len(skipped) > 0
		a.vault.stuck(ctx, whyRefused(refusals), refusals)
		a.vault.rest(ctx)
		if err := a.vault.interruption(ctx, delivery{}); err != nil {
			return enabled{}, err
		}
	}
}

func (a *addon) enableOnce(ctx workflow.Context, choice model.Choice) error {
	a.result.Record.Wrote = true // from here on, giving up is a failure
	a.seen = model.Addon{Name: a.change.Wish.Name, Health: model.Absent}
	in := a.writeOf(ctx, choice.Version)
	in.Options = a.optionsFor(choice.WithWishes, a.vault.saved.Options)
	in.Deadline = workflow.Now(ctx).Add(min(enablePatience, max(a.pace.Timeout, writeOvertime)))
	in.GiveUpAt = in.Deadline
	if !choice.WithWishes {
		in.Wish.Settings = nil
	}
	_, err := a.write(ctx, flow.Do.EnableAddon, flow.EnablePriority, "enable "+choice.Version+" with the saved settings", in)
	if err == nil && !a.seen.Installed() {
		_, err = a.watch(ctx, flow.Do.AwaitListed, "see that it is listed", model.AddonPoll{Poll: pollFor(ctx, a.site.Grace)})
	}
	if a.seen.Installed() {
		return nil
	}
	return err
}

// verify sees whichever version is listed turn healthy, with the saved settings,
// and stay for as long as a stray disable may land. The add-on may be gone again when it returns.
func (a *addon) verify(ctx workflow.Context, back enabled) error {
	listed := cmp.Or(a.seen.Version, back.Version)
	asWanted := flow.Decide(ctx, func() bool { return plan.IsWanted(a.change, back.Choice, listed) })
	in := model.AddonPoll{Watch: model.Watch{Version: listed, Settings: asWanted}, SavedOptions: a.vault.saved.Options, EndIfGone: true}
	last, err := a.awaitNormal(ctx, in)
	if now := workflow.Now(ctx); a.seen.Installed() && now.Before(a.strayUntil) {
		// To run out of time is what this wait hopes for. The read after it has the last word.
		_, _ = a.watch(ctx, flow.Do.AwaitGone, "a write got no clear answer: see that the add-on stays", model.AddonPoll{Poll: model.Poll{Since: now, Deadline: a.strayUntil}})
		if in.Poll = a.pollFromNow(ctx); a.seen.Installed() {
			last, err = a.watch(ctx, flow.Do.AwaitNormal, "poll until normal", in)
		}
	}
	if !a.seen.Installed() {
		return err
	}
	a.vault.markStaying(ctx)
	a.vault.awaitGuest(ctx)
	// One that is still starting may show no options, and one that cannot be read may have gone.
	if seen := err == nil || outcomeOf(ctx, err).code == model.CodeUnhealthy; seen && len(last.LostOptions) > 0 {
		return a.optionsLost(ctx, last.LostOptions)
	} else if seen {
		a.vault.forget(ctx)
	}
	if asWanted {
		return err
	}
	ended := &outcome{code: model.CodeFellBack, version: listed, before: whyNotWanted(back.refusals, a.change.Wish.Version)}
	if err != nil {
		before := ended.before + "; " + listed + " was enabled again"
		ended = outcomeOf(ctx, err)
		ended.before = before
	}
	return ended
}
