package service

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
)

func TestCountLive(t *testing.T) {
	serverTime := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		ages map[string]time.Duration
		want int
	}{
		"before the first poll": {nil, 1},
		"alone":                 {map[string]time.Duration{"self": 0}, 1},
		"joining":               {map[string]time.Duration{"a": 0, "b": time.Second}, 3},
		"late in a long poll":   {map[string]time.Duration{"self": 0, "a": presencePoll + time.Second}, 2},
		"one killed":            {map[string]time.Duration{"self": 0, "a": time.Second, "b": 30 * time.Second}, 2},
	} {
		var pollers []*taskqueuepb.PollerInfo
		for identity, age := range c.ages {
			pollers = append(pollers, &taskqueuepb.PollerInfo{Identity: identity, LastAccessTime: timestamppb.New(serverTime.Add(-age))})
		}
		assert.Equal(t, c.want, countLive(pollers, "self"), name)
	}
}

func TestNoSlotWithoutRoomInTheBudget(t *testing.T) {
	room := errors.New("stopped while waiting for room")
	options, err := cloudOptions(1, func(context.Context) error { return room }, nil)
	require.NoError(t, err)
	slots := options.Tuner.GetActivityTaskSlotSupplier()

	_, err = slots.ReserveSlot(t.Context(), nil)
	require.ErrorIs(t, err, room)
	assert.Nil(t, slots.TryReserveSlot(nil))

	room = nil
	permit, err := slots.ReserveSlot(t.Context(), nil)
	require.NoError(t, err)
	assert.NotNil(t, permit)
}

func TestBadWebhookURLIsRefusedUnprinted(t *testing.T) {
	for _, url := range []string{"hooks.example/s3cret", "ftp://127.0.0.1/s3cret", "https:///s3cret", "http://127.0.0.1:x/s3cret"} {
		t.Setenv("REFIT_WEBHOOK_URL", url)
		_, err := New(t.Context(), Options{Logger: zap.NewNop()})
		require.ErrorContains(t, err, "REFIT_WEBHOOK_URL")
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestCodecAddresses(t *testing.T) {
	assert.Equal(t, "127.0.0.1:8081", onLoopback(":8081"))
	assert.Equal(t, "0.0.0.0:8081", onLoopback("0.0.0.0:8081"))
	origins, err := parseOrigins([]string{"http://LocalHost:8233/namespaces/default"})
	require.NoError(t, err)
	assert.Equal(t, []string{"http://localhost:8233"}, origins)
	_, err = parseOrigins([]string{"*"})
	assert.ErrorContains(t, err, "--codec-origin")
}

func TestReadyOnlyWhilePollingAReachableServer(t *testing.T) {
	s := &Service{metrics: newMetrics()}
	server := httptest.NewServer(s.statusHandler())
	defer server.Close()
	address := server.Listener.Addr().String()

	require.ErrorContains(t, Probe(t.Context(), address), "not taking work")
	s.polling.Store(true)
	require.ErrorContains(t, Probe(t.Context(), address), "Temporal does not answer")
	assert.HTTPSuccess(t, s.statusHandler().ServeHTTP, http.MethodGet, "/healthz", nil)
	s.reachable.Store(true)
	require.NoError(t, Probe(t.Context(), address))

	metrics := func() string { return assert.HTTPBody(s.statusHandler().ServeHTTP, http.MethodGet, "/metrics", nil) }
	assert.NotContains(t, metrics(), "refit_data_folder_writable")
	s.NoteSpace(errors.New("no space left on device"))
	require.ErrorContains(t, Probe(t.Context(), address), "free space")
	assert.Contains(t, metrics(), "\nrefit_data_folder_writable 0\n")
	s.NoteSpace(nil)
	assert.NoError(t, Probe(t.Context(), address))
}

func TestMetricsHaveTheNamesThatAlertsUse(t *testing.T) {
	s := &Service{metrics: newMetrics()}
	handler, err := s.metrics.sdkHandler(zap.NewNop())
	require.NoError(t, err)
	handler.WithTags(map[string]string{"outcome": "halted"}).Counter("refit_rollouts").Inc(1)
	handler.Counter("temporal_workflow_task_execution_failed").Inc(1)
	s.metrics.observeRequest("ibm", http.StatusOK)
	s.metrics.observeRequest("ibm", http.StatusTooManyRequests)
	s.metrics.setDisabled([]model.Disabled{{State: model.Abandoned}})
	s.metrics.setDisabled([]model.Disabled{{State: model.Stuck}, {State: model.Stuck}})

	page := assert.HTTPBody(s.statusHandler().ServeHTTP, http.MethodGet, "/metrics", nil)
	for _, line := range []string{
		`refit_rollouts_total{outcome="halted"} 1`,
		`temporal_workflow_task_execution_failed_total 1`,
		`refit_cloud_requests_total{provider="ibm",status="200"} 1`,
		`refit_cloud_throttled_total{provider="ibm"} 1`,
		`refit_addons_disabled{state="stuck"} 2`,
		`refit_addons_disabled{state="abandoned"} 0`,
	} {
		assert.Contains(t, page, "\n"+line+"\n")
	}
}

func TestOnlyAConfiguredProvidersEndpointQueueIsTakenOver(t *testing.T) {
	ibm := &accounts.Endpoint{ID: "ibm-aac29062", Provider: "ibm"}
	configured := accounts.Set{{Provider: "ibm", Name: "default", Endpoint: ibm}}
	assert.Same(t, ibm, successor(configured, "refit", "refit@ibm-0badc0de"))
	for _, queue := range []string{"refit@civo-0badc0de", "other@ibm-0badc0de", model.AccountQueue("refit", "ibm", "gone"), model.CurrentQueue("refit")} {
		assert.Nil(t, successor(configured, "refit", queue), queue)
	}
}

func TestLogsHoldNoRawControlCharacter(t *testing.T) {
	for _, format := range []string{"json", "text"} {
		file, err := os.Create(filepath.Join(t.TempDir(), "log"))
		require.NoError(t, err)
		logger, err := newLogger(file, "info", format)
		require.NoError(t, err)
		logger.Info("a\u009bb", zap.String("cluster", "c\u202ed"))
		require.NoError(t, file.Close())
		logged, err := os.ReadFile(file.Name())
		require.NoError(t, err)
		assert.Regexp(t, `a\\u009bb.*c\\u202ed`, string(logged), format)
	}
}
