package v1

import (
	"context"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

type (
	addonWriter  func(context.Context, model.AddonWrite) (model.AddonWritten, error)
	addonWatcher func(context.Context, model.AddonPoll) (model.Polled, error)
)

// writeOf is a write of version, guarded by what was last observed.
func (a *addonRun) writeOf(ctx workflow.Context, version string) model.AddonWrite {
	wish := a.change.Wish
	wish.Version = version
	return model.AddonWrite{AddonRef: a.address(ctx, wish), Expected: a.observed, Deadline: workflow.Now(ctx).Add(a.timeout)}
}

// write returns nil once the write has taken effect, on this attempt or on one whose reply was lost.
func (a *addonRun) write(ctx workflow.Context, activity addonWriter, priority int, what string, call model.AddonWrite) error {
	var written model.AddonWritten
	unsure, err := a.send(ctx, func() error {
		if a.wrote {
			call.ReadBy = call.Deadline
		}
		return workflow.ExecuteActivity(writing(ctx, a.site.Queue, priority, what), activity, call).Get(ctx, &written)
	})
	if err != nil {
		return err
	}
	a.observed = written.Observed
	if !written.Sent && !unsure {
		return errOvertaken
	}
	a.wrote = true
	return nil
}

// watch waits on the add-on, and fails unless the verdict is model.Reached.
func (a *addonRun) watch(ctx workflow.Context, activity addonWatcher, what string, watch model.Watch, poll model.Poll) error {
	priority := readPriority
	if a.saved != nil {
		priority = disabledPriority
	}
	return a.await(ctx, poll, func(poll model.Poll) (last model.Polled, err error) {
		call := model.AddonPoll{AddonRef: a.address(ctx, a.change.Wish), Poll: poll, Watch: watch}
		call.ReadBy = poll.Deadline
		if err = workflow.ExecuteActivity(reading(ctx, a.site.Queue, priority, what), activity, call).Get(ctx, &last); err == nil {
			a.observed, a.reads = last.Observed, last.Reads
		}
		return last, err
	})
}
