package workflows

import (
	"context"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/task"
)

type (
	addonWriter  func(context.Context, task.AddonWrite) (task.AddonWritten, error)
	addonWatcher func(context.Context, task.AddonPoll) (task.Polled, error)
)

// writeOf is a write of version, guarded by what was last observed.
func (a *addonRun) writeOf(ctx workflow.Context, version string) task.AddonWrite {
	wish := a.change.Wish
	wish.Version = version
	return task.AddonWrite{Addon: a.address(ctx, wish), Expected: a.observed, Deadline: workflow.Now(ctx).Add(a.timeout)}
}

// write returns nil once the write has taken effect, on this attempt or on one whose reply was lost.
func (a *addonRun) write(ctx workflow.Context, activity addonWriter, priority int, what string, call task.AddonWrite) error {
	var written task.AddonWritten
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

// watch waits on the add-on, and fails unless the verdict is plan.Reached.
func (a *addonRun) watch(ctx workflow.Context, activity addonWatcher, what string, watch plan.Watch, poll task.Poll) error {
	priority := readPriority
	if a.saved != nil {
		priority = disabledPriority
	}
	return a.await(ctx, poll, func(poll task.Poll) (last task.Polled, err error) {
		call := task.AddonPoll{Addon: a.address(ctx, a.change.Wish), Poll: poll, Watch: watch}
		call.ReadBy = poll.Deadline
		if err = workflow.ExecuteActivity(reading(ctx, a.site.Queue, priority, what), activity, call).Get(ctx, &last); err == nil {
			a.observed, a.reads = last.Observed, last.Reads
		}
		return last, err
	})
}
