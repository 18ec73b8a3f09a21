package remote

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/connect"
)

// failingOnce is a server that fails the first update, and answers the next.
type failingOnce struct {
	client.Client
	err  error
	sent int
}

func (s *failingOnce) UpdateWorkflow(context.Context, client.UpdateWorkflowOptions) (client.WorkflowUpdateHandle, error) {
	if s.sent++; s.sent == 1 {
		return nil, s.err
	}
	return answered{}, nil
}

type answered struct{ client.WorkflowUpdateHandle }

func (answered) Get(context.Context, any) error { return nil }

func TestAControlIsSentAgainUnlessItWasRefused(t *testing.T) {
	for name, tc := range map[string]struct {
		err     error
		refusal string
	}{
		"its task was thrown away": {err: serviceerror.NewWorkflowNotReady("workflow task failure")},
		"its run continued as new": {err: temporal.NewApplicationError("completed", overtakenUpdate)},
		"the server was away":      {err: serviceerror.NewUnavailable("restarting")},
		"the run refused it":       {err: temporal.NewApplicationError("no wave is waiting", ""), refusal: "no wave is waiting"},
		"the run has ended":        {err: serviceerror.NewNotFound("closed"), refusal: "has ended"},
		"the server refused it":    {err: serviceerror.NewPermissionDenied("read only", ""), refusal: "read only"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := &failingOnce{err: tc.err}
			remote := &Temporal{conn: &connect.Conn{Client: server}}

			_, err := remote.Control(t.Context(), Rollout{}, "abort", model.Control{})

			if tc.refusal == "" {
				require.NoError(t, err)
				require.Equal(t, 2, server.sent)
			} else {
				require.ErrorContains(t, err, tc.refusal)
				require.Equal(t, 1, server.sent)
			}
		})
	}
}
