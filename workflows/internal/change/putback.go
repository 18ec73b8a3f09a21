package change

import (
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// replanEvery is how often a cluster that is busy, or cannot be read, is asked for its way back.
const replanEvery = 15 * time.Second

// runOrPutBack is run, and what onFailure: rollback adds to it. The lock is held throughout.
func (c *cluster) runOrPutBack(ctx workflow.Context) model.ClusterResult {
	asked := c.in.OnFailure
	if asked == nil || c.in.ResetRun != "" {
		return c.run(ctx)
	}
	tried := plan.Tried{Addons: c.in.Addons, Written: asked.Earlier, Recheck: asked.Recheck}
	if asked.Soak != nil {
		return c.putBack(ctx, model.ClusterResult{State: model.Failed, Reason: asked.Soak.Reason}, *asked.Soak, tried)
	}
	result := c.run(ctx)
	if result.State != model.Failed {
		return result
	}
	tried.Written = slices.Concat(tried.Written, model.Wrote(result.Changes))
	switch failure := flow.Decide(ctx, func() *model.Failure { return tried.FailureOf(result) }); {
	case failure == nil && len(tried.Written) == 0:
	case failure == nil:
		result.PutBack = model.PutBack{State: model.LeftAsIs, Reason: model.NothingSeenToFail}
	case ctx.Err() != nil:
		result.PutBack = model.PutBack{State: model.NotBack, Failure: *failure, Reason: model.AbortedBeforePutBack}
	default:
		return c.putBack(ctx, result, *failure, tried)
	}
	return result
}

// noteRun keeps which run made a change, as its history has what a way back needs.
func (c *cluster) noteRun(ctx workflow.Context, i int, closed workflow.ChildWorkflowFuture) {
	var run workflow.Execution
	if started := closed.GetChildWorkflowExecution(); c.in.OnFailure != nil && started.IsReady() && started.Get(ctx, &run) == nil {
		c.results[i].Run = model.Execution{WorkflowID: run.ID, RunID: run.RunID}
	}
}

// putBack asks no gate, and no abort cuts it short. Only a Reset does, through stopPutBack.
func (c *cluster) putBack(ctx workflow.Context, result model.ClusterResult, failure model.Failure, tried plan.Tried) model.ClusterResult {
	ctx, c.stopPutBack = workflow.WithCancel(flow.Uncancellable(ctx))
	result.Ticket, result.PutBack = c.in.Ticket, model.PutBack{State: model.GoingBack, Failure: failure}
	flow.TellRollout(ctx, c.in.Site, model.FailingSignal, result)

	undoable := flow.Decide(ctx, tried.Undoable)
	way := wayBack{site: c.in.Site, ticket: c.in.Ticket, asked: *c.in.OnFailure, written: undoable.Changes}
	way.site.Origin.Reason = putBackReason(failure, way.site.Origin.Reason)
	for _, subject := range undoable.Unknown {
		way.obstacles = append(way.obstacles, subject+": the outcome of its change is unknown, so it is not undone")
	}
	if failure.Inherited {
		way.obstacles = append(way.obstacles, earlierRunWrote(c.in.Site))
	}
	if len(way.written) > 0 {
		way.travel(ctx)
	}
	result.PutBack = way.verify(ctx, c.in.Checking.Checks)
	result.PutBack.Failure = failure
	return result
}

// wayBack is one cluster's return to what a rollout found on it.
type wayBack struct {
	site   model.Site
	ticket string
	asked  model.OnFailure
	// written is what is to be undone, and changes what was done to that end.
	written, changes []model.ChangeResult
	// obstacles says why some of it stays as it is.
	obstacles []string
}

// travel plans and changes until nothing is left to wait for, or its patience is spent.
func (w *wayBack) travel(ctx workflow.Context) {
	deadline := workflow.Now(ctx).Add(w.asked.Patience)
	for {
		obstacles, transient := w.attempt(ctx)
		if !transient || !workflow.Now(ctx).Before(deadline) || flow.Sleep(ctx, replanEvery, "wait until it can be put back") != nil {
			w.obstacles = append(w.obstacles, obstacles...)
			return
		}
	}
}

// attempt returns what stood in the way, and whether that may go by itself.
func (w *wayBack) attempt(ctx workflow.Context) (obstacles []string, transient bool) {
	planned, err := w.plan(ctx)
	switch {
	case err != nil:
		return []string{"no way back could be planned: " + store.Message(err)}, outcomeOf(ctx, err).code == model.CodeUnreadable
	case planned.Wait != "":
		return []string{planned.Wait}, true
	}
	for _, refusal := range planned.Refusals {
		obstacles = append(obstacles, refusal.String())
	}
	back := newCluster(model.ClusterInput{Site: w.site, Addons: planned.Addons, Pools: planned.Pools, PlannedAt: workflow.Now(ctx), Ticket: w.ticket, Bound: true, OnFailure: &w.asked})
	back.changeAddons(ctx)
	back.changePools(ctx)
	result := back.conclude(ctx)
	w.changes = append(model.Wrote(w.changes), result.Changes...)
	if result.State != model.Changed && result.State != model.Unchanged {
		obstacles = append(obstacles, result.Reason)
	}
	return obstacles, result.State == model.SetAside
}

func (w *wayBack) plan(ctx workflow.Context) (planned model.Plan, err error) {
	in := model.WayBack{Cluster: w.site.Cluster, Reinstalls: w.asked.Reinstalls, Automatic: true, ReadBy: workflow.Now(ctx).Add(firstReadPatience)}
	for _, result := range slices.Concat(w.written, model.Wrote(w.changes)) {
		in.Changes = append(in.Changes, model.Change{Run: result.Run, Cluster: w.site.Cluster, Rollout: w.site.Rollout, Result: result})
	}
	call := flow.Call{Step: "plan the way back", Queue: flow.QueueOf(ctx, w.site.Cluster), Priority: flow.WritePriority, Within: readOvertime}
	err = workflow.ExecuteActivity(call.On(ctx), flow.Do.PlanWayBack, in).Get(ctx, &planned)
	return planned, err
}

// verify leaves out the checks that only the undone change could make true.
func (w *wayBack) verify(ctx workflow.Context, checks []fleet.Check) model.PutBack {
	putBack := model.PutBack{State: model.NotBack, Changes: w.changes, Reason: strings.Join(w.obstacles, "; ")}
	if len(w.obstacles) > 0 {
		return putBack
	}
	checks = flow.Decide(ctx, func() []fleet.Check { return plan.ChecksBefore(checks) })
	back := newCluster(model.ClusterInput{Site: w.site, Checking: model.Checking{Checks: checks, Owed: true}})
	result := back.verify(ctx, model.ClusterResult{})
	if putBack.State, putBack.Checks = model.IsBack, result.Checked.Readings; !result.Checked.Passed {
		putBack.State, putBack.Reason = model.BackUnverified, result.Reason
	}
	return putBack
}

// putBackReason is the reason that the record gives for the writes of a way back.
func putBackReason(failure model.Failure, asked string) string {
	reason := "onFailure: rollback, after " + text.Clip(failure.Reason, 200)
	if asked != "" {
		reason += " (" + asked + ")"
	}
	return reason
}

func earlierRunWrote(site model.Site) string {
	return "this run did not write what failed, and undoes only its own writes. For an earlier run's: `starter rollback " +
		site.Rollout + " --cluster " + text.ShellWord(site.Cluster.Name) + "`"
}
