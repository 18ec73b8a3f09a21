// Package rollout is the Rollout workflow: a roster of clusters, the gates in
// front of them, and a loop that starts whatever the gates let through.
package rollout

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// Input is model.RolloutInput, and what a rollout hands itself when it continues as new.
type Input struct {
	model.RolloutInput
	State *Roster `json:"state,omitempty"`
}

// rollout is one run of the workflow. All that must outlast the run is in the roster.
type rollout struct {
	*Roster
	loop
	in model.RolloutInput
	// outer is the context that a cancellation reaches. Work runs on one that it does not.
	outer workflow.Context
	// reading is for listings, surveys and soaks, which stopReading ends.
	reading     workflow.Context
	stopReading workflow.CancelFunc
	signals     []workflow.ReceiveChannel
	children    []child
	locks       locks
	board       board
}

// Run surveys a fleet, and then changes the clusters that need it, wave by wave.
func Run(ctx workflow.Context, in Input) (model.Report, error) {
	r := &rollout{Roster: cmp.Or(in.State, &Roster{StartedAt: workflow.Now(ctx)}), in: in.RolloutInput, outer: ctx}
	ctx = flow.Uncancellable(ctx)
	r.reading, r.stopReading = workflow.WithCancel(ctx)
	r.open(ctx)
	if err := cmp.Or(r.acceptControls(ctx), r.acceptEmergency(ctx)); err != nil {
		return model.Report{}, err
	}
	r.listen(ctx)

	var resets flow.ResetWatch
	for r.news = true; !resets.Await(ctx, func() bool { return r.news || r.cancelled() }); {
		r.news = false
		if r.cancelled() {
			r.control(ctx, model.Abort, model.Control{By: "a cancellation in Temporal"})
		}
		moving := flow.HistoryIsLong(ctx) && r.Code != model.CodeTooLarge
		if r.Stop != "" && !r.sweeping() {
			r.stopReading()
		}
		if !moving {
			r.advance(ctx)
		} else if r.Stop == model.Aborted && flow.Format(ctx) >= 3 {
			r.cancelClusters(ctx) // the errands that this run still waits for may take minutes
		}
		switch quiet := r.quiet(ctx); {
		case quiet && r.over() && !r.childIsClosing():
			return r.close(ctx)
		case quiet && moving && r.fitToCarry(ctx):
			return model.Report{}, r.continueAsNew(ctx)
		}
		r.publish(ctx)
	}
	return model.Report{}, r.startOver(ctx)
}

// open readies the roster, whether it is new or was handed on.
func (r *rollout) open(ctx workflow.Context) {
	if r.Policy.Waves == nil {
		r.Policy = flow.Decide(ctx, func() policy {
			return policy{Waves: plan.Waves(r.in.Fleet.Rollout), RetryFor: plan.RetryFor(r.in.Fleet.Rollout)}
		})
	}
	r.prepare()
	r.board.touch()
	if r.Listed && r.Limits.Concurrency == nil {
		r.stage(ctx)
	}
}

// advance starts whatever may start now, and sets an alarm for what may start later.
func (r *rollout) advance(ctx workflow.Context) {
	r.board.hold = hold{}
	r.tendGuardrails(ctx)
	r.audit(ctx)
	r.leaveStuck(ctx)
	r.tendPutBacks(ctx)
	switch {
	case r.Stop != "":
	case !r.Listed:
		r.list(ctx)
	case r.ResetRun != "":
		r.inheritAfterReset(ctx)
	default:
		r.survey(ctx)
		if r.counts().Unread == 0 {
			r.banReplaced(ctx)
			r.roll(ctx)
		} else {
			r.giveHeadStart(ctx)
		}
	}
	r.watchGuardrails(ctx)
	if r.Stop == model.Aborted {
		r.cancelClusters(ctx)
	}
	r.lookUpLocks(ctx)
}

func (r *rollout) over() bool {
	counts := r.counts()
	return counts.Running == 0 && !r.owesAftermath() && (r.Stop != "" || r.Listed && counts.Open() == 0)
}

// quiet reports whether closing this run now would lose nothing.
func (r *rollout) quiet(ctx workflow.Context) bool {
	return r.errands == 0 && !r.signalled() && workflow.AllHandlersFinished(ctx)
}

