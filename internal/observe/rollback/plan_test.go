package rollback

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
)

// unlisted has a run of each workflow ID, and lists none.
type unlisted struct{ client.Client }

func (unlisted) DescribeWorkflowExecution(context.Context, string, string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	return &workflowservice.DescribeWorkflowExecutionResponse{}, nil
}

func (unlisted) ListWorkflow(context.Context, *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	return &workflowservice.ListWorkflowExecutionsResponse{}, nil
}

func TestAClusterWhoseRunIsNotListedIsNotTakenForUnchanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := model.Cluster{Provider: "ibm", ID: "c1"}
		_, err := Planner{Record: Record{Client: unlisted{}}}.changesOf(t.Context(), cluster)
		assert.ErrorContains(t, err, model.ClusterID(cluster)+" is not in Temporal's listing yet")
	})
}
