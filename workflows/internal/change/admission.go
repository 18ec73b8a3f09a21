package change

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// windowOvertime lets a cluster that started as its window closed get to its first write.
const windowOvertime = 5 * time.Minute

// admit asks the shared rules, last of all before the first write, and returns why they hold the cluster, if they do.
// Its rollout may have asked long ago or, if it is an older release's, never. Nothing holds a repair.
func (c *cluster) admit(ctx workflow.Context) *outcome {
	if flow.Format(ctx) < 3 || c.in.Ticket == "" || len(c.results) == 0 {
		return nil
	}
	admission := c.readAdmission(ctx, c.in)
	if !c.in.Clearance.Watched && len(admission.Freezes) > 0 && !slices.ContainsFunc(admission.Freezes, untagged) {
		in := c.in
		if in.Clearance.Passes = c.outside(ctx, admission.Freezes); len(in.Clearance.Passes) > 0 {
			admission = c.readAdmission(ctx, in)
		}
	}
	c.saved = admission.Saved
	for _, ban := range admission.Banned {
		c.end(slices.IndexFunc(c.results, func(r model.ChangeResult) bool { return r.Subject == ban.Subject }), model.Blocked, &outcome{code: model.CodeBanned, detail: ban.Text})
	}
	switch {
	case admission.Unknown != "":
		return &outcome{code: model.CodeRulesUnknown, detail: "the bans and freezes cannot be read: " + admission.Unknown}
	case len(admission.Banned) > 0:
		return &outcome{code: model.CodeBanned, detail: reasonsOf(c.results, model.Blocked)}
	case len(admission.Freezes) > 0 && c.in.Clearance.Watched && !untagged(admission.Freezes[0]):
		return &outcome{code: model.CodeFrozen, detail: "held until its tags are read, as it may be covered by " + admission.Freezes[0].String()}
	case len(admission.Freezes) > 0:
		return &outcome{code: model.CodeFrozen, detail: "held by " + admission.Freezes[0].String()}
	case !c.in.Clearance.WindowEnds.IsZero() && workflow.Now(ctx).Sub(c.in.Clearance.WindowEnds) > windowOvertime:
		return &outcome{code: model.CodeCalendar, detail: "its window closed before its first write, so it waits for the next"}
	}
	return nil
}

func untagged(freeze model.Freeze) bool { return len(freeze.Tags) == 0 }

func (c *cluster) readAdmission(ctx workflow.Context, in model.ClusterInput) (admission model.Admission) {
	step := flow.LookingUp(ctx, "read the bans, the freezes and what an earlier run saved")
	if err := workflow.ExecuteLocalActivity(step, flow.Do.AdmitCluster, in, workflow.Now(ctx)).Get(ctx, &admission); err != nil {
		return model.Admission{Unknown: store.Message(err)}
	}
	return admission
}

// outside returns the keys of the freezes that are seen not to cover the cluster.
func (c *cluster) outside(ctx workflow.Context, freezes []model.Freeze) (keys []string) {
	cluster := c.in.Site.Cluster
	call := flow.Call{Step: "read the cluster's tags", Queue: flow.QueueOf(ctx, cluster), Priority: flow.WritePriority, Within: readOvertime}
	query := model.FreezeQuery{Provider: cluster.Provider, Account: cluster.Account, Freezes: freezes, Only: cluster.Key()}
	var coverage model.Covered
	_ = workflow.ExecuteActivity(call.On(ctx), flow.Do.FindCovered, query).Get(ctx, &coverage) // unknown tags pass no freeze
	covering, known := coverage.Freezes[cluster.Key()]
	for _, freeze := range freezes {
		if known && !slices.Contains(covering, freeze.Key()) {
			keys = append(keys, freeze.Key())
		}
	}
	return keys
}

// holdForRules only brings disabled add-ons back. If that was all that there was to do, nothing was held.
// One that could not be read sets the cluster aside, so that it is tried again while the hold lasts.
func (c *cluster) holdForRules(ctx workflow.Context, why *outcome) model.ClusterResult {
	c.bringBackDisabled(ctx, why)
	result := c.conclude(ctx)
	if (c.has(model.Pending) || why.code == model.CodeBanned) && !c.has(model.Failed) && !c.has(model.SetAside) && result.State != model.Stopped {
		result.State, result.Reason, result.Held = model.SetAside, why.detail, why.code
	}
	if result.Held == model.CodeBanned {
		result.State = model.Blocked
	}
	if !c.has(model.Changed) && !c.has(model.Unchanged) {
		return result
	}
	result.Checked.Baseline = c.in.Checking.Before
	return c.verify(ctx, result)
}

// bringBackDisabled enables the add-ons that an earlier run left disabled, and leaves every other change pending.
// While the bans are unknown, only one that returns to its old version may start, as no ban holds that.
func (c *cluster) bringBackDisabled(ctx workflow.Context, held *outcome) {
	bansKnown := held == nil || held.code != model.CodeRulesUnknown
	c.onlyBringBack = flow.Format(ctx) >= 3
	running := workflow.NewWaitGroup(ctx)
	for i, change := range c.in.Addons {
		bringBack := func(ctx workflow.Context) {
			if saved, found := c.findSaved(ctx, i); found && saved != nil && !saved.Listed && (bansKnown || saved.Version == change.Wish.Version) {
				c.runAddon(ctx, i, saved)
			}
			if result := &c.results[i]; result.Code == model.CodeHeld {
				result.State, result.Code, result.Reason = model.Pending, "", ""
			}
		}
		switch {
		case change.Route == model.Remove || c.results[i].State != model.Pending || !c.mayStart(ctx):
		case c.onlyBringBack:
			running.Go(ctx, bringBack) // one that fails or is stuck must not keep the next disabled
		default:
			bringBack(ctx)
		}
	}
	running.Wait(ctx)
	c.onlyBringBack = false
}
