package change

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// vault keeps an add-on's saved settings in the memo, where they outlive a
// termination. It takes an operator's repair, and raises the alarm when the add-on is stuck.
type vault struct {
	site   model.Site
	change model.AddonChange
	saved  *model.Saved
	// record is the change's own, in which repairs are noted.
	record *model.Record
	// givenUp is the repair that ended the wait for good.
	givenUp *model.Repair
	// wake ends the current rest.
	wake workflow.CancelFunc
	// relapsed says that the add-on has gone again after an enable, so that being listed no longer ends the alarm.
	relapsed bool
	// invited says that the cluster's lock was opened for an install that the add-on needs.
	invited bool
}

func memoOf(saved *model.Saved) string {
	if saved.Listed {
		return model.SpareMemo
	}
	return model.SavedMemo
}

// disabled reports whether the add-on is, or may be, out of service.
func (v *vault) disabled() bool { return v.saved != nil && !v.saved.Listed }

func (v *vault) keep(ctx workflow.Context, saved model.Saved) {
	saved.Site, saved.Change = v.site, v.change
	v.saved = &saved
	memo := map[string]any{model.SavedMemo: nil, model.SpareMemo: nil}
	memo[memoOf(v.saved)] = saved
	flow.UpsertMemo(ctx, memo)
}

func (v *vault) forget(ctx workflow.Context) {
	if v.saved != nil {
		v.clear(ctx)
	}
}

func (v *vault) clear(ctx workflow.Context) {
	v.saved = nil
	workflow.SetCurrentDetails(ctx, "")
	flow.UpsertMemo(ctx, map[string]any{model.SavedMemo: nil, model.SpareMemo: nil})
}

// markGone notes that the add-on was seen gone, after which no disable may be sent.
func (v *vault) markGone(ctx workflow.Context) {
	saved := v.allClear(ctx)
	saved.Gone, saved.Listed = true, false
	v.keep(ctx, saved)
}

// markListed notes that the add-on is in service. Its settings are kept in case it goes after all.
func (v *vault) markListed(ctx workflow.Context) {
	saved := v.allClear(ctx)
	saved.Listed = true
	v.keep(ctx, saved)
}

// markReadable ends an alarm that was raised because the add-on could not be read.
func (v *vault) markReadable(ctx workflow.Context) {
	if v.saved.Stuck != "" {
		v.keep(ctx, v.allClear(ctx))
	}
}

// markStaying ends an alarm that markListed could not.
func (v *vault) markStaying(ctx workflow.Context) {
	if v.relapsed {
		v.relapsed = false
		v.markListed(ctx)
	}
}

// guard listens for repairs until stop is called. Its context is cancelled when an operator gives up, and by nothing else.
func (v *vault) guard(ctx workflow.Context) (_ workflow.Context, stop workflow.CancelFunc) {
	ctx, stop = workflow.NewDisconnectedContext(ctx)
	repairs := workflow.GetSignalChannel(ctx, model.RepairSignal)
	v.wake = func() {}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for workflow.Await(ctx, func() bool { return repairs.Len() > 0 }) == nil {
			var repair model.Repair
			if !repairs.ReceiveAsync(&repair) || !v.disabled() {
				continue
			}
			v.record.Repairs = repair.Join(v.record.Repairs, moment(ctx))
			if repair.GiveUp {
				v.givenUp = &repair
				stop()
			} else {
				v.saved.Chosen = repair.Version
				v.wake()
			}
		}
	})
	return ctx, stop
}

// interruption says why the rounds of a reinstall cannot go on in this run, if so.
func (v *vault) interruption(ctx workflow.Context, disable delivery) error {
	switch {
	case v.givenUp != nil:
		v.forget(ctx)
		return &outcome{code: model.CodeGivenUp, detail: v.givenUp.By}
	case flow.HistoryIsLong(ctx) && workflow.GetSignalChannel(ctx, model.RepairSignal).Len() == 0:
		return &handOver{disable}
	}
	return nil
}

// rest waits between rounds, longer as the outage goes on, or until a repair comes.
func (v *vault) rest(ctx workflow.Context) {
	if chosen := v.saved.Chosen; chosen != "" && len(v.saved.Tried) > 0 && !slices.Contains(v.saved.Tried, chosen) {
		return // it came in the middle of the round
	}
	out := workflow.Now(ctx).Sub(v.saved.Since)
	ctx, v.wake = workflow.WithCancel(ctx)
	_ = flow.Sleep(ctx, min(max(out/4, 5*time.Second), 2*time.Minute), "stuck: wait, then try again") // woken early is fine
}

// stuck shows why the add-on cannot be brought back, and tells people the first time.
func (v *vault) stuck(ctx workflow.Context, reason string, refusals []refusal) {
	if ctx.Err() != nil {
		return
	}
	saved, first := *v.saved, v.saved.Stuck == ""
	saved.Stuck, saved.Tried, saved.Needs = reason, nil, nil
	for _, r := range refusals {
		saved.Tried, saved.Needs = append(saved.Tried, r.version), append(saved.Needs, r.names...)
	}
	slices.Sort(saved.Needs)
	saved.Needs = slices.Compact(saved.Needs)
	v.invited = v.invited || len(saved.Needs) > 0
	v.keep(ctx, saved)

	alarm := stuckAlarm(v.saved)
	workflow.SetCurrentDetails(ctx, text.Markdown(alarm))
	if first {
		workflow.GetLogger(ctx).Error("add-on is disabled and stuck", "cluster", v.site.Cluster.Name, "addon", v.change.Wish.Name)
		flow.TellRollout(ctx, v.site, model.StuckSignal, v.report(alarm))
		flow.Announce(ctx, v.site.Features, model.Message{
			Text: "Rollout " + v.site.Rollout + ", cluster " + v.site.Cluster.Name + ": " + alarm, Event: model.EventStuck, Reason: reason,
			Rollout: v.site.Rollout, RunID: v.site.Origin.RunID, By: v.site.Origin.By, Cluster: v.site.Cluster.Name, Addon: v.change.Wish.Name,
		})
	}
}

// allClear ends the alarm, if there was one, and returns what is saved without it.
func (v *vault) allClear(ctx workflow.Context) model.Saved {
	if v.relapsed {
		return *v.saved
	}
	if v.saved.Stuck != "" {
		workflow.SetCurrentDetails(ctx, "")
		flow.TellRollout(ctx, v.site, model.BackSignal, v.report(""))
	}
	saved := *v.saved
	saved.Stuck, saved.Tried, saved.Needs = "", nil, nil
	return saved
}

func (v *vault) report(reason string) model.StuckReport {
	return model.StuckReport{Cluster: v.site.Cluster.Key(), Addon: v.change.Wish.Name, Reason: reason}
}

// awaitGuest keeps the cluster's next change from starting beside an install that was admitted.
func (v *vault) awaitGuest(ctx workflow.Context) {
	if v.invited {
		_ = flow.AwaitClosed(ctx, "wait for the install that the lock admitted", model.GuestID(v.site.Cluster)) // it ends only when that has
	}
}
