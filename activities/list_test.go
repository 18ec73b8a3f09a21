package activities

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// lagging lists the caller's run only at the third asking, and notes whether it had when it was asked for add-ons.
type lagging struct {
	*server
	asked    int
	caughtUp []bool
}

func (l *lagging) ListWorkflow(_ context.Context, request *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	page := &workflowservice.ListWorkflowExecutionsResponse{}
	if strings.Contains(request.GetQuery(), model.AddonWorkflow) {
		l.caughtUp = append(l.caughtUp, l.asked >= 3)
	} else if l.asked++; l.asked >= 3 {
		page.Executions = []*workflowpb.WorkflowExecutionInfo{{}}
	}
	return page, nil
}

func TestDisabledAddonsAreLookedForOnceTheListingHasCaughtUp(t *testing.T) {
	b := newBench(t)
	listing := &lagging{server: &server{lock: &workflowservice.DescribeWorkflowExecutionResponse{}}}
	b.Temporal = listing
	discovered, errorType := try(b, b.DiscoverClusters, model.RolloutInput{Fleet: fleet.Fleet{Version: 1, Name: "mesh", Targets: []fleet.Target{{
		Provider: "ibm", Select: fleet.Selector{Names: []string{"shop"}}, Addons: []fleet.Addon{{Name: "mesh", Version: "1.1"}},
	}}}})
	assert.Empty(t, errorType+discovered.Refusal)
	assert.Equal(t, []bool{true}, listing.caughtUp)
}
