package activities

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/stall"
)

const saved = "apiVersion: v1\nkind: ConfigMap\ndata:\n  size: \"7\"\n  zone: a\n"

// server is a Temporal that knows of one Cluster workflow, and of which workflows are open.
type server struct {
	client.Client
	lock      *workflowservice.DescribeWorkflowExecutionResponse
	open      string
	heartbeat error
}

func (s *server) DescribeWorkflowExecution(_ context.Context, id, _ string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	if s.lock == nil || id == model.GuardrailsID {
		return nil, serviceerror.NewNotFound("no such workflow")
	}
	return s.lock, nil
}

func (s *server) DescribeWorkflow(_ context.Context, id, _ string) (*client.WorkflowExecutionDescription, error) {
	if id != s.open {
		return nil, serviceerror.NewNotFound("no such workflow")
	}
	return &client.WorkflowExecutionDescription{WorkflowExecutionMetadata: client.WorkflowExecutionMetadata{Status: enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING}}, nil
}

func (s *server) RecordActivityHeartbeat(context.Context, []byte, ...any) error { return s.heartbeat }

// bench runs single attempts against one simulated cluster.
type bench struct {
	*Activities
	t       *testing.T
	sim     *simulator.Simulator
	server  *server
	cluster model.Cluster
	// onReply, if set, hears of each reply from the cloud.
	onReply func()
	// stalled is how long ago Temporal seems to have handed out each attempt.
	stalled time.Duration
}

func newBench(t *testing.T) *bench {
	sim, url := simulator.Start(t, simulator.World{IBM: simulator.IBM{
		Catalog: []simulator.Release{{Name: "mesh", Version: "1.0"}, {Name: "mesh", Version: "1.1", From: []string{"1.0"}}},
		Clusters: []simulator.Cluster{{
			Name: "shop", Addons: []simulator.Addon{{Name: "mesh", Version: "1.0", Options: "data:\n  size: \"3\"\n"}},
			Pools: []simulator.Pool{{Name: "edge", Labels: map[string]string{"old": "1"}}},
		}},
	}})
	env := sim.Env(url)
	b := &bench{t: t, sim: sim, server: &server{}, cluster: model.Cluster{Provider: "ibm", Account: fleet.DefaultAccount, ID: sim.Cluster("shop").ID}}
	set, err := accounts.Load(func(key string) string { return env[key] }, func(string, int) {
		if b.onReply != nil {
			b.onReply()
		}
	})
	require.NoError(t, err)
	b.Activities = &Activities{Accounts: set, Temporal: b.server, Now: time.Now}
	return b
}

// try returns an attempt's result, and the type of its error.
func try[In, Out any](b *bench, activity func(context.Context, In) (Out, error), in In) (out Out, errorType string) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestActivityEnvironment()
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{stall.By(&b.stalled)}})
	env.RegisterActivity(b.Activities)
	result, err := env.ExecuteActivity(activity, in)
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return out, failure.Type()
	}
	require.NoError(b.t, err)
	require.NoError(b.t, result.Get(&out))
	return out, ""
}

func (b *bench) mesh(version string) model.AddonRef {
	return model.AddonRef{Cluster: b.cluster, Wish: fleet.Addon{Name: "mesh", Version: version}, ReadBy: time.Now().Add(time.Hour)}
}

// pauseAfterTheRead has the API's budget pause once the read that guards a write has gone out.
func (b *bench) pauseAfterTheRead() {
	b.onReply = func() {
		if b.sim.Counts().ByOperation[simulator.OpAddons] == 1 && len(b.sim.Writes("")) == 0 {
			b.Accounts.Endpoints()[0].Budget.Throttle(wantedFor + 100*time.Millisecond)
		}
	}
}

