package change

import (
	"context"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/workflows/internal/flow"
)

type (
	addonWriter  func(context.Context, model.AddonWrite) (model.AddonWritten, error)
	addonWatcher func(context.Context, model.AddonPoll) (model.Polled, error)
)

func (a *addon) address(ctx workflow.Context) model.AddonRef {
	return model.AddonRef{Cluster: a.site.Cluster, Wish: a.change.Wish, ReadBy: a.readBy(ctx), GiveUpAt: workflow.Now(ctx).Add(a.pace.Timeout)}
}

// observe takes in a read, and keeps the record up to date.
func (a *addon) observe(now model.Addon) {
	a.seen = now
	record := &a.result.Record
	record.Left = now.State()
	if !record.Wrote {
		record.Found, record.Settings = record.Left, now.UnmetSettings
		if a.change.Back.RestoresSettings() {
			record.Settings = a.change.Observed.UnmetSettings // a write's own read does not compare with the old ones
		}
	}
}

// check reads the add-on, with its options.
func (a *addon) check(ctx workflow.Context) error {
	var now model.Addon
	call := a.call(ctx, flow.WritePriority, "check existing")
	if err := a.read(call.On(ctx)).Get(ctx, &now); err != nil {
		return err
	}
	a.observe(now)
	return nil
}

// writeOf is a write of version, guarded by what was last seen.
func (a *addon) writeOf(ctx workflow.Context, version string) model.AddonWrite {
	ref := a.address(ctx)
	ref.Wish.Version = version
	return model.AddonWrite{AddonRef: ref, Expected: a.seen, Deadline: ref.GiveUpAt, CRDs: a.change.CRDs}
}

// write returns no error once the write has taken effect, on this attempt or on one whose reply was lost.
func (a *addon) write(ctx workflow.Context, activity addonWriter, priority flow.Priority, what string, in model.AddonWrite) (delivery, error) {
	if !a.wrote() {
		a.observe(a.seen) // it is what the write finds, if its guard lets it out
	}
	sent, err := a.send(ctx, a.call(ctx, priority, what), in.Deadline, func(ctx workflow.Context) (bool, error) {
		if a.wrote() {
			in.ReadBy = in.Deadline
		}
		var written model.AddonWritten
		err := a.execute(ctx, activity, in).Get(ctx, &written)
		if err == nil {
			a.observe(written.Observed)
		}
		return written.Sent, err
	})
	if !sent.mayHaveLanded() && err == nil {
		return sent, errOvertaken
	}
	if sent.mayHaveLanded() {
		a.result.Record.Left = model.AddonState{}
	}
	return sent, err
}

// watch polls the add-on, and fails unless the verdict is model.Reached.
func (a *addon) watch(ctx workflow.Context, activity addonWatcher, what string, in model.AddonPoll) (model.Polled, error) {
	priority := flow.ReadPriority
	if a.vault.disabled() {
		priority = flow.DisabledPriority
	}
	in.AddonRef = model.AddonRef{Cluster: a.site.Cluster, Wish: a.change.Wish, ReadBy: in.Poll.Deadline, GiveUpAt: in.Poll.Deadline}
	return a.await(ctx, a.call(ctx, priority, what), in.Poll, func(ctx workflow.Context, poll model.Poll) (last model.Polled, err error) {
		in.Poll = poll
		if last, err = flow.LastRead(ctx, activity, in); err == nil {
			a.observe(last.Observed)
		}
		return last, err
	})
}

// awaitNormal follows a write, and notes how long that took to turn healthy.
func (a *addon) awaitNormal(ctx workflow.Context, in model.AddonPoll) (model.Polled, error) {
	in.Poll = a.pollFromNow(ctx)
	in.Poll.Expected = a.in.Expected
	if err := flow.Sleep(ctx, a.pace.Quiet, "give it time before the first read"); err != nil {
		return model.Polled{}, err
	}
	last, err := a.watch(ctx, flow.Do.AwaitNormal, "poll until normal", in)
	if err != nil {
		return last, err
	}
	// It turned healthy some time before it was seen to. Erring low keeps a slow
	// queue from stretching the estimate, and with it the next cluster's wait.
	took := workflow.Now(ctx).Sub(in.Poll.Since) * 95 / 100
	if last.Reads == 1 {
		took = a.pace.Quiet * 3 / 4
	}
	a.result.Seconds = int(took / time.Second)
	return last, nil
}
