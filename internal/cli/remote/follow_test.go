package remote

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/temporal/connect"
)

func TestARolloutSaysWhyItsListingIsTriedAgain(t *testing.T) {
	failures := temporal.GetDefaultFailureConverter()
	remote := &Temporal{conn: &connect.Conn{DataConverter: converter.GetDefaultDataConverter(), FailureConverter: failures}}
	for name, c := range map[string]struct {
		activity string
		err      error
		notice   string
	}{
		"its first try":      {activity: "ListClusters"},
		"a try failed":       {"ListClusters", errors.New("the store is behind"), "It cannot list its clusters yet, and keeps trying: the store is behind"},
		"its worker changed": {activity: "ListClusters", err: temporal.NewTimeoutError(enumspb.TIMEOUT_TYPE_HEARTBEAT, nil)},
		"another activity":   {activity: "PlanClusters", err: errors.New("503")},
	} {
		r, err := remote.read(t.Context(), &description{PendingActivities: []*workflowpb.PendingActivityInfo{{
			ActivityType: &commonpb.ActivityType{Name: c.activity}, LastFailure: failures.ErrorToFailure(c.err),
		}}})
		require.NoError(t, err, name)
		assert.Equal(t, c.notice, r.Notice, name)
	}
}