func TestAWriteGoesOutOnlyWhenItStillMay(t *testing.T) {
	slowRead := simulator.Fault{Kind: simulator.Delay, Operation: simulator.OpAddons, Delay: wantedFor + 100*time.Millisecond}
	for name, tc := range map[string]struct {
		prepare   func(*bench, *model.AddonWrite)
		errorType string
		arrived   int
	}{
		"as expected":          {func(*bench, *model.AddonWrite) {}, "", 1},
		"the add-on has moved": {func(_ *bench, in *model.AddonWrite) { in.Expected.Version = "0.9" }, "", 0},
		"its time is up":       {func(_ *bench, in *model.AddonWrite) { in.GiveUpAt = time.Now().Add(-time.Second) }, model.Unreadable, 0},
		"its read failed": {func(b *bench, _ *model.AddonWrite) {
			b.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpAddons})
		}, model.Waiting, 0},
		"its reply was lost": {func(b *bench, _ *model.AddonWrite) { b.sim.MustInject(simulator.Fault{Kind: simulator.LostReply}) }, model.LostReply, 1},
		"it was throttled": {func(b *bench, _ *model.AddonWrite) {
			b.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpUpdate, Status: http.StatusTooManyRequests})
		}, model.Waiting, 1},
		"its read was slow": {func(b *bench, _ *model.AddonWrite) { b.sim.MustInject(slowRead) }, "", 1},
		"it was aborted during a slow read": {func(b *bench, _ *model.AddonWrite) {
			b.sim.MustInject(slowRead)
			b.server.heartbeat = temporal.NewCanceledError()
		}, model.Waiting, 0},
		"its worker stalled": {func(b *bench, _ *model.AddonWrite) { b.stalled = time.Hour }, "", 1},
		"it was aborted while its worker stalled": {func(b *bench, _ *model.AddonWrite) {
			b.stalled, b.server.heartbeat = time.Hour, temporal.NewCanceledError()
		}, model.Waiting, 0},
		"it was aborted during a slow read, on a clock that is behind": {func(b *bench, _ *model.AddonWrite) {
			b.sim.MustInject(slowRead)
			b.stalled, b.server.heartbeat = -time.Hour, temporal.NewCanceledError()
		}, model.Waiting, 0},
		"it waited for its turn": {func(b *bench, _ *model.AddonWrite) { b.pauseAfterTheRead() }, "", 1},
		"it was aborted while it waited for its turn": {func(b *bench, _ *model.AddonWrite) {
			b.pauseAfterTheRead()
			b.server.heartbeat = temporal.NewCanceledError()
		}, model.Waiting, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			in := model.AddonWrite{AddonRef: b.mesh("1.1"), Expected: model.Addon{Version: "1.0", Health: model.Healthy}}
			tc.prepare(b, &in)
			written, errorType := try(b, b.UpdateAddon, in)
			assert.Equal(t, tc.errorType, errorType)
			assert.Len(t, b.sim.Writes(""), tc.arrived)
			assert.Equal(t, errorType == "" && tc.arrived == 1, written.Sent)
			assert.Empty(t, written.Observed.Options, "options stay out of histories that do not need them")
		})
	}
}

func TestAWorkerWhoseClockIsFarAheadEnablesButDoesNotDisable(t *testing.T) {
	b := newBench(t)
	disable := model.AddonWrite{AddonRef: b.mesh("1.0"), Expected: model.Addon{Version: "1.0", Health: model.Healthy}}
	b.stalled = 5 * time.Minute
	_, errorType := try(b, b.DisableAddon, disable)
	assert.Equal(t, string(provider.Unsupported), errorType)
	assert.Empty(t, b.sim.Writes(""))

	b.stalled = 30 * time.Second
	written, _ := try(b, b.DisableAddon, disable)
	require.True(t, written.Sent)

	b.stalled = 5 * time.Minute
	_, errorType = try(b, b.DisableAddon, disable)
	assert.Empty(t, errorType, "a disable that has landed needs no refusal")
	written, errorType = try(b, b.EnableAddon, model.AddonWrite{AddonRef: b.mesh("1.1"), Expected: model.Addon{Health: model.Absent}})
	assert.Empty(t, errorType)
	assert.True(t, written.Sent)
	assert.Len(t, b.sim.Writes(""), 2)
}

