package v1

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// mostSteps ends a tug of war with someone else who keeps changing the add-on.
const mostSteps = 40

// errOvertaken says that a write's fresh read found the add-on changed, so nothing was sent.
var errOvertaken = errors.New("the add-on changed since it was read")

type addonRun struct {
	changeRun
	in     model.AddonInput
	change model.AddonChange
	// observed is the newest read, and at first the survey's.
	observed model.Addon
	// saved is set while the add-on is, or may be, disabled by Refit.
	saved *model.Saved
	taken []model.Step
	// reads is how many the last wait took.
	reads int
}

// Addon takes one add-on from wherever it is to where it is wanted.
func Addon(ctx workflow.Context, in model.AddonInput) (model.ChangeResult, error) {
	a := addonRun{in: in, change: in.Change, observed: in.Change.Observed, saved: in.Saved, changeRun: changeRun{
		site:    in.Site,
		timeout: timeoutOf(in.Change),
		result:  model.ChangeResult{Subject: in.Change.Wish.Name, Summary: in.Change.Summary(), State: model.Unchanged},
		wrote:   in.Continued,
	}}
	if in.GiveUp {
		// Being the newest run of this ID, with nothing saved, is all that a release takes.
		a.result.Summary = "give up the saved settings"
		return a.result, nil
	}
	err := a.begin(ctx)
	if err == nil {
		err = a.converge(ctx)
	}
	if workflow.IsContinueAsNewError(err) {
		return a.result, err
	}
	if err == nil {
		a.forgetSaved(ctx)
	}
	if temporal.IsCanceledError(err) && a.wrote {
		// A rerun that came sooner could take stale health for success.
		ctx, _ := workflow.NewDisconnectedContext(ctx)
		_ = pause(ctx, a.site.Settle, "aborted: keep the lock while health may be stale")
	}
	if err == nil && a.wrote {
		a.result.State, a.result.FollowUp = model.Changed, a.change.FollowUp
	}
	a.result.Version = a.observed.Version
	return a.close(ctx, "addon", err)
}

// begin makes sure that the first step is chosen from a good enough read.
func (a *addonRun) begin(ctx workflow.Context) error {
	switch {
	case a.in.Continued, a.change.Route == model.Restore && a.saved != nil:
		return a.bringBack(ctx)
	case a.change.Route == model.Restore:
		return refusal("no settings are saved for it any more; use `starter enable`")
	case a.saved != nil || a.change.Rules.Operations:
		return a.check(ctx)
	}
	return nil // the survey's read will do, as each write reads again for itself
}

// converge observes, takes one step, and observes again, so that any
// interruption is only another starting point.
func (a *addonRun) converge(ctx workflow.Context) error {
	for range mostSteps {
		step := nextStep(a.change, a.observed)
		if a.saved != nil && !a.observed.Installed() && a.change.Route != model.Remove {
			step = model.Step{Action: model.DoReinstall, Version: a.change.Wish.Version}
		}
		switch {
		case step.Action == model.Done:
			a.result.Reason = step.Reason
			return nil
		case step.Action == model.Refuse:
			return refusal(step.Reason)
		case step.Action != model.AwaitIdle && slices.Contains(a.taken, step):
			return fmt.Errorf("after the %s it is still not as asked: %s is %s", step.Action, a.observed.Version, a.observed.Condition())
		}
		err := a.take(ctx, step)
		if errors.Is(err, errOvertaken) {
			err = a.lookAgain(ctx)
		} else {
			a.taken = append(a.taken, step)
		}
		if err != nil {
			return err
		}
	}
	return errors.New("someone else keeps changing it")
}

func (a *addonRun) take(ctx workflow.Context, step model.Step) error {
	switch step.Action {
	case model.DoEnable:
		return a.move(ctx, do.EnableAddon, "enable "+step.Version, step.Version)
	case model.DoUpdate:
		return a.move(ctx, do.UpdateAddon, "update in place to "+step.Version, step.Version)
	case model.DoReinstall:
		return a.reinstall(ctx)
	case model.DoDisable:
		return a.remove(ctx)
	case model.AwaitIdle:
		return a.watch(ctx, do.AwaitIdle, "wait for the change that is under way", model.Watch{}, a.pollFromNow(ctx))
	}
	// An earlier run's write that turns healthy under this one counts as its change.
	a.result.State = model.Changed
	return a.watch(ctx, do.AwaitNormal, "poll until normal", a.watchFor(step.Version, a.observed), a.pollFromNow(ctx))
}

// lookAgain lets someone else's write settle, as its health may be as stale as ours would be.
func (a *addonRun) lookAgain(ctx workflow.Context) error {
	if err := pause(ctx, a.site.Settle, "it changed since it was read: let that settle"); err != nil {
		return err
	}
	return a.check(ctx)
}

func (a *addonRun) address(ctx workflow.Context, wish fleet.Addon) model.AddonRef {
	return model.AddonRef{Cluster: a.site.Cluster, Wish: wish, ReadBy: a.readBy(ctx)}
}

func (a *addonRun) check(ctx workflow.Context) error {
	var now model.Addon
	step := reading(ctx, a.site.Queue, writePriority, "check existing")
	if err := workflow.ExecuteActivity(step, do.CheckAddon, a.address(ctx, a.change.Wish)).Get(ctx, &now); err != nil {
		return err
	}
	a.observed = now
	return nil
}

// move enables or updates to version, and sees it turn healthy.
func (a *addonRun) move(ctx workflow.Context, activity addonWriter, what, version string) error {
	watch := a.watchFor(version, a.observed)
	watch.Settings = !a.observed.Installed() || a.change.Rules.Settings == model.SettingsOnAnyWrite
	if err := a.write(ctx, activity, writePriority, "check existing, then "+what, a.writeOf(ctx, version)); err != nil {
		return err
	}
	return a.awaitNormal(ctx, watch)
}

func (a *addonRun) remove(ctx workflow.Context) error {
	a.observed.Options = ""
	watch := model.Watch{Before: a.observed}
	if err := a.write(ctx, do.DisableAddon, writePriority, "check existing, then disable", a.writeOf(ctx, a.observed.Version)); err != nil {
		return err
	}
	return a.watch(ctx, do.AwaitGone, "wait until gone", watch, a.pollFromNow(ctx))
}

func (a *addonRun) watchFor(version string, before model.Addon) model.Watch {
	before.Options = ""
	if a.change.Rules.Unversioned {
		version = ""
	}
	return model.Watch{Version: version, Before: before}
}

func (a *addonRun) pollFromNow(ctx workflow.Context) model.Poll {
	now := workflow.Now(ctx)
	return model.Poll{Since: now, Deadline: now.Add(a.timeout)}
}

// awaitNormal follows a write. No read is made, let alone believed, while health may be stale.
func (a *addonRun) awaitNormal(ctx workflow.Context, watch model.Watch) error {
	poll := a.pollFromNow(ctx)
	poll.Expected = a.in.Expected
	quiet := max(a.site.Settle, min(pollDelay(0, poll.Expected), a.timeout))
	if err := pause(ctx, quiet, "give it time before the first read"); err != nil {
		return err
	}
	if err := a.watch(ctx, do.AwaitNormal, "poll until normal", watch, poll); err != nil {
		return err
	}
	// It turned healthy some time before it was seen to. Erring low keeps a slow
	// queue from stretching the estimate, and with it the next cluster's wait.
	took := workflow.Now(ctx).Sub(poll.Since) * 95 / 100
	if a.reads == 1 {
		took = quiet * 3 / 4
	}
	a.result.Seconds = int(took / time.Second)
	return nil
}
