package change

import (
	"cmp"
	"errors"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/workflows/internal/flow"
)

// mostSteps ends a tug of war with someone else who keeps changing the add-on.
const mostSteps = 40

// errOvertaken says that a write's fresh read found the add-on changed, so nothing was sent.
var errOvertaken = errors.New("the add-on changed since it was read")

// handOver says that a reinstall has to go on in a new run, as the history is long.
type handOver struct{ disable delivery }

func (*handOver) Error() string { return "the history is long" }

type addon struct {
	writer
	in     model.AddonInput
	change model.AddonChange
	// seen is the newest read, and at first the survey's.
	seen  model.Addon
	vault vault
	// oldOptions are those that a way back restores, once they have been looked up.
	oldOptions *string
}

// Addon takes one add-on from wherever it is to where it is wanted.
func Addon(ctx workflow.Context, in model.AddonInput) (model.ChangeResult, error) {
	if in.GiveUp {
		// Being the newest run of this ID, with nothing saved, is all that it takes.
		return model.ChangeResult{Subject: in.Change.Wish.Name, Summary: "give up the saved settings", State: model.Unchanged, Code: model.CodeGivenUp}, nil
	}
	var err error
	a := newAddon(ctx, in)
	if flow.UnlessReset(ctx, func(ctx workflow.Context) { err = a.run(ctx) }) {
		in.ResetRun, in.Saved, in.Continued = flow.RunID(ctx), nil, false
		return a.result, flow.ContinueAsNew(ctx, in)
	}
	if long := new(handOver); errors.As(err, &long) {
		in = a.in
		in.ResetRun, in.Saved, in.Continued = "", a.vault.saved, true
		in.Carried = model.Carried{Record: a.result.Record, Aborted: a.aborted(ctx), Unaccepted: !long.disable.accepted, StrayUntil: a.strayUntil, OldOptions: a.oldOptions}
		in.Carried.Invited = a.vault.invited && flow.Format(ctx) >= 3
		return a.result, flow.ContinueAsNew(ctx, in)
	}
	return a.close(ctx, "addon", err)
}

func newAddon(ctx workflow.Context, in model.AddonInput) *addon {
	record := in.Carried.Record
	record.BeganAt, record.Wrote = cmp.Or(record.BeganAt, moment(ctx)), in.Continued
	a := &addon{in: in, change: in.Change, seen: in.Change.Observed, oldOptions: in.Carried.OldOptions, writer: writer{
		site: in.Site, entry: in.Entry(), strayUntil: in.Carried.StrayUntil,
		result: model.ChangeResult{Subject: in.Change.Wish.Name, Summary: in.Change.Summary(), State: model.Unchanged, Record: record},
	}}
	a.vault = vault{site: in.Site, change: in.Change, saved: in.Saved, record: &a.result.Record, invited: in.Carried.Invited}
	return a
}

func (a *addon) aborted(ctx workflow.Context) bool { return ctx.Err() != nil || a.in.Carried.Aborted }

func (a *addon) run(ctx workflow.Context) error {
	if a.in.ResetRun != "" {
		if err := a.recoverFromReset(ctx); err != nil {
			return err
		}
	}
	a.pace = flow.Decide(ctx, func() model.Pace { return plan.AddonPace(a.change, a.site.Settle, a.in.Expected) })
	err := a.recall(ctx)
	if err == nil {
		err = a.takeOver(ctx)
	}
	if err == nil {
		err = a.converge(ctx)
	}
	if errors.As(err, new(*handOver)) {
		return err
	}
	if a.outlastStrays(ctx) && err == nil {
		err = a.confirm(ctx)
	}
	a.result.Version = a.seen.Version
	switch {
	case err == nil:
		a.vault.forget(ctx)
		if a.wrote() {
			a.result.State, a.result.FollowUp = model.Changed, a.change.FollowUp
		}
	case ctx.Err() != nil && a.wrote():
		// A rerun that came sooner could take stale health for success.
		_ = flow.Sleep(flow.Uncancellable(ctx), a.site.Settle, "aborted: keep the lock while health may be stale")
	}
	return err
}

// confirm looks again once no stray write can land, and mends what one did.
func (a *addon) confirm(ctx workflow.Context) error {
	if err := a.check(ctx); err != nil {
		return err
	}
	return a.converge(ctx)
}

