package v1

import (
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

type clusterRun struct {
	in model.ClusterInput
	// results has an entry for each add-on and then each pool, pending at first.
	results []model.ChangeResult
	// reordered names the add-ons that the cloud has already sent to the back once.
	reordered []string
}

// Cluster changes one cluster: add-ons side by side, then pools one by
// one. While it is open, no other rollout can start on that cluster.
func Cluster(ctx workflow.Context, in model.ClusterInput) (model.ClusterResult, error) {
	c := clusterRun{in: in}
	for _, change := range in.Addons {
		c.results = append(c.results, model.ChangeResult{Subject: change.Wish.Name, Summary: change.Summary(), State: model.Pending})
	}
	for _, change := range in.Pools {
		c.results = append(c.results, model.ChangeResult{Subject: change.Subject(), Summary: change.Summary(), State: model.Pending})
	}
	c.changeAddons(ctx)
	c.changePools(ctx)

	result := c.conclude(ctx)
	if in.Ticket != "" {
		ctx, _ := workflow.NewDisconnectedContext(ctx)
		// A rollout that is gone cannot be told, and need not be.
		_ = workflow.SignalExternalWorkflow(ctx, model.RolloutID(in.Site.Rollout), "", model.FinishedSignal, result).Get(ctx, nil)
	}
	return closeAs(ctx, result.State, result.Reason, result)
}

// mayStart reports whether changes that have yet to start still may.
func (c *clusterRun) mayStart(ctx workflow.Context) bool {
	return ctx.Err() == nil && !c.has(model.Failed) && !c.has(model.SetAside) && !c.has(model.Stopped)
}

func (c *clusterRun) has(state model.State) bool {
	return slices.ContainsFunc(c.results, func(r model.ChangeResult) bool { return r.State == state })
}

func (c *clusterRun) changeAddons(ctx workflow.Context) {
	finished := workflow.NewBufferedChannel(ctx, len(c.in.Addons))
	for running := 0; ; running-- {
		for i := range c.in.Addons {
			if c.results[i].State == model.Pending && c.mayStart(ctx) && c.awaited(i) == "" {
				c.results[i].State = model.Running
				running++
				workflow.Go(ctx, func(ctx workflow.Context) {
					c.changeAddon(ctx, i)
					finished.Send(ctx, nil)
				})
			}
		}
		if running == 0 {
			break
		}
		finished.Receive(ctx, nil)
	}
	for i := range c.in.Addons {
		if c.results[i].State == model.Pending && c.mayStart(ctx) {
			c.results[i].State, c.results[i].Reason = model.Blocked, fmt.Sprintf("it comes after %s, which did not go through", c.awaited(i))
		}
	}
}

// awaited names a change that has to succeed before the add-on's can start, if there is one.
func (c *clusterRun) awaited(i int) string {
	for _, result := range c.results {
		if slices.Contains(c.in.Addons[i].After, result.Subject) && result.State != model.Changed && result.State != model.Unchanged {
			return result.Subject
		}
	}
	return ""
}

func (c *clusterRun) changeAddon(ctx workflow.Context, i int) {
	change, site := c.in.Addons[i], c.in.Site
	name := change.Wish.Name
	in := model.AddonInput{Site: site, Change: change, PlannedAt: c.in.PlannedAt, Expected: c.in.Expected[name]}
	options := childAt(site, model.AddonID(site.Cluster, name), name+": "+change.Summary(), store.AddonAttribute.ValueSet(name))

	// An add-on that can be updated in place is not one that a terminated run left disabled.
	if change.Rules.Reinstalls && change.Route != model.Update {
		step := asking(ctx, "look for settings that a terminated run saved for "+name)
		if err := workflow.ExecuteActivity(step, do.FindSaved, options.WorkflowID).Get(ctx, &in.Saved); err != nil {
			c.results[i].State = model.Pending // cancelled, as nothing else ends its retries
			return
		}
	}
	if in.Saved != nil {
		options.Memo = map[string]any{model.SavedMemo: in.Saved}
	}
	c.runChild(ctx, i, options, model.AddonWorkflow, in)

	// The cloud may know of a dependency that the plan did not.
	if needs := c.results[i].Needs; len(needs) > 0 && !slices.Contains(c.reordered, name) && c.changesAll(needs) {
		c.reordered = append(c.reordered, name)
		c.in.Addons[i].After = slices.Concat(change.After, needs)
		c.results[i].State, c.results[i].Reason = model.Pending, ""
	}
}

func (c *clusterRun) changesAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(c.in.Addons, func(change model.AddonChange) bool { return change.Wish.Name == name })
	})
}

func (c *clusterRun) changePools(ctx workflow.Context) {
	site := c.in.Site
	for i, change := range c.in.Pools {
		if !c.mayStart(ctx) {
			return
		}
		options := childAt(site, model.PoolID(site.Cluster, change.Wish.Name), change.Subject()+": "+change.Summary())
		c.runChild(ctx, len(c.in.Addons)+i, options, model.PoolWorkflow, model.PoolInput{Site: site, Change: change})
	}
}

func (c *clusterRun) runChild(ctx workflow.Context, i int, options workflow.ChildWorkflowOptions, workflowType string, input any) {
	var result model.ChangeResult
	err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), workflowType, input).Get(ctx, &result)
	recovered, reported := store.ResultOf[model.ChangeResult](err)
	switch {
	case err == nil:
		c.results[i] = result
	case reported:
		c.results[i] = recovered
	case isLocked(err):
		c.results[i].State, c.results[i].Reason = model.SetAside, "an earlier run is still changing it, as "+options.WorkflowID
	case ctx.Err() != nil && temporal.IsCanceledError(err):
		c.results[i].State = model.Pending
	default:
		c.results[i].State, c.results[i].Reason = model.Failed, store.Message(err)
	}
}

// conclude gives the cluster the gravest state among its changes.
func (c *clusterRun) conclude(ctx workflow.Context) model.ClusterResult {
	result := model.ClusterResult{Ticket: c.in.Ticket, State: model.Unchanged, Changes: c.results}
	if ctx.Err() != nil && c.has(model.Pending) && !c.has(model.Failed) && !c.has(model.Stopped) {
		result.State, result.Reason = model.Stopped, "aborted with changes still to make"
		return result
	}
	gravest := slices.IndexFunc(gravity, c.has)
	if gravest < 0 {
		return result
	}
	result.State = gravity[gravest]
	var reasons []string
	for _, change := range c.results {
		if change.State == result.State && change.Reason != "" {
			reasons = append(reasons, change.Subject+": "+change.Reason)
		}
	}
	result.Reason = strings.Join(reasons, "; ")
	return result
}

var gravity = []model.State{model.Failed, model.Stopped, model.SetAside, model.Blocked, model.Changed}
