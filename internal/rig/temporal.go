package rig

import (
	"context"
	"errors"
	"log/slog"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Dial connects to the rig's server.
func (r *Rig) Dial(ctx context.Context) (client.Client, error) {
	return client.DialContext(ctx, client.Options{HostPort: r.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
}

// Runs lists the workflow runs that a visibility query finds.
func Runs(ctx context.Context, c client.Client, query string) (runs []*workflowpb.WorkflowExecutionInfo, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query}
	for {
		page, err := c.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		runs = append(runs, page.GetExecutions()...)
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

// AllRuns waits until the listing, which lags, shows no open run, and then returns it.
func AllRuns(ctx context.Context, c client.Client) (runs []*workflowpb.WorkflowExecutionInfo, err error) {
	if waited := Until(ctx, func() bool {
		runs, err = Runs(ctx, c, "ExecutionStatus = 'Running'")
		return err != nil || len(runs) == 0
	}); waited != nil || err != nil {
		return nil, errors.Join(waited, err)
	}
	return Runs(ctx, c, "")
}
