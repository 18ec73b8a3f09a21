package embedded

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/temporal/connect"
)

const (
	testKeys = "k1:AQEBAQEBAQEBAQEBAQEBAQ=="
	queue    = "test"
	patience = time.Minute
	glance   = 50 * time.Millisecond
)

func start(t *testing.T, path string) *Server {
	t.Helper()
	server, err := Start(t.Context(), Options{DataDir: path, Keywords: []string{"Team"}, Codec: &codec.Codec{}, Logger: zap.NewNop()})
	require.NoError(t, err)
	return server
}

func dial(t *testing.T, server *Server, keys string) *connect.Conn {
	t.Helper()
	t.Setenv(codec.KeysVariable, keys)
	conn, err := connect.Dial(t.Context(), connect.Options{HostPort: server.Address})
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func work(t *testing.T, conn *connect.Conn) (stop func()) {
	t.Helper()
	w := worker.New(conn.Client, queue, worker.Options{DeadlockDetectionTimeout: patience})
	w.RegisterWorkflow(echo)
	w.RegisterWorkflow(keepMemos)
	require.NoError(t, w.Start())
	return w.Stop
}

func echo(_ workflow.Context, text string) (string, error) { return text, nil }

func keepMemos(ctx workflow.Context, text string) error {
	if err := workflow.UpsertMemo(ctx, map[string]any{"upserted": text}); err != nil {
		return err
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{Memo: map[string]any{"child": text}})
	if err := workflow.ExecuteChildWorkflow(ctx, echo, text).Get(ctx, &text); err != nil {
		return err
	}
	return temporal.NewApplicationError(text, "Refused", text)
}

func TestRunsAndSchedulesGoOnAfterARestartOnOtherPorts(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	path := t.TempDir()
	server := start(t, path)
	conn := dial(t, server, "")
	_, err := conn.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: "open", TaskQueue: queue,
		TypedSearchAttributes: temporal.NewSearchAttributes(temporal.NewSearchAttributeKeyKeyword("Team").ValueSet("web")),
	}, echo, "hello")
	require.NoError(t, err)
	_, err = conn.Client.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:     "often",
		Spec:   client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Second}}},
		Action: &client.ScheduleWorkflowAction{Workflow: echo, Args: []any{"tick"}, TaskQueue: queue},
	})
	require.NoError(t, err)
	require.NoError(t, server.Stop())
	codecPort := server.ports.codec.number

	server = start(t, path)
	defer func() { assert.NoError(t, server.Stop()) }()
	conn = dial(t, server, "")
	assert.Equal(t, server.UIURL, conn.UIAddress(ctx, ""))
	assert.Equal(t, codecPort, server.ports.codec.number, "pages that are still open use it")
	defer work(t, conn)()
	var result string
	require.NoError(t, conn.Client.GetWorkflow(ctx, "open", "").Get(ctx, &result))
	assert.Equal(t, "hello", result)
	for _, query := range []string{"Team = 'web'", "TemporalScheduledById = 'often'"} {
		assert.Eventually(t, func() bool {
			found, _ := conn.Client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query + " AND ExecutionStatus = 'Completed'"})
			return found.GetCount() > 0
		}, patience, glance, query)
	}
	described, err := conn.Client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: conn.Namespace})
	require.NoError(t, err)
	assert.Equal(t, 400*24*time.Hour, described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
}

func TestWebUIMakesNoOutsideCallsAndOffersNoReset(t *testing.T) {
	server := start(t, t.TempDir())
	defer func() { assert.NoError(t, server.Stop()) }()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.UIURL+"/api/v1/settings", nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	var settings struct {
		DisableNewsFetch, NotifyOnNewVersion bool
		WorkflowResetDisabled                bool
		Codec                                struct{ Endpoint string }
	}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&settings))
	assert.True(t, settings.DisableNewsFetch)
	assert.True(t, settings.WorkflowResetDisabled)
	assert.False(t, settings.NotifyOnNewVersion)
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+$`, settings.Codec.Endpoint)
}

func TestEncryptedRunWaitsForItsKeyAndLeavesNoPlainText(t *testing.T) {
	const settings, visible = "planted-settings", "planted-workflow-id"
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	server := start(t, t.TempDir())
	keyed, keyless := dial(t, server, testKeys), dial(t, server, "")
	memo := map[string]any{"started": settings}
	run, err := keyed.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: visible, TaskQueue: queue, Memo: memo, WorkflowTaskTimeout: 3 * time.Second,
	}, keepMemos, settings)
	require.NoError(t, err)
	_, err = keyed.Client.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: "never", Memo: memo,
		Action: &client.ScheduleWorkflowAction{Workflow: echo, Args: []any{settings}, TaskQueue: queue, Memo: memo},
	})
	require.NoError(t, err)

	stop := work(t, keyless)
	require.Eventually(t, func() bool { return keyless.Codec.Withheld() > 0 }, patience, glance)
	stop()
	stop = work(t, keyed)
	require.ErrorContains(t, run.Get(ctx, nil), settings, "the run reaches its own last line")
	stop()

	require.ErrorContains(t, keyless.Client.GetWorkflow(ctx, visible, "").Get(ctx, nil), `add that key to REFIT_CODEC_KEYS`)
	described, err := keyed.Client.DescribeWorkflow(ctx, visible, "")
	require.NoError(t, err)
	var upserted string
	require.NoError(t, described.GetMemoValue("upserted", &upserted))
	assert.Equal(t, settings, upserted)

	require.NoError(t, server.Stop())
	stored, err := os.ReadFile(filepath.Join(server.DataDir, databaseFile))
	require.NoError(t, err)
	assert.Positive(t, bytes.Count(stored, []byte(visible)))
	assert.Zero(t, bytes.Count(stored, []byte(settings)))
}
