// Package change holds the workflows that change one cluster: Cluster, and its children Addon and Pool.
package change

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// stateShelfLife is how long the survey's word that a cluster is fit for a change holds.
const stateShelfLife = 30 * time.Minute

type cluster struct {
	in model.ClusterInput
	// results has an entry for each add-on and then each pool, pending at first.
	results []model.ChangeResult
	// reordered names the add-ons that the cloud has already sent to the back once.
	reordered []string
	// stopPutBack is nil until the cluster is being put back.
	stopPutBack workflow.CancelFunc
	// onlyBringBack is model.AddonInput's OnlyBringBack.
	onlyBringBack bool
	// saved holds what admit looked up for findSaved, which takes each entry once.
	saved map[string]*model.Saved
}

// Cluster changes one cluster: add-ons side by side, then pools one by one, then the checks.
// While it is open, no other rollout can start on that cluster.
func Cluster(ctx workflow.Context, in model.ClusterInput) (model.ClusterResult, error) {
	var result model.ClusterResult
	c := newCluster(in)
	reset := flow.UnlessReset(ctx, func(ctx workflow.Context) {
		result = c.runOrPutBack(ctx)
		if result.Ticket = in.Ticket; in.Ticket != "" {
			flow.TellFinished(ctx, in.Site, result)
		}
	})
	if reset {
		if c.stopPutBack != nil {
			c.stopPutBack()
		}
		in.ResetRun = flow.RunID(ctx)
		return model.ClusterResult{}, flow.ContinueAsNew(ctx, in)
	}
	return flow.CloseAs(ctx, result.State, result.Reason, result)
}

func newCluster(in model.ClusterInput) *cluster {
	c := &cluster{in: in}
	for _, change := range in.Addons {
		c.results = append(c.results, model.ChangeResult{Subject: change.Wish.Name, Summary: change.Summary(), State: model.Pending})
	}
	for _, change := range in.Pools {
		c.results = append(c.results, model.ChangeResult{Subject: change.Subject(), Summary: change.Summary(), State: model.Pending})
	}
	return c
}

func (c *cluster) run(ctx workflow.Context) model.ClusterResult {
	if c.in.ResetRun != "" {
		return c.windUp(ctx)
	}
	if err := c.checkState(ctx); err != nil {
		ended := outcomeOf(ctx, err)
		return model.ClusterResult{State: ended.state(false), Reason: ended.sentence(false), Changes: c.results}
	}
	if unmet := c.readBaseline(ctx); len(unmet) > 0 {
		return c.holdWrites(ctx, unmet)
	}
	if held := c.admit(ctx); held != nil {
		return c.holdForRules(ctx, held)
	}
	c.changeAddons(ctx)
	c.changePools(ctx)
	result := c.conclude(ctx)
	result.Checked.Baseline = c.in.Checking.Before
	return c.verify(ctx, result)
}

// windUp follows a Reset. It keeps the lock until the changes of the run before
// have stopped, and then has the rollout try the cluster again.
func (c *cluster) windUp(ctx workflow.Context) model.ClusterResult {
	ctx = flow.Uncancellable(ctx)
	displaced, err := flow.FindDisplaced(ctx, c.in.ResetRun)
	if err == nil {
		for _, id := range displaced.Children {
			_ = workflow.RequestCancelExternalWorkflow(ctx, id, "").Get(ctx, nil) // it may have closed
		}
		err = flow.AwaitClosed(ctx, "wait for the changes that were under way", displaced.Children...)
	}
	if err != nil {
		return model.ClusterResult{State: model.Failed, Code: model.CodeReset, Reason: store.Message(err)}
	}
	for i, change := range c.in.Addons {
		c.results[i].Record.Wrote = slices.Contains(displaced.Children, model.AddonID(c.in.Site.Cluster, change.Wish.Name))
	}
	return model.ClusterResult{State: model.SetAside, Code: model.CodeReset, Reason: (&outcome{code: model.CodeReset}).sentence(false), Changes: c.results}
}

// checkState reads the cluster's own state again if its wave has come long after the survey.
func (c *cluster) checkState(ctx workflow.Context) error {
	now := workflow.Now(ctx)
	if now.Sub(c.in.PlannedAt) <= stateShelfLife {
		return nil
	}
	site := c.in.Site
	call := flow.Call{Step: "check the cluster's state", Queue: flow.QueueOf(ctx, site.Cluster), Priority: flow.WritePriority, Within: stateShelfLife}
	ref := model.ClusterRef{Cluster: site.Cluster, ReadBy: now.Add(firstReadPatience), PoolsOnly: len(c.in.Addons) == 0, Pools: c.in.Pools}
	return workflow.ExecuteActivity(call.On(ctx), flow.Do.CheckCluster, ref).Get(ctx, nil)
}

// mayStart reports whether changes that have yet to start still may.
func (c *cluster) mayStart(ctx workflow.Context) bool {
	return ctx.Err() == nil && !c.has(model.Failed) && !c.has(model.SetAside) && !c.has(model.Stopped)
}

func (c *cluster) has(state model.State) bool {
	return slices.ContainsFunc(c.results, func(r model.ChangeResult) bool { return r.State == state })
}

func (c *cluster) end(i int, state model.State, why *outcome) {
	c.results[i].State, c.results[i].Code, c.results[i].Reason = state, why.code, why.sentence(false)
}

