package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// start begins one cluster's workflow, once it is known that no other run holds the cluster.
func (r *rollout) start(ctx workflow.Context, i int) {
	m, now := r.Members[i], workflow.Now(ctx)
	lock, known := r.locks.found[m]
	if !known && flow.Format(ctx) >= 3 {
		r.locks.wanted = append(r.locks.wanted, m)
		return
	}
	ticket, before := fmt.Sprintf("%d@%d", i, now.UnixNano()), *m
	if !m.Retrying {
		r.tell(ctx, "%s: started", m.Cluster.Name)
	}
	m.State, m.Reason, m.Since, m.RetryAt, m.Ticket, m.watched = model.Running, "", now, time.Time{}, ticket, true
	r.board.touch()
	r.doubt(m)
	r.errand(ctx, func(ctx workflow.Context) {
		if !known {
			lock = lookUpLock(ctx, m.Cluster)
		}
		m.Guest = lock.Holder != "" && !m.ReadFirst && admits(lock.Lock, r.Plans[m.Plan])
		switch {
		case m.Ticket != ticket: // it was skipped, or left, meanwhile
		case r.Stop != "":
			m.State, m.Reason, m.Ticket = before.State, before.Reason, ""
			r.acquit(m)
		case lock.Problem != "":
			r.notStarted(ctx, m, lock.Problem)
		case lock.Holder != "" && !m.Guest:
			r.notStarted(ctx, m, "locked by "+lock.Holder)
		default:
			m.Stuck = nil // whatever an earlier run left stuck is back, or is this run's to mend
			r.startChild(ctx, m, ticket)
		}
	})
}

func (r *rollout) notStarted(ctx workflow.Context, m *member, reason string) {
	if m.PutBack.State == model.GoingBack {
		r.delayPutBack(ctx, m, reason)
	} else if m.State == model.Running {
		m.Ticket = ""
		r.setAside(ctx, m, reason)
		r.acquit(m)
	}
}

// admits reports whether all that the plan does is install what a stuck reinstall needs.
func admits(lock model.Lock, planned model.Plan) bool {
	return len(planned.Addons) > 0 && len(planned.Pools) == 0 && !slices.ContainsFunc(planned.Addons, func(change model.AddonChange) bool {
		return change.Route != model.Install || !slices.Contains(lock.Admits, change.Wish.Name)
	})
}

// startChild returns once the server has started it, and follows it for as long as this run lasts.
func (r *rollout) startChild(ctx workflow.Context, m *member, ticket string) {
	in := r.withOnFailure(r.clusterInput(ctx, m), m)
	options := flow.ChildAt(ctx, in.Site, m.workflowID(), r.describeWork(m))
	future := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), model.ClusterWorkflow, in)
	var execution workflow.Execution
	if err := future.GetChildWorkflowExecution().Get(ctx, &execution); flow.IsLocked(err) {
		r.notStarted(ctx, m, "locked by another run")
		return
	}
	if m.Ticket == ticket {
		m.RunID = execution.RunID
	}
	started := child{future: future, ticket: ticket}
	if flow.Format(ctx) < 3 {
		workflow.Go(ctx, func(ctx workflow.Context) { r.takeResult(ctx, started.result(ctx)) })
		return
	}
	r.children = append(r.children, started)
}

// child is a Cluster workflow that this run started. One coroutine watches them all, since each event wakes every coroutine.
type child struct {
	future workflow.Future
	ticket string
	// closing says that it has signalled its result, which it does last.
	closing bool
}

func (c child) closed() bool { return c.future.IsReady() }

func (c child) result(ctx workflow.Context) (result model.ClusterResult) {
	err := c.future.Get(ctx, &result)
	result = store.ClusterOutcome(result, err)
	result.Ticket = c.ticket
	return result
}

func (r *rollout) noteClosing(ticket string) {
	if at := slices.IndexFunc(r.children, func(c child) bool { return c.ticket == ticket }); at >= 0 {
		r.children[at].closing = true
	}
}

// childIsClosing reports whether a child has sent its result but not yet closed. The rollout waits for it:
// the child's close would fail the rollout's last workflow task, and the cluster is still locked.
func (r *rollout) childIsClosing() bool {
	return slices.ContainsFunc(r.children, func(c child) bool { return c.closing })
}

func (r *rollout) takeClosed(ctx workflow.Context) {
	if at := slices.IndexFunc(r.children, child.closed); at >= 0 {
		closed := r.children[at]
		r.children = slices.Delete(r.children, at, at+1)
		r.takeResult(ctx, closed.result(ctx))
	}
}

func (r *rollout) clusterInput(ctx workflow.Context, m *member) model.ClusterInput {
	planned, source := r.Plans[m.Plan], model.SourceOf(r.Sources, m.Cluster)
	if m.ReadFirst {
		planned = model.Plan{}
	}
	in := model.ClusterInput{
		Site: model.Site{
			Cluster: m.Cluster, Rollout: r.in.Fleet.Name, Queue: flow.QueueOf(ctx, m.Cluster),
			Settle: source.Settle, Grace: source.Grace, Features: r.Features, Origin: r.originOf(ctx, m),
		},
		Addons:    r.Settings.AttachChanges(planned.Addons),
		Pools:     planned.Pools,
		PlannedAt: r.StartedAt,
		Expected:  map[string]time.Duration{},
		Ticket:    m.Ticket,
		Bound:     r.Consents != nil,
		Checking:  r.checkingOf(m),
		Clearance: r.clearanceOf(m),
	}
	for _, change := range planned.Addons {
		in.Expected[change.Wish.Name] = r.ChangeTimes[changeKey(m, change)].typical()
	}
	return in
}

// changeKey is equal for changes that should take about as long.
func changeKey(m *member, change model.AddonChange) string {
	return strings.Join([]string{m.Cluster.Provider, change.Wish.Name, string(change.Route)}, " ")
}

func (r *rollout) cancelClusters(ctx workflow.Context) {
	for _, m := range r.Members {
		r.cancel(ctx, m)
		if m.Orphaned {
			m.Orphaned = false
			r.errand(ctx, func(ctx workflow.Context) { cancelOrphans(ctx, m.Cluster) })
		}
	}
}

// cancelOrphans reaches the changes that have outlived their cluster's terminated workflow.
func cancelOrphans(ctx workflow.Context, cluster model.Cluster) {
	var lock model.Lock
	// This has no deadline: to give up would leave a change writing after the abort.
	err := workflow.ExecuteActivity(flow.Asking(ctx, "see what still runs on "+cluster.Name), flow.Do.FindLock, cluster).Get(ctx, &lock)
	if err != nil || lock.TerminatedAt.IsZero() {
		return // another run has the cluster by now
	}
	for _, id := range lock.Changes {
		_ = workflow.RequestCancelExternalWorkflow(ctx, id, "").Get(ctx, nil) // it may have closed meanwhile
	}
}

// cancel asks a running cluster to stop as soon as that is safe.
func (r *rollout) cancel(ctx workflow.Context, m *member) {
	if m.State == model.Running && m.RunID != "" && !m.Cancelled {
		m.Cancelled = true
		request := workflow.RequestCancelExternalWorkflow(ctx, m.workflowID(), m.RunID)
		r.errand(ctx, func(ctx workflow.Context) { _ = request.Get(ctx, nil) }) // it may have closed meanwhile
	}
}
