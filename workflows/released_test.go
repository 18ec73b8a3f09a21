package workflows

import (
	"archive/zip"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/activities"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/testing/released"
)

func TestReleasedHistories(t *testing.T) {
	const root = "../testdata/released"
	for _, path := range released.Find(t, root, "histories.zip", "*/histories.zip") {
		t.Run(strings.TrimPrefix(filepath.Dir(path), root+"/"), func(t *testing.T) { replayAll(t, path) })
	}
}

func replayAll(t *testing.T, path string) {
	payloads, err := codec.New(released.Keys(t, path))
	require.NoError(t, err)
	witness := &released.Witness{}
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{
		DataConverter: payloads.DataConverter(), FailureConverter: payloads.FailureConverter(), DisableDeadlockDetection: true,
		Interceptors: []interceptor.WorkerInterceptor{witness},
	})
	require.NoError(t, err)
	functions := functionTypes{}
	Register(replayer)
	Register(functions)

	histories, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer histories.Close()
	require.NotEmpty(t, histories.File)
	for _, file := range histories.File {
		t.Run(file.Name, func(t *testing.T) {
			content, err := file.Open()
			require.NoError(t, err)
			defer content.Close()
			history, err := client.HistoryFromJSON(content, client.HistoryJSONOptions{})
			require.NoError(t, err)

			_, name, _ := strings.Cut(strings.TrimSuffix(file.Name, ".json"), "/")
			id, runID, _ := strings.Cut(name, "@")
			assert.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history,
				worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id, RunID: runID}}))
			assert.Empty(t, witness.Departures(history, payloads.DataConverter()))
			stored{t, payloads.DataConverter(), functions}.check(history)
		})
	}
}

// functionTypes is a registry that keeps each workflow's signature.
type functionTypes map[string]reflect.Type

func (f functionTypes) RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions) {
	f[options.Name] = reflect.TypeOf(w)
}

var namedTypes = map[string]reflect.Type{
	model.DigestMemo:      reflect.TypeFor[string](),
	model.ProgressMemo:    reflect.TypeFor[model.Progress](),
	model.SavedMemo:       reflect.TypeFor[*model.Saved](),
	model.SpareMemo:       reflect.TypeFor[*model.Saved](),
	model.BackSignal:      reflect.TypeFor[model.StuckReport](),
	model.UnverifiedMemo:  reflect.TypeFor[model.Unverified](),
	model.RepairSignal:    reflect.TypeFor[model.Repair](),
	model.FinishedSignal:  reflect.TypeFor[model.ClusterResult](),
	model.FailingSignal:   reflect.TypeFor[model.ClusterResult](),
	model.GuardrailSignal: reflect.TypeFor[model.GuardrailEdit](),
	model.ChangeMemo:      reflect.TypeFor[model.Change](),
	model.DriftMemo:       reflect.TypeFor[model.Drift](),
	model.StuckSignal:     reflect.TypeFor[model.StuckReport](),
}

// stored checks that today's types hold all of a history's data. A replay alone would pass over a field that is dropped.
type stored struct {
	t         *testing.T
	converter converter.DataConverter
	workflows functionTypes
}

func (s stored) check(history *historypb.History) {
	started := history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
	signature := s.workflows[started.GetWorkflowType().GetName()]
	s.whole(signature.In(1), started.GetInput().GetPayloads()...)
	s.memo(started.GetMemo())
	results := map[int64]reflect.Type{}
	for _, event := range history.GetEvents() {
		if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			method, found := reflect.TypeFor[*activities.Activities]().MethodByName(scheduled.GetActivityType().GetName())
			require.True(s.t, found, "the activity %s is gone", scheduled.GetActivityType().GetName())
			s.whole(method.Type.In(2), scheduled.GetInput().GetPayloads()...)
			results[event.GetEventId()] = method.Type.Out(0)
		}
		completed, signaled := event.GetActivityTaskCompletedEventAttributes(), event.GetWorkflowExecutionSignaledEventAttributes()
		s.whole(results[completed.GetScheduledEventId()], completed.GetResult().GetPayloads()...)
		if signaled.GetSignalName() != released.PaddingSignal {
			s.whole(namedTypes[signaled.GetSignalName()], signaled.GetInput().GetPayloads()...)
		}
		s.memo(event.GetWorkflowPropertiesModifiedEventAttributes().GetUpsertedMemo())
		s.whole(signature.Out(0), event.GetWorkflowExecutionCompletedEventAttributes().GetResult().GetPayloads()...)
		s.whole(signature.Out(0), event.GetWorkflowExecutionCanceledEventAttributes().GetDetails().GetPayloads()...)
		s.whole(signature.Out(0), event.GetWorkflowExecutionFailedEventAttributes().GetFailure().GetApplicationFailureInfo().GetDetails().GetPayloads()...)
	}
}

func (s stored) memo(memo *commonpb.Memo) {
	for key, payload := range memo.GetFields() {
		s.whole(namedTypes[key], payload)
	}
}

func (s stored) whole(today reflect.Type, payloads ...*commonpb.Payload) {
	for _, payload := range payloads {
		var then json.RawMessage
		require.NoError(s.t, s.converter.FromPayload(payload, &then))
		if len(then) == 0 {
			continue
		}
		value := reflect.New(today).Interface()
		require.NoError(s.t, json.Unmarshal(then, value), today)
		now, err := json.Marshal(value)
		require.NoError(s.t, err)
		assert.Empty(s.t, released.Losses(then, now), today)
	}
}
