package v1

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

const (
	// catalogShelfLife is how long the survey's word that a version is installable holds.
	catalogShelfLife = 10 * time.Minute
	// enablePatience is how long one version is tried before the other has its turn.
	enablePatience = 10 * time.Minute
)

// reinstall disables the add-on and enables the wanted version with the old settings.
func (a *addonRun) reinstall(ctx workflow.Context) error {
	if a.observed.Installed() {
		if err := a.prepare(ctx); err != nil {
			return err
		}
		if err := a.disable(ctx); err != nil {
			return err
		}
	} else {
		a.saved.Gone = true // a terminated run got this far
	}
	return a.bringBack(ctx)
}

// prepare reads the settings to save, and is the last chance to back out.
func (a *addonRun) prepare(ctx workflow.Context) error {
	if workflow.Now(ctx).Sub(a.in.PlannedAt) > catalogShelfLife {
		step := reading(ctx, a.site.Queue, writePriority, "check that "+a.change.Wish.Version+" can still be installed")
		if err := workflow.ExecuteActivity(step, do.CheckInstallable, a.address(ctx, a.change.Wish)).Get(ctx, nil); err != nil {
			return err
		}
	}
	if err := a.check(ctx); err != nil {
		return err
	}
	if nextStep(a.change, a.observed).Action != model.DoReinstall {
		return errOvertaken
	}
	return ctx.Err()
}

// disable returns an error only if the add-on is surely untouched.
func (a *addonRun) disable(ctx workflow.Context) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	inherited, wroteBefore := a.saved, a.wrote
	options := a.observed.Options
	if inherited != nil && inherited.Version == a.observed.Version {
		options = cmp.Or(options, inherited.Options) // one that is on its way out may show none
	}
	a.save(ctx, &model.Saved{Version: a.observed.Version, Options: options, Since: workflow.Now(ctx)})

	a.wrote = false
	err := a.write(ctx, do.DisableAddon, writePriority, "disable "+a.saved.Version, a.writeOf(ctx, a.saved.Version))
	// A terminated run's disable may still be at work, whatever became of this one.
	if a.wrote || inherited != nil && !errors.Is(err, errOvertaken) {
		a.wrote = true
		return nil
	}
	a.wrote = wroteBefore
	a.save(ctx, inherited)
	return err
}

// bringBack does not return while the add-on is disabled, unless an operator
// releases it. Cancellation waits.
func (a *addonRun) bringBack(ctx workflow.Context) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	r := newRecovery(ctx, a)
	defer r.stopListening()
	a.wrote = true
	for {
		back, err := r.attempt(r.ctx)
		switch {
		case r.releasedBy != "":
			a.forgetSaved(ctx)
			a.result.Code = model.CodeGivenUp
			return fmt.Errorf("released by %s, and left disabled", r.releasedBy)
		case back:
			return err
		case historyIsLong(ctx) && r.repairs.Len() == 0:
			next := a.in
			next.Saved, next.Continued = a.saved, true
			return workflow.NewContinueAsNewError(ctx, model.AddonWorkflow, next)
		}
	}
}

// attempt makes one round of progress, and reports whether the add-on is back.
func (r *recovery) attempt(ctx workflow.Context) (back bool, err error) {
	if !r.saved.Gone {
		r.outlastRemoval(ctx)
		return false, nil
	}
	var refusals, tried []string
	for _, choice := range r.choices() {
		tried = append(tried, choice.version)
		if err := r.enable(ctx, choice); err != nil {
			refusals = append(refusals, fmt.Sprintf("%s could not be enabled: %s", choice.version, store.Message(err)))
			continue
		}
		return r.confirm(ctx, choice, strings.Join(refusals, "; "))
	}
	r.saved.Tried = tried
	r.stuck(ctx, strings.Join(refusals, "; "))
	r.rest(ctx)
	return false, nil
}

