package v1

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
	"github.com/refit/refit/internal/temporal/store"
)

// RolloutInput is model.RolloutInput, and what a rollout hands itself when it continues as new.
type RolloutInput struct {
	model.RolloutInput
	State *rolloutState `json:"state,omitempty"`
}

// rollout is one run of a Rollout workflow. All that must outlast the run is in rolloutState.
type rollout struct {
	*rolloutState
	in    model.RolloutInput
	waves []fleet.Wave
	// outer is the context that a cancellation reaches. Work runs on one that it does not.
	outer workflow.Context

	news    bool // something happened since the loop last looked
	errands int  // activities and child starts that have to end before this run can
	alarms  []time.Time
	signals []workflow.ReceiveChannel

	assigned  bool // the members' waves are up to date
	surveys   int  // batches in flight
	starting  int  // children that the server has yet to confirm
	listing   bool
	soakRead  bool
	auditing  bool
	gates     map[int]calendar.Gate
	waiting   model.Wait
	published model.Progress
	publishAt time.Time
}

// Rollout surveys a fleet, and then changes the clusters that need it, wave by wave.
func Rollout(ctx workflow.Context, in RolloutInput) (model.Report, error) {
	r := &rollout{
		rolloutState: cmp.Or(in.State, &rolloutState{StartedAt: workflow.Now(ctx)}),
		in:           in.RolloutInput,
		waves:        wavesOf(in.Fleet.Rollout),
		outer:        ctx,
		gates:        map[int]calendar.Gate{},
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := r.acceptControls(ctx); err != nil {
		return model.Report{}, err
	}
	r.listen(ctx)

	for {
		r.news = false
		r.heedCancellation(ctx)
		resting := historyIsLong(ctx)
		if !resting {
			r.advance(ctx)
		}
		switch quiet := r.quiet(ctx); {
		case quiet && r.over():
			return r.close(ctx)
		case quiet && resting:
			return model.Report{}, r.continueAsNew(ctx)
		}
		r.publish(ctx)
		if err := workflow.Await(ctx, func() bool { return r.news || r.cancelled() }); err != nil {
			return model.Report{}, err
		}
	}
}

// advance starts whatever may start now, and sets an alarm for what may start later.
func (r *rollout) advance(ctx workflow.Context) {
	r.waiting = model.Wait{}
	r.audit(ctx)
	switch {
	case r.Stop == model.Aborted:
		r.cancelClusters(ctx)
	case r.Stop != "":
	case !r.Listed:
		r.discover(ctx)
	default:
		r.survey(ctx)
		if counts := r.counts(); counts.Unread == 0 {
			r.roll(ctx)
		}
	}
}

func (r *rollout) over() bool {
	counts := r.counts()
	return counts.Running == 0 && (r.Stop != "" || r.Listed && counts.Open() == 0)
}

// quiet reports whether closing this run now would lose nothing.
func (r *rollout) quiet(ctx workflow.Context) bool {
	unread := func(signals workflow.ReceiveChannel) bool { return signals.Len() > 0 }
	return r.errands == 0 && !slices.ContainsFunc(r.signals, unread) && workflow.AllHandlersFinished(ctx)
}

// errand runs beside the loop, which hears when it is done.
func (r *rollout) errand(ctx workflow.Context, errand func(workflow.Context)) {
	r.errands++
	workflow.Go(ctx, func(ctx workflow.Context) {
		errand(ctx)
		r.errands--
		r.news = true
	})
}

// wakeAt makes the loop look again by then. An earlier alarm will do, as each look sets its alarms anew.
func (r *rollout) wakeAt(ctx workflow.Context, at time.Time, why string) {
	now := workflow.Now(ctx)
	if !at.After(now) || slices.ContainsFunc(r.alarms, func(alarm time.Time) bool { return !alarm.After(at) }) {
		return
	}
	r.alarms = append(r.alarms, at)
	workflow.Go(ctx, func(ctx workflow.Context) {
		_ = pause(ctx, at.Sub(now), why) // ctx is never cancelled
		r.alarms = slices.DeleteFunc(r.alarms, at.Equal)
		r.news = true
	})
}

// listen takes in what children report.
func (r *rollout) listen(ctx workflow.Context) {
	finished, stuck := workflow.GetSignalChannel(ctx, model.FinishedSignal), workflow.GetSignalChannel(ctx, model.StuckSignal)
	r.signals = []workflow.ReceiveChannel{finished, stuck}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			// Receiving only what is there leaves no report in limbo for quiet to miss.
			_ = workflow.Await(ctx, func() bool { return finished.Len()+stuck.Len() > 0 }) // ctx is never cancelled
			if result := (model.ClusterResult{}); finished.ReceiveAsync(&result) {
				r.settle(ctx, result)
			}
			if report := (model.StuckReport{}); stuck.ReceiveAsync(&report) {
				r.markStuck(ctx, report)
			}
			r.news = true
		}
	})
}

func (r *rollout) cancelled() bool { return r.outer.Err() != nil && r.Stop != model.Aborted }

func (r *rollout) heedCancellation(ctx workflow.Context) {
	if r.cancelled() {
		r.control(ctx, model.Abort, model.Control{By: "a cancellation in Temporal"})
	}
}

// halt starts nothing more, and lets the running clusters finish.
func (r *rollout) halt(ctx workflow.Context, reason string) {
	if r.Stop != "" {
		return
	}
	r.Stop, r.Reason = model.Halted, reason
	r.tell(ctx, "halted: %s", reason)
	if running := r.counts().Running; running > 0 {
		r.announce(ctx, fmt.Sprintf("halted: %s. Still finishing: %d", reason, running))
	}
}

func (r *rollout) announce(ctx workflow.Context, what string) {
	if r.Features.Notifies {
		r.errand(ctx, func(ctx workflow.Context) { notify(ctx, r.Features, "Rollout "+r.in.Fleet.Name+" "+what) })
	}
}

func (r *rollout) continueAsNew(ctx workflow.Context) error {
	next := RolloutInput{RolloutInput: r.in, State: r.rolloutState}
	if r.Listed {
		// The members now hold all that these said.
		next.Fleet.Targets, next.Confirmed = nil, nil
	}
	return workflow.NewContinueAsNewError(ctx, model.RolloutWorkflow, next)
}

func (r *rollout) close(ctx workflow.Context) (model.Report, error) {
	r.Closed, r.waiting = true, model.Wait{}
	report := r.report(ctx)
	progress := report.Progress
	r.show(ctx, progress)
	workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"outcome": string(progress.Phase)}).Counter("refit_rollouts").Inc(1)
	notify(ctx, r.Features, fmt.Sprintf("Rollout %s %s", progress.Name, ending(progress)))
	switch {
	case progress.Phase == model.Succeeded:
		return report, nil
	case progress.Phase == model.Aborted && r.outer.Err() != nil:
		return report, temporal.NewCanceledError(report)
	}
	return report, store.Failure(string(progress.Phase), progress.Reason, report)
}
