package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/temporal/store"
)

// Step is what is being done to one add-on or pool.
type Step struct {
	// WorkflowID is the change's own, and ClusterWorkflowID its parent's.
	WorkflowID, ClusterWorkflowID string
	Cluster, Subject              string
	// Doing is empty between two activities.
	Doing string
	// Why is the reason that the activity is tried again, or that the add-on is stuck.
	Why      string
	Disabled bool
}

var activityWords = map[string]string{
	"CheckAddon":       "checking",
	"CheckInstallable": "checking that it can be installed",
	"UpdateAddon":      "updating",
	"EnableAddon":      "enabling",
	"DisableAddon":     "disabling",
	"AwaitGone":        "waiting until gone",
	"AwaitListed":      "waiting until listed",
	"AwaitIdle":        "waiting for another change to end",
	"AwaitNormal":      "waiting until normal",
	"SetPool":          "setting labels and taints",
	"SetPoolKeeping":   "setting labels and taints",
	"AwaitClosed":      "waiting for another run to end",
	"AwaitNodes":       "waiting for its nodes",
	"AwaitCheck":       "waiting until it passes",
	"ReadBaseline":     "reading them before the change",
	"AwaitPool":        "checking that the pool shows the change",
}

// Steps looks into the clusters that the rollout names as running, and says
// if their work is stalled. What cannot be read just now is left out.
func (t *Temporal) Steps(ctx context.Context, r Rollout) (steps []Step, notice string) {
	if !r.Open {
		return nil, ""
	}
	found, notices := make([][]Step, len(r.Running)), make([]string, len(r.Running))
	observe.Each(len(r.Running), 10, func(i int) {
		cluster := r.Running[i]
		described, err := t.describe(ctx, cluster.WorkflowID, "")
		if err != nil || !isOpen(described.GetWorkflowExecutionInfo().GetStatus()) {
			return
		}
		if holder := lockHolder(described.GetWorkflowExecutionInfo(), r); holder != "" {
			id := cluster.WorkflowID
			found[i] = []Step{{WorkflowID: id, ClusterWorkflowID: id, Cluster: cluster.Name, Subject: "lock", Doing: "waiting for another run", Why: "locked by " + holder}}
			return
		}
		found[i], notices[i] = t.clusterSteps(ctx, described, cluster.Name, r.UpdatedAt)
	})
	return slices.Concat(found...), cmp.Or(notices...)
}

func (t *Temporal) clusterSteps(ctx context.Context, cluster *description, name string, lastProgress time.Time) (steps []Step, notice string) {
	notice = t.stall(cluster, lastProgress)
	clusterID := cluster.GetWorkflowExecutionInfo().GetExecution().GetWorkflowId()
	for _, child := range cluster.GetPendingChildren() {
		described, err := t.describe(ctx, child.GetWorkflowId(), "")
		subject, isChange := subjectOf(clusterID, child.GetWorkflowId())
		if err != nil || !isChange || !isOpen(described.GetWorkflowExecutionInfo().GetStatus()) {
			continue
		}
		step := t.stepOf(described)
		step.ClusterWorkflowID, step.Cluster, step.Subject = clusterID, name, subject
		steps = append(steps, step)
		notice = cmp.Or(notice, t.stall(described, lastProgress))
	}
	// The cluster's own workflow runs its checks, each under its subject as the activity's ID.
	for _, activity := range cluster.GetPendingActivities() {
		if step, known := t.doing(activity); known && activity.GetActivityType().GetName() != "AwaitClosed" {
			step.WorkflowID, step.ClusterWorkflowID = clusterID+"/"+activity.GetActivityId(), clusterID
			step.Cluster, step.Subject = name, activity.GetActivityId()
			steps = append(steps, step)
		}
	}
	slices.SortFunc(steps, func(a, b Step) int { return strings.Compare(a.WorkflowID, b.WorkflowID) })
	return steps, notice
}

// subjectOf undoes model.AddonID and model.PoolID.
func subjectOf(clusterID, childID string) (string, bool) {
	key := "/" + model.ClusterKeyOf(clusterID) + "/"
	if pool, ok := strings.CutPrefix(childID, "pool"+key); ok {
		return model.PoolSubject(pool), true
	}
	return strings.CutPrefix(childID, "addon"+key)
}

func (t *Temporal) activityOf(change *description) (step Step) {
	for _, activity := range change.GetPendingActivities() {
		if doing, known := t.doing(activity); known {
			step = doing
		}
	}
	step.WorkflowID = change.GetWorkflowExecutionInfo().GetExecution().GetWorkflowId()
	return step
}

func (t *Temporal) doing(activity *workflowpb.PendingActivityInfo) (step Step, known bool) {
	step.Doing, known = activityWords[activity.GetActivityType().GetName()]
	if failure := activity.GetLastFailure(); failure != nil {
		step.Why = store.Message(t.conn.FailureConverter.FailureToError(failure))
	}
	return step, known
}

func (t *Temporal) stepOf(change *description) Step {
	step := t.activityOf(change)
	var saved *model.Saved
	if err := t.readMemo(change.GetWorkflowExecutionInfo().GetMemo(), model.SavedMemo, &saved); err == nil && saved != nil {
		step.Disabled = true
		if saved.Stuck != "" {
			step.Doing, step.Why = model.Stuck, saved.Stuck
		}
	}
	return step
}