// converge observes, takes one step, and observes again, so that any
// interruption is only another starting point.
func (a *addon) converge(ctx workflow.Context) error {
	var taken []model.Step
	for range mostSteps {
		if err := a.prepareStep(ctx); err != nil {
			return err
		}
		step := a.next(ctx)
		repeated := slices.ContainsFunc(taken, func(s model.Step) bool { return s.Action == step.Action && s.Version == step.Version })
		switch {
		case step.Action == model.Done:
			if a.result.Reason = step.Reason; step.Reason != "" {
				a.result.Code = model.CodeLeftAlone
			}
			return nil
		case step.Action == model.Refuse:
			return &outcome{code: model.CodeRefused, detail: step.Reason}
		case a.in.ResetRun != "":
			return &outcome{code: model.CodeReset} // its plan may be old, and it may hold no lock
		case a.in.Carried.Aborted:
			return &outcome{code: model.CodeAborted}
		case a.in.OnlyBringBack:
			return &outcome{code: model.CodeHeld}
		case repeated && step.Action != model.AwaitIdle:
			return &outcome{code: model.CodeNoEffect, detail: notAsAsked(step, a.seen)}
		}
		err := a.take(ctx, step)
		if errors.Is(err, errOvertaken) {
			err = a.lookAgain(ctx)
		} else {
			taken = append(taken, step)
		}
		if err != nil {
			return err
		}
	}
	return &outcome{code: model.CodeContested}
}

// prepareStep makes sure that an add-on which has gone never comes back without what was saved of it.
func (a *addon) prepareStep(ctx workflow.Context) error {
	if err := a.compare(ctx); err != nil || a.vault.saved == nil || a.seen.Installed() || a.change.Route == model.Remove {
		return err
	}
	a.vault.markGone(ctx)
	return a.bringBack(ctx, delivery{})
}

func (a *addon) next(ctx workflow.Context) model.Step {
	return flow.Decide(ctx, func() model.Step { return plan.Next(a.change, a.seen) })
}

func (a *addon) take(ctx workflow.Context, step model.Step) (err error) {
	switch step.Action {
	case model.DoEnable:
		return a.move(ctx, flow.Do.EnableAddon, "enable "+step.Version, step.Version)
	case model.DoUpdate:
		return a.move(ctx, flow.Do.UpdateAddon, "update in place to "+step.Version, step.Version)
	case model.DoReinstall:
		return a.reinstall(ctx)
	case model.DoDisable:
		return a.remove(ctx)
	case model.AwaitIdle:
		_, err = a.watch(ctx, flow.Do.AwaitIdle, "wait for the change that is under way", model.AddonPoll{Poll: a.pollFromNow(ctx)})
	default:
		// An earlier run's write that turns healthy under this one counts as its change.
		a.result.State = model.Changed
		_, err = a.watch(ctx, flow.Do.AwaitNormal, "poll until normal", model.AddonPoll{Poll: a.pollFromNow(ctx), Watch: a.watchFor(step.Version)})
	}
	return err
}

// lookAgain waits out someone else's write, as its health may be as stale as ours would be.
func (a *addon) lookAgain(ctx workflow.Context) error {
	if err := flow.Sleep(ctx, a.site.Settle, "it changed since it was read: wait until its health is fresh"); err != nil {
		return err
	}
	return a.check(ctx)
}

// move enables or updates to version, and sees it turn healthy.
func (a *addon) move(ctx workflow.Context, activity addonWriter, what, version string) error {
	watch := a.watchFor(version)
	watch.Settings = !a.seen.Installed() || a.change.Rules.Settings == model.SettingsOnAnyWrite
	in := a.writeOf(ctx, version)
	in.Options = a.optionsFor(true, "")
	if _, err := a.write(ctx, activity, flow.WritePriority, "check existing, then "+what, in); err != nil {
		return err
	}
	_, err := a.awaitNormal(ctx, model.AddonPoll{Watch: watch})
	return err
}

func (a *addon) remove(ctx workflow.Context) error {
	a.seen.Options = ""
	watch := model.Watch{Before: a.seen}
	if _, err := a.write(ctx, flow.Do.DisableAddon, flow.WritePriority, "check existing, then disable", a.writeOf(ctx, a.seen.Version)); err != nil {
		return err
	}
	_, err := a.watch(ctx, flow.Do.AwaitGone, "wait until gone", model.AddonPoll{Poll: a.pollFromNow(ctx), Watch: watch})
	return err
}

func (a *addon) watchFor(version string) model.Watch {
	before := a.seen
	before.Options = ""
	if a.change.Rules.Unversioned {
		version = ""
	}
	return model.Watch{Version: version, Before: before}
}
