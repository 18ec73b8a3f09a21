package rollout

import (
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// undoing is what a rollback knows that other rollouts do not. Its policy has no approval,
// soak, window or budget, so of the file's gates only those marked forwardOnly need to know of it.
type undoing struct {
	// Bans says that it bans what it replaces, and Covered for how many of the roster's plans it has.
	Bans    bool        `json:"bans,omitempty"`
	Covered int         `json:"covered,omitempty"`
	Banned  []model.Ban `json:"banned,omitempty"`

	banning bool
}

// forwardOnly opens a gate that guards against an untried change. A rollback returns to what has worked.
func forwardOnly(g gate) gate {
	return func(r *Roster, q question) hold {
		if r.Undoing != nil {
			return hold{}
		}
		return g(r, q)
	}
}

// bansFirstGate starts no cluster before its version is banned, or a schedule could bring that back in between.
func bansFirstGate(r *Roster, _ question) hold {
	if !r.bansDue() {
		return hold{}
	}
	return hold{code: model.CodeBanning, detail: "first banning the versions that are being rolled back"}
}

// bansDue is true again whenever a cluster that was set aside brings a new plan.
func (r *Roster) bansDue() bool {
	return r.Undoing != nil && r.Undoing.Bans && r.Undoing.Covered < len(r.Plans)
}

// discover lists the clusters that the fleet selects, or that the runs to be put back changed.
func (r *rollout) discover(ctx workflow.Context, in model.RolloutInput) workflow.Future {
	if in.Rollback = r.in.Rollback; in.Rollback == nil {
		return workflow.ExecuteActivity(ctx, flow.Do.ListClusters, in)
	}
	r.Undoing = &undoing{Bans: in.Rollback.Bans()}
	return workflow.ExecuteActivity(ctx, flow.Do.ListRollback, in)
}

// banReplaced stores the bans that bansFirstGate waits for, and halts the rollback if it cannot within retryFor.
func (r *rollout) banReplaced(ctx workflow.Context) {
	u := r.Undoing
	if !r.bansDue() || u.banning {
		return
	}
	covered := len(r.Plans)
	bans := flow.Decide(ctx, func() []model.Ban { return r.bansToAdd(workflow.Now(ctx)) })
	if len(bans) == 0 {
		u.Covered = covered
		return
	}
	u.banning = true
	r.errand(ctx, func(ctx workflow.Context) {
		call := flow.Call{Step: "ban the versions that it replaces", Queue: flow.Queue(ctx), Priority: flow.WritePriority, Within: max(r.Policy.RetryFor, shortestBatch)}
		err := workflow.ExecuteActivity(call.On(r.reading), flow.Do.AddBans, bans).Get(ctx, nil)
		if u.banning = false; err != nil {
			r.halt(ctx, model.CodeBanning, "the versions being rolled back could not be banned, so no more clusters are changed: "+store.Message(err))
			return
		}
		u.Covered, u.Banned = covered, append(u.Banned, bans...)
		for _, ban := range bans {
			r.tell(ctx, "banned %s %s on %s", ban.Addon, ban.Version, ban.Provider)
		}
	})
}

// bansToAdd asks the planner, so only flow.Decide may call it.
func (r *rollout) bansToAdd(now time.Time) []model.Ban {
	plans := map[string]plan.ProviderPlan{}
	for _, m := range r.where(func(m *member) bool { return m.State != model.Skipped }) {
		plans[m.Cluster.Provider+m.Plan] = plan.ProviderPlan{Provider: m.Cluster.Provider, Plan: r.Plans[m.Plan]}
	}
	bans, _ := plan.RollbackBans(slices.Collect(maps.Values(plans))) //workflowcheck:ignore the bans come out sorted
	bans = slices.DeleteFunc(bans, func(ban model.Ban) bool { return slices.ContainsFunc(r.Undoing.Banned, ban.SameAs) })
	reason := strings.TrimSuffix("put back by "+r.in.Fleet.Name+": "+r.in.Request.Reason, ": ")
	for i := range bans {
		bans[i].Reason, bans[i].By, bans[i].At = reason, r.in.Request.By, now
	}
	return bans
}
