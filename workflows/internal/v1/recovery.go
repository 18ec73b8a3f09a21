package v1

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// recovery is an addonRun from its disable on: it listens for an operator's
// repair, and raises the alarm when it is stuck.
type recovery struct {
	*addonRun
	// ctx is cancelled by a release, and by nothing else.
	ctx           workflow.Context
	stopListening workflow.CancelFunc
	repairs       workflow.ReceiveChannel
	releasedBy    string
	// wake ends the current rest.
	wake workflow.CancelFunc
}

func newRecovery(ctx workflow.Context, a *addonRun) *recovery {
	r := &recovery{addonRun: a, repairs: workflow.GetSignalChannel(ctx, model.RepairSignal), wake: func() {}}
	r.ctx, r.stopListening = workflow.WithCancel(ctx)
	workflow.Go(r.ctx, func(ctx workflow.Context) {
		for workflow.Await(ctx, func() bool { return r.repairs.Len() > 0 }) == nil {
			var repair model.Repair
			if r.repairs.ReceiveAsync(&repair) && r.saved != nil {
				r.heed(repair)
			}
		}
	})
	return r
}

func (r *recovery) heed(repair model.Repair) {
	if repair.GiveUp {
		r.releasedBy = cmp.Or(repair.By, "an operator")
		r.stopListening()
		return
	}
	r.saved.Chosen = repair.Version
	r.wake()
}

// rest waits between rounds, longer as the outage goes on, or until a repair comes.
func (r *recovery) rest(ctx workflow.Context) {
	out := workflow.Now(ctx).Sub(r.saved.Since)
	ctx, r.wake = workflow.WithCancel(ctx)
	_ = pause(ctx, min(max(out/4, 5*time.Second), 2*time.Minute), "stuck: wait, then try again") // woken early is fine
}

// stuck shows why the add-on cannot be brought back, and tells people the first time.
func (r *recovery) stuck(ctx workflow.Context, reason string) {
	if ctx.Err() != nil {
		return
	}
	first := r.saved.Stuck == ""
	r.saved.Stuck = reason
	r.save(ctx, r.saved)

	cluster, name := r.site.Cluster, r.change.Wish.Name
	alarm := fmt.Sprintf("%s is disabled and stuck: %s. Refit keeps trying; see `starter repair`", name, reason)
	workflow.SetCurrentDetails(ctx, text.Markdown(alarm))
	if first {
		workflow.GetLogger(ctx).Error("add-on is disabled and stuck", "cluster", cluster.Name, "addon", name)
		// A rollout that is gone cannot be told, and need not be.
		_ = workflow.SignalExternalWorkflow(ctx, model.RolloutID(r.site.Rollout), "", model.StuckSignal, model.StuckReport{Cluster: cluster.Key(), Reason: alarm}).Get(ctx, nil)
		notify(ctx, r.site.Features, fmt.Sprintf("Rollout %s, cluster %s: %s", r.site.Rollout, cluster.Name, alarm))
	}
}
