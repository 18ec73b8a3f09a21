package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	failurepb "go.temporal.io/api/failure/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestTheRecordAndTheTraceAgreeOnWhatMayHaveLanded(t *testing.T) {
	const earlierRead, write = 5, 11
	payloads := converter.GetDefaultDataConverter()
	input, err := payloads.ToPayloads(model.AddonWrite{
		AddonRef: model.AddonRef{Wish: fleet.Addon{Name: "mesh", Version: "2.0"}},
		Expected: model.Addon{Name: "mesh", Version: "1.0", Health: model.Healthy},
	})
	require.NoError(t, err)
	scheduled := &historypb.HistoryEvent{
		EventId: write, EventType: enumspb.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED,
		Attributes: &historypb.HistoryEvent_ActivityTaskScheduledEventAttributes{
			ActivityTaskScheduledEventAttributes: &historypb.ActivityTaskScheduledEventAttributes{ActivityType: &commonpb.ActivityType{Name: "UpdateAddon"}, Input: input},
		},
	}
	failed := func(id int64, kind string) *historypb.HistoryEvent {
		failure := &failurepb.Failure{FailureInfo: &failurepb.Failure_ApplicationFailureInfo{ApplicationFailureInfo: &failurepb.ApplicationFailureInfo{Type: kind}}}
		return &historypb.HistoryEvent{EventType: enumspb.EVENT_TYPE_ACTIVITY_TASK_FAILED, Attributes: &historypb.HistoryEvent_ActivityTaskFailedEventAttributes{
			ActivityTaskFailedEventAttributes: &historypb.ActivityTaskFailedEventAttributes{ScheduledEventId: id, Failure: failure},
		}}
	}
	timedOut := func(started int64) *historypb.HistoryEvent {
		return &historypb.HistoryEvent{EventType: enumspb.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT, Attributes: &historypb.HistoryEvent_ActivityTaskTimedOutEventAttributes{
			ActivityTaskTimedOutEventAttributes: &historypb.ActivityTaskTimedOutEventAttributes{ScheduledEventId: write, StartedEventId: started},
		}}
	}
	cancelled := &historypb.HistoryEvent{EventType: enumspb.EVENT_TYPE_ACTIVITY_TASK_CANCELED, Attributes: &historypb.HistoryEvent_ActivityTaskCanceledEventAttributes{
		ActivityTaskCanceledEventAttributes: &historypb.ActivityTaskCanceledEventAttributes{ScheduledEventId: write},
	}}

	for name, c := range map[string]struct {
		last   *historypb.HistoryEvent
		landed bool
	}{
		"refused":                     {failed(write, model.Refused), false},
		"a lost reply":                {failed(write, model.LostReply), true},
		"timed out on its queue":      {timedOut(0), false},
		"timed out on a worker":       {timedOut(write + 1), true},
		"cancelled":                   {cancelled, false},
		"only an earlier read ends":   {failed(earlierRead, model.Waiting), true},
		"no event tells how it ended": {&historypb.HistoryEvent{}, true},
	} {
		t.Run(name, func(t *testing.T) {
			record, trace := newRecordBuilder(payloads), tracer{payloads: payloads}
			for _, event := range []*historypb.HistoryEvent{scheduled, c.last} {
				require.NoError(t, record.take(event))
				require.NoError(t, trace.take(event))
			}
			trace.assumeSent()
			assert.Equal(t, c.landed, record.change().Result.Record.Wrote, "the record")
			assert.Equal(t, c.landed, trace.To == "2.0", "the trace")
		})
	}
}
