package rig

import (
	"context"
	"errors"
	"log/slog"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
)

// Dial connects to the rig's server.
func (r *Rig) Dial(ctx context.Context) (client.Client, error) {
	return client.DialContext(ctx, client.Options{HostPort: r.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
}

// AllRuns waits until the listing, which lags, shows no open run but that of the shared rules, and then returns it.
func AllRuns(ctx context.Context, c client.Client) (runs []*workflowpb.WorkflowExecutionInfo, err error) {
	if waited := Until(ctx, func() bool {
		runs, err = store.List(ctx, c, "ExecutionStatus = 'Running' AND WorkflowType != '"+model.GuardrailsWorkflow+"'")
		return err != nil || len(runs) == 0
	}); waited != nil || err != nil {
		return nil, errors.Join(waited, err)
	}
	return store.List(ctx, c, "")
}
