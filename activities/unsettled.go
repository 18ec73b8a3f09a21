package activities

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// unsettled says why add-ons that were just read as healthy cannot be believed, if so:
// another run may have written to one so lately that its health is still the old version's.
func (a *Activities) unsettled(ctx context.Context, cluster model.Cluster, addons []string) (string, error) {
	account, err := a.Accounts.Get(cluster.Provider, cluster.Account)
	if err != nil || len(addons) == 0 {
		return "", err
	}
	lock, err := a.Temporal.DescribeWorkflowExecution(ctx, model.ClusterID(cluster), "")
	if store.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("look for another run on it: %w", err)
	}
	holder := lock.GetWorkflowExecutionInfo()
	switch holder.GetStatus() {
	case enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		if a.Now().Sub(holder.GetCloseTime().AsTime()) < account.Settle {
			return "a run on it has just been terminated, so its health may be stale", nil
		}
	case enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING:
		for _, child := range lock.GetPendingChildren() {
			if slices.ContainsFunc(addons, func(name string) bool { return model.AddonID(cluster, name) == child.GetWorkflowId() }) {
				return "locked by " + cmp.Or(holder.GetParentExecution().GetWorkflowId(), "a repair"), nil
			}
		}
	}
	return "", nil
}