func (r *rollout) signalled() bool {
	return slices.ContainsFunc(r.signals, func(signals workflow.ReceiveChannel) bool { return signals.Len() > 0 }) ||
		slices.ContainsFunc(r.children, child.closed)
}

// listen takes in what clusters and add-ons report.
func (r *rollout) listen(ctx workflow.Context) {
	finished := workflow.GetSignalChannel(ctx, model.FinishedSignal)
	stuck, back := workflow.GetSignalChannel(ctx, model.StuckSignal), workflow.GetSignalChannel(ctx, model.BackSignal)
	failing := workflow.GetSignalChannel(ctx, model.FailingSignal)
	r.signals = []workflow.ReceiveChannel{failing, finished, stuck, back}
	workflow.Go(ctx, func(ctx workflow.Context) {
		// Receiving only what is there leaves no report in limbo for quiet to miss.
		for workflow.Await(ctx, r.signalled) == nil {
			if result := (model.ClusterResult{}); failing.ReceiveAsync(&result) {
				r.takeFailing(ctx, result)
			}
			if result := (model.ClusterResult{}); finished.ReceiveAsync(&result) {
				r.noteClosing(result.Ticket)
				r.takeResult(ctx, result)
			}
			if report := (model.StuckReport{}); stuck.ReceiveAsync(&report) {
				r.markStuck(ctx, report)
			}
			if report := (model.StuckReport{}); back.ReceiveAsync(&report) {
				r.markBack(ctx, report)
			}
			r.takeClosed(ctx)
			r.news = true
		}
	})
}

func (r *rollout) cancelled() bool { return r.outer.Err() != nil && r.Stop != model.Aborted }

// halt starts nothing more, and lets the running clusters finish.
func (r *rollout) halt(ctx workflow.Context, code model.Code, reason string) {
	if r.Stop != "" {
		return
	}
	r.Stop, r.Code, r.Reason, r.news = model.Halted, code, reason, true
	r.tell(ctx, "halted: %s", reason)
	if running := r.counts().Running; running > 0 {
		r.announce(ctx, haltMessage(code, reason, running))
	}
}

func (r *rollout) next() Input {
	next := Input{RolloutInput: r.in, State: r.Roster}
	if r.Listed {
		// The members now hold all that these said.
		next.Fleet.Targets, next.Confirmed, next.Saved = nil, nil, next.Saved.WithoutGroups()
	}
	return next
}

func (r *rollout) continueAsNew(ctx workflow.Context) error {
	r.keepUnverified(ctx, true)
	return flow.ContinueAsNew(ctx, r.next())
}

// startOver follows a Reset. What this run remembers of its clusters may be long
// past, so the next one looks up those that were running, and reads the rest again.
func (r *rollout) startOver(ctx workflow.Context) error {
	for _, m := range r.Members {
		switch unstarted := m.waiting() || m.State == model.Running && m.RunID == ""; {
		case unstarted && len(m.Changes) > 0:
			m.State, m.Ticket = model.SetAside, "" // its results go with its plan
		case unstarted:
			m.State, m.Reason, m.Plan, m.Ticket, m.RetryAt = model.Unread, "", "", "", time.Time{}
		}
	}
	if r.AuditAt = workflow.Now(ctx); slices.ContainsFunc(r.Wishes, model.Wishes.Checked) {
		r.ResetRun = flow.RunID(ctx)
	}
	r.tell(ctx, "reset in Temporal: reading the clusters again")
	next := r.continueAsNew(ctx)
	r.Stop = model.Interrupted // errands have one more turn, in which they must start nothing
	return next
}

func (r *rollout) close(ctx workflow.Context) (model.Report, error) {
	r.closed, r.board.hold = true, hold{}
	for _, m := range r.Members {
		r.acquit(m)
	}
	report := r.fittedReport(ctx)
	progress := report.Progress
	r.show(ctx, progress)
	workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"outcome": string(progress.Phase)}).Counter("refit_rollouts").Inc(1)
	flow.Announce(ctx, r.Features, r.signed(ctx, endMessage(progress, whatNext(ctx, report))))
	switch {
	case progress.Phase == model.Succeeded:
		return report, nil
	case progress.Phase == model.Aborted && r.outer.Err() != nil:
		return report, temporal.NewCanceledError(report)
	}
	return report, store.Failure(string(progress.Phase), progress.Reason, report)
}