func TestAPoolWriteKeepsWithinWhatWasConfirmed(t *testing.T) {
	add, remove := model.Edit{Kind: "label", To: "new=2"}, model.Edit{Kind: "label", From: "old=1"}
	for name, tc := range map[string]struct {
		confirmed []model.Edit
		errorType string
	}{"unbound": {nil, ""}, "all": {[]model.Edit{add, remove}, ""}, "some": {[]model.Edit{add}, model.Refused}, "none": {[]model.Edit{}, model.Refused}} {
		b := newBench(t)
		_, errorType := try(b, b.SetPool, model.PoolRef{Cluster: b.cluster, Wish: fleet.Pool{Name: "edge", Labels: map[string]string{"new": "2"}}, Confirmed: tc.confirmed})
		assert.Equal(t, tc.errorType, errorType, name)
		assert.Equal(t, errorType == "", len(b.sim.Writes("")) > 0, name)
	}
}

func TestLostOptionsLeaveOutWhatTheWishSets(t *testing.T) {
	b := newBench(t)
	in := model.AddonPoll{AddonRef: b.mesh("1.0"), SavedOptions: saved}
	read, _ := try(b, b.AwaitIdle, in)
	assert.Equal(t, []string{"size", "zone"}, read.LostOptions)

	in.Wish.Settings = model.Settings{"size": []byte("3")}
	read, _ = try(b, b.AwaitIdle, in)
	assert.Equal(t, []string{"zone"}, read.LostOptions)
}

func TestASurveyBelievesNothingThatAnotherRunIsChanging(t *testing.T) {
	for name, tc := range map[string]struct {
		wish, changing string
		status         enumspb.WorkflowExecutionStatus
		closedAgo      time.Duration
		stale          string
	}{
		"it looks as asked":                     {"mesh", "mesh", enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, 0, "locked by rollout/other"},
		"a star misses what is disabled":        {"*", "driver", enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, 0, "locked by rollout/other"},
		"another add-on is changing":            {"mesh", "driver", enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, 0, ""},
		"a change outlives its terminated lock": {"mesh", "mesh", enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED, time.Hour, "locked by addon/"},
		"all was terminated just now":           {"mesh", "", enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED, 0, "has just been terminated"},
		"all was terminated long ago":           {"mesh", "", enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED, time.Hour, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			if tc.changing != "" {
				b.server.open = model.AddonID(b.cluster, tc.changing)
			}
			b.server.lock = &workflowservice.DescribeWorkflowExecutionResponse{
				PendingChildren: []*workflowpb.PendingChildExecutionInfo{{WorkflowId: model.AddonID(b.cluster, tc.changing)}},
				WorkflowExecutionInfo: &workflowpb.WorkflowExecutionInfo{
					Status: tc.status, CloseTime: timestamppb.New(time.Now().Add(-tc.closedAgo)), ParentExecution: &commonpb.WorkflowExecution{WorkflowId: "rollout/other"},
				},
			}
			surveyed, _ := try(b, b.PlanClusters, model.Survey{
				Wishes:   map[int]model.Wishes{0: {Addons: []fleet.Addon{{Name: tc.wish, Version: fleet.Present}}}},
				Clusters: []model.SurveyCluster{{Cluster: b.cluster}},
			})
			finding := surveyed.Findings[0]
			assert.Contains(t, finding.Stale, tc.stale)
			assert.Equal(t, tc.stale == "", finding.PlanKey != "", "%+v", finding)
		})
	}
}

func TestAMessageReachesTheWebhookAsText(t *testing.T) {
	bodies := make(chan string, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		w.WriteHeader(http.StatusGone)
	}))
	defer hook.Close()
	err := (&Activities{WebhookURL: hook.URL + "/secret"}).PostMessage(t.Context(), "<!channel>\nhalted")
	assert.EqualError(t, err, "the webhook answered 410")
	assert.JSONEq(t, `{"text": "&lt;!channel&gt; halted", "mrkdwn": false}`, <-bodies)
}
