package change

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/workflows/internal/flow"
)

// readOvertime is the time for a check's last read, and for its wait in the queue.
const readOvertime = 5 * time.Minute

// readBaseline returns the readings that did not pass, of the checks that have to before any write.
func (c *cluster) readBaseline(ctx workflow.Context) (unmet []model.Reading) {
	checking, site := c.in.Checking, c.in.Site
	if !checking.Before || len(checking.Checks) == 0 {
		return nil
	}
	required := flow.Decide(ctx, func() []fleet.Check { return plan.ChecksBefore(checking.Checks) })
	if len(required) == 0 {
		return nil
	}
	var readings []model.Reading
	call := flow.Call{Step: "read the checks before any write", Subject: "checks", Queue: flow.QueueOf(ctx, site.Cluster), Priority: flow.WritePriority, Within: readOvertime}
	if err := workflow.ExecuteActivity(call.On(ctx), flow.Do.ReadBaseline, model.Baseline{Cluster: site.Cluster, Checks: required}).Get(ctx, &readings); err != nil {
		return []model.Reading{unanswered(model.CheckSubject(required[0].Name), err)}
	}
	return unmetOf(readings)
}

func unmetOf(readings []model.Reading) []model.Reading {
	return slices.DeleteFunc(slices.Clone(readings), model.Reading.Passed)
}

// holdWrites follows a baseline that did not pass. Only a disabled add-on is brought back.
func (c *cluster) holdWrites(ctx workflow.Context, unmet []model.Reading) model.ClusterResult {
	c.bringBackDisabled(ctx, c.admit(ctx))
	result := c.conclude(ctx)
	if result.Checked.Readings = unmet; result.State != model.Failed && result.State != model.Stopped {
		result.State, result.Reason = model.SetAside, unmetBefore(unmet)
	}
	return result
}

// verify runs the checks side by side, after the changes. Fail and unknown both fail the cluster. One that is
// set aside after a write is checked too, or the next cluster would get that write on no evidence.
func (c *cluster) verify(ctx workflow.Context, result model.ClusterResult) model.ClusterResult {
	checking := c.in.Checking
	due := checking.Owed || c.has(model.Changed) || c.has(model.Unchanged)
	if !due || result.State == model.Failed || result.State == model.Stopped {
		return result
	}
	readings, running := make([]model.Reading, len(checking.Checks)), workflow.NewWaitGroup(ctx)
	for i, check := range checking.Checks {
		running.Go(ctx, func(ctx workflow.Context) { readings[i] = c.awaitCheck(ctx, check) })
	}
	running.Wait(ctx)
	if len(checking.Pools) > 0 {
		timeout := flow.Decide(ctx, func() time.Duration { return plan.RulesOf(fleet.Check{}).Timeout })
		readings = append(readings, awaitNodes(ctx, model.NodesPoll{Cluster: c.in.Site.Cluster, Written: checking.Pools}, timeout))
	}
	switch unmet := unmetOf(readings); {
	case len(unmet) == 0:
		result.Checked.Passed, result.Checked.Readings = true, readings
	case ctx.Err() != nil:
		result.State, result.Reason = model.Stopped, abortedInChecks
	default:
		result.State, result.Reason, result.Checked.Readings = model.Failed, describeReadings(unmet), readings
	}
	return result
}

func (c *cluster) awaitCheck(ctx workflow.Context, check fleet.Check) model.Reading {
	cluster, subject := c.in.Site.Cluster, model.CheckSubject(check.Name)
	longest := flow.Decide(ctx, func() time.Duration { return plan.RulesOf(check).Longest() })
	call := flow.Call{Step: subject, Subject: subject, Queue: flow.QueueOf(ctx, cluster), Priority: flow.ReadPriority, Within: longest + readOvertime}
	return awaitReading(ctx, call, flow.Do.AwaitCheck, model.CheckPoll{Cluster: cluster, Check: check, Since: workflow.Now(ctx), FailIfUnmet: flow.Format(ctx) >= 3})
}

func awaitNodes(ctx workflow.Context, in model.NodesPoll, timeout time.Duration) model.Reading {
	call := flow.Call{Step: "see that each node shows it", Subject: "nodes", Queue: flow.QueueOf(ctx, in.Cluster), Priority: flow.ReadPriority, Within: timeout + readOvertime}
	in.Poll = pollFor(ctx, timeout)
	return awaitReading(ctx, call, flow.Do.AwaitNodes, in)
}

// awaitReading asks once more if the time ran out, as it may have with no worker running.
func awaitReading[In any](ctx workflow.Context, call flow.Call, activity func(context.Context, In) (model.Reading, error), in In) model.Reading {
	reading, err := flow.LastRead(call.On(ctx), activity, in)
	if flow.RanOut(err) && ctx.Err() == nil {
		reading, err = flow.LastRead(call.On(ctx), activity, in)
	}
	if err != nil {
		return unanswered(call.Subject, err)
	}
	return reading
}

func unanswered(subject string, err error) model.Reading {
	return model.Reading{Subject: subject, Verdict: model.CheckUnknown, Code: model.CodeUnreachable, Reason: noReadInTime(err)}
}
