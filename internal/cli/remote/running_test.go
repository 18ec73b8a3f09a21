package remote

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	commonpb "go.temporal.io/api/common/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/refit/refit/internal/model"
)

func TestAnotherRunsClusterIsNotThisOnes(t *testing.T) {
	began := time.Date(2026, time.October, 23, 12, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		parent string
		after  time.Duration
		want   string
	}{
		{"rollout/mine", 0, ""},
		{"rollout/mine", -time.Second, "an earlier run of this rollout"},
		{"rollout/other", time.Second, "rollout other"},
		{"", time.Second, "a repair"},
	} {
		cluster := &workflowpb.WorkflowExecutionInfo{ParentExecution: &commonpb.WorkflowExecution{WorkflowId: tc.parent}, StartTime: timestamppb.New(began.Add(tc.after))}
		assert.Equal(t, tc.want, lockHolder(cluster, Rollout{Progress: model.Progress{Name: "mine", StartedAt: began}}))
	}
}
