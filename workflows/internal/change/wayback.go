package change

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

// A way back is an ordinary change, unless it has old settings to restore. What is
// here then runs under activities of its own, as an older worker would pass over those settings.

// recallPatience is how long the history that has the old options may be unreadable.
const recallPatience = 2 * time.Minute

// recall fetches the old options, before any write. A run that continues as new hands them on.
func (a *addon) recall(ctx workflow.Context) error {
	if !a.change.Back.RestoresSettings() || a.change.Back.Revision > 0 || a.oldOptions != nil {
		return nil
	}
	var options string
	call := flow.Call{Step: "look up the settings that it had", Queue: flow.Queue(ctx), Priority: flow.WritePriority, Within: recallPatience}
	err := workflow.ExecuteActivity(call.On(ctx), flow.Do.FindOldOptions, a.change.Back.Run).Get(ctx, &options)
	if err == nil {
		a.oldOptions = &options
	} else if flow.ErrorType(err) != model.Refused && ctx.Err() == nil {
		return &outcome{code: model.CodeUnreadable, detail: noReadInTime(err)}
	}
	return err
}

// read is the activity behind check.
func (a *addon) read(ctx workflow.Context) workflow.Future {
	ref := a.address(ctx)
	if !a.change.Back.RestoresSettings() {
		return workflow.ExecuteActivity(ctx, flow.Do.CheckAddon, ref)
	}
	earlier := model.Addon{Name: ref.Wish.Name, Version: ref.Wish.Version, Health: model.Healthy, Revision: a.change.Back.Revision}
	if a.oldOptions != nil {
		earlier.Options = *a.oldOptions
	}
	return workflow.ExecuteActivity(ctx, flow.Do.CheckAddonAgainst, model.AddonComparison{AddonRef: ref, Earlier: earlier})
}

// compare comes before each step that restores settings, and after the last, as no other read knows of the old ones.
func (a *addon) compare(ctx workflow.Context) error {
	if a.change.Back.RestoresSettings() && ctx.Err() == nil {
		return a.check(ctx)
	}
	return nil
}

// execute runs a write's activity, with the old settings where it is to restore them.
func (a *addon) execute(ctx workflow.Context, activity addonWriter, in model.AddonWrite) workflow.Future {
	if back := a.change.Back; back != nil && back.Revision > 0 {
		return workflow.ExecuteActivity(ctx, flow.Do.RevertAddon, model.AddonRevert{AddonWrite: in, Revision: back.Revision})
	}
	return workflow.ExecuteActivity(ctx, activity, in)
}

// optionsFor is what an enable sends: the old options for the wanted version of a way back, and else the given ones.
func (a *addon) optionsFor(wanted bool, otherwise string) string {
	if wanted && a.oldOptions != nil {
		return *a.oldOptions
	}
	return otherwise
}