// outlastRemoval waits a while for the old version to go. One that stays may
// never have got its disable, which is then sent again.
func (r *recovery) outlastRemoval(ctx workflow.Context) {
	now := workflow.Now(ctx)
	old := model.Addon{Name: r.change.Wish.Name, Version: r.saved.Version, Health: model.Healthy}
	poll := model.Poll{Since: now, Deadline: now.Add(min(2*r.site.Grace, r.timeout))}
	restoring, overdue := r.change.Route == model.Restore, now.Sub(r.saved.Since) > r.timeout
	if restoring && overdue {
		r.saved.Gone = true // if it is listed after all this time, it is there to stay
		return
	}
	err := r.watch(ctx, do.AwaitGone, "wait until gone", model.Watch{Version: r.change.Wish.Version, Before: old}, poll)
	if err == nil {
		r.saved.Gone, r.saved.Stuck = true, ""
		r.save(ctx, r.saved)
		return
	}
	if errorType(err) != "" {
		r.stuck(ctx, "it was disabled, and now "+store.Message(err))
		r.rest(ctx)
		return
	}
	if workflow.Now(ctx).Sub(r.saved.Since) > r.timeout {
		r.stuck(ctx, fmt.Sprintf("%s is still listed long after its disable, so nothing can be enabled", old.Version))
	}
	if !restoring {
		r.observed = old
		// Whatever the answer, the next round's reads tell what came of it.
		_ = r.write(ctx, do.DisableAddon, writePriority, "disable "+old.Version+" again", r.writeOf(ctx, old.Version))
	}
}

// choice is a version to enable, with or without the wish's own settings.
type choice struct {
	version    string
	withWishes bool
}

// choices lists what to try, best first. The last is the add-on as it was.
func (r *recovery) choices() []choice {
	wanted := r.change.Wish
	choices := []choice{{wanted.Version, true}}
	if wanted.Version != r.saved.Version || len(wanted.Settings) > 0 {
		choices = append(choices, choice{r.saved.Version, false})
	}
	if chosen := r.saved.Chosen; chosen != "" && chosen != wanted.Version {
		choices = slices.DeleteFunc(choices, func(c choice) bool { return c.version == chosen })
		choices = slices.Insert(choices, 0, choice{chosen, false})
	}
	return choices
}

// enable returns nil once the add-on is listed, by this write or by another.
func (r *recovery) enable(ctx workflow.Context, c choice) error {
	r.observed = model.Addon{Name: r.change.Wish.Name, Health: model.Absent}
	call := r.writeOf(ctx, c.version)
	call.Options, call.Deadline = r.saved.Options, workflow.Now(ctx).Add(min(enablePatience, r.timeout))
	if !c.withWishes {
		call.Wish.Settings = nil
	}
	err := r.write(ctx, do.EnableAddon, enablePriority, "enable "+c.version+" with the saved settings", call)
	if r.observed.Installed() {
		return nil
	}
	if err != nil {
		return err
	}
	now := workflow.Now(ctx)
	return r.watch(ctx, do.AwaitListed, "see that it is listed", model.Watch{}, model.Poll{Since: now, Deadline: now.Add(r.site.Grace)})
}

// confirm waits for whichever version is listed to turn healthy.
func (r *recovery) confirm(ctx workflow.Context, c choice, refusals string) (back bool, err error) {
	saved, listed := r.saved, cmp.Or(r.observed.Version, c.version)
	asWanted := listed == r.change.Wish.Version && (c.withWishes || listed != c.version)
	r.forgetSaved(ctx)
	err = r.awaitNormal(ctx, model.Watch{Version: listed, Settings: asWanted})
	switch {
	case !r.observed.Installed():
		r.save(ctx, saved)
		return false, nil
	case asWanted:
		return true, err
	}
	outcome := listed + " is back with the saved settings"
	if err != nil {
		outcome = listed + " was enabled again, but " + store.Message(err)
	} else {
		r.result.Code = model.CodeFellBack
	}
	return true, fmt.Errorf("%s; %s", cmp.Or(refusals, r.change.Wish.Version+" was not enabled"), outcome)
}

// save keeps what a restore needs in the memo, where it outlives a termination.
func (a *addonRun) save(ctx workflow.Context, saved *model.Saved) {
	a.saved = saved
	memo := map[string]any{model.SavedMemo: nil}
	if saved != nil {
		saved.Site, saved.Change = a.site, a.change
		memo[model.SavedMemo] = saved
	}
	upsertMemo(ctx, memo)
}

func (a *addonRun) forgetSaved(ctx workflow.Context) {
	if a.saved != nil {
		a.save(ctx, nil)
		workflow.SetCurrentDetails(ctx, "")
	}
}