func (c *cluster) changeAddons(ctx workflow.Context) {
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
			c.end(i, model.Blocked, &outcome{code: model.CodeRefused, detail: comesAfter(c.awaited(i))})
		}
	}
}

// awaited names a change that has to succeed before the add-on's can start, if there is one.
func (c *cluster) awaited(i int) string {
	for _, result := range c.results {
		if slices.Contains(c.in.Addons[i].After, result.Subject) && result.State != model.Changed && result.State != model.Unchanged {
			return result.Subject
		}
	}
	return ""
}

// findSaved returns what an earlier run saved of an add-on. The child hides that run,
// so it has to hold the same from its very start. If that is not found out, the add-on does not start.
func (c *cluster) findSaved(ctx workflow.Context, i int) (saved *model.Saved, found bool) {
	change := c.in.Addons[i]
	if !change.Rules.Reinstalls {
		return nil, true
	}
	if saved, found = c.saved[change.Wish.Name]; found {
		delete(c.saved, change.Wish.Name)
		return saved, true
	}
	step := flow.LookingUp(ctx, "look for settings that an earlier run saved for "+change.Wish.Name)
	err := workflow.ExecuteLocalActivity(step, flow.Do.FindSaved, model.AddonID(c.in.Site.Cluster, change.Wish.Name)).Get(ctx, &saved)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		c.results[i].State = model.Pending
	default:
		c.end(i, model.SetAside, &outcome{code: model.CodeUnreadable, detail: store.Message(err)})
	}
	return saved, err == nil
}

func (c *cluster) runAddon(ctx workflow.Context, i int, saved *model.Saved) {
	change, site := c.in.Addons[i], c.in.Site
	name := change.Wish.Name
	in := model.AddonInput{Site: site, Change: change, PlannedAt: c.in.PlannedAt, Expected: c.in.Expected[name]}
	in.Repair, in.OnlyBringBack = c.in.Ticket == "", c.onlyBringBack
	options := flow.ChildAt(ctx, site, model.AddonID(site.Cluster, name), name+": "+change.Summary(), store.AddonAttribute.ValueSet(name))
	if saved != nil {
		in.Saved = inherit(*saved)
		options.Memo = map[string]any{memoOf(in.Saved): in.Saved}
	}
	c.runChild(ctx, i, options, model.AddonWorkflow, in)
}

func (c *cluster) changeAddon(ctx workflow.Context, i int) {
	if saved, found := c.findSaved(ctx, i); found {
		c.runAddon(ctx, i, saved)
	}
	change := c.in.Addons[i]
	name := change.Wish.Name
	// The cloud may know of a dependency that the plan did not.
	if needs := c.results[i].Needs; len(needs) > 0 && !slices.Contains(c.reordered, name) && c.changesAll(needs) {
		c.reordered = append(c.reordered, name)
		c.in.Addons[i].After = slices.Concat(change.After, needs)
		c.results[i].State, c.results[i].Code, c.results[i].Reason = model.Pending, "", ""
	}
}

func (c *cluster) changesAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(c.in.Addons, func(change model.AddonChange) bool { return change.Wish.Name == name })
	})
}

func (c *cluster) changePools(ctx workflow.Context) {
	site := c.in.Site
	for i, change := range c.in.Pools {
		if !c.mayStart(ctx) {
			return
		}
		options := flow.ChildAt(ctx, site, model.PoolID(site.Cluster, change.Wish.Name), change.Subject()+": "+change.Summary())
		c.runChild(ctx, len(c.in.Addons)+i, options, model.PoolWorkflow, model.PoolInput{Site: site, Change: change, Bound: c.in.Bound})
	}
}

func (c *cluster) runChild(ctx workflow.Context, i int, options workflow.ChildWorkflowOptions, workflowType string, input any) {
	var result model.ChangeResult
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), workflowType, input)
	err := child.Get(ctx, &result)
	defer c.noteRun(ctx, i, child)
	recovered, reported := store.ResultOf[model.ChangeResult](err)
	switch {
	case err == nil:
		c.results[i] = result
	case reported:
		c.results[i] = recovered
	case flow.IsLocked(err):
		c.end(i, model.SetAside, &outcome{code: model.CodeLocked, detail: options.WorkflowID})
	case ctx.Err() != nil && temporal.IsCanceledError(err):
		c.results[i].State = model.Pending
	default:
		c.end(i, model.Failed, &outcome{code: model.CodeTerminated, detail: store.Message(err)})
	}
}

// gravity orders the states that a cluster takes from its changes, gravest first.
var gravity = []model.State{model.Failed, model.Stopped, model.SetAside, model.Blocked, model.Changed}

func (c *cluster) conclude(ctx workflow.Context) model.ClusterResult {
	result := model.ClusterResult{State: model.Unchanged, Changes: c.results}
	if ctx.Err() != nil && c.has(model.Pending) && !c.has(model.Failed) && !c.has(model.Stopped) {
		result.State, result.Reason = model.Stopped, abortedEarly
	} else if gravest := slices.IndexFunc(gravity, c.has); gravest >= 0 {
		result.State, result.Reason = gravity[gravest], reasonsOf(c.results, gravity[gravest])
	}
	return result
}
