package workflows

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/activities"
	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/ibm"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
)

// friday is when every test starts: the week before Berlin's clocks go back.
var friday = time.Date(2026, time.October, 23, 12, 0, 0, 0, time.UTC)

const mostAttempts = 20_000

// stage runs a rollout in the time-skipping environment, with the real
// activities against a simulator whose clock keeps step.
type stage struct {
	t        *testing.T
	sim      *simulator.Simulator
	url      string
	env      *testsuite.TestWorkflowEnvironment
	endpoint *accounts.Endpoint
	do       *activities.Activities
	cues     []*cue
	// prepare registers the workflows with each new environment.
	prepare func()
	// interceptors are added to each new environment.
	interceptors []interceptor.WorkerInterceptor
	// restless makes the rollout continue as new whenever it has had a moment's rest.
	restless bool
	// leavesChildren ends the test with the rollout, though a child goes on.
	leavesChildren bool
	runs, attempts int

	mu     sync.Mutex
	synced time.Time
}

type cue struct {
	at   time.Time
	act  func()
	done bool
}

// emptyTemporal has no earlier runs.
type emptyTemporal struct{ client.Client }

func (emptyTemporal) ListWorkflow(context.Context, *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	return &workflowservice.ListWorkflowExecutionsResponse{}, nil
}

func (emptyTemporal) DescribeWorkflow(context.Context, string, string) (*client.WorkflowExecutionDescription, error) {
	return nil, serviceerror.NewNotFound("no such workflow")
}

func (emptyTemporal) DescribeWorkflowExecution(context.Context, string, string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	return nil, serviceerror.NewNotFound("no such workflow")
}

// SignalWorkflow reaches nobody. In the test environment a rollout hears from its child when that closes.
func (emptyTemporal) SignalWorkflow(context.Context, string, string, string, any) error {
	return serviceerror.NewNotFound("no such workflow")
}

func (emptyTemporal) RecordActivityHeartbeat(context.Context, []byte, ...any) error { return nil }

func newStage(t *testing.T, world simulator.World) *stage {
	world.IBM.NoRateLimit, world.IBM.TokenLifetime = true, 1000*time.Hour
	sim, url := simulator.Start(t, world)
	env := sim.Env(url)
	s := &stage{t: t, sim: sim, url: url, synced: friday, endpoint: &accounts.Endpoint{ID: "test"}}
	s.prepare = func() { Register(s.env) }
	s.do = &activities.Activities{
		Temporal: emptyTemporal{},
		Now:      s.now,
		Accounts: accounts.Set{{
			Provider: "ibm", Name: fleet.DefaultAccount, Endpoint: s.endpoint, Settle: 10 * time.Second, Grace: 2 * time.Minute,
			Client: ibm.New(ibm.Config{
				URL: env["IBMCLOUD_CS_API_ENDPOINT"], IAMURL: env["IBMCLOUD_IAM_API_ENDPOINT"], SearchURL: env["IBMCLOUD_GS_API_ENDPOINT"],
				APIKey: env["IBMCLOUD_API_KEY"], HTTP: http.DefaultClient, IAMHTTP: http.DefaultClient, SearchHTTP: http.DefaultClient,
			}),
		}},
	}
	return s
}

func (s *stage) now() time.Time { return s.env.Now() }

func (s *stage) elapsed() time.Duration { return s.now().Sub(friday).Round(time.Second) }

func (s *stage) waitsForChildren() bool { return !s.restless && !s.leavesChildren }

func (s *stage) syncSimulator() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sim.Advance(s.now().Sub(s.synced))
	s.synced = s.now()
}

// at does something so long after the start. The test fails if the rollout ends first.
func (s *stage) at(after time.Duration, act func()) {
	s.cues = append(s.cues, &cue{at: friday.Add(after), act: act})
}

// control sends an update, and hands its answer or its refusal to then.
func (s *stage) control(action, target string, then func(answer string)) {
	s.env.UpdateWorkflow(action, "", &testsuite.TestUpdateCallback{
		OnAccept:   func() {},
		OnReject:   func(err error) { then("refused: " + err.Error()) },
		OnComplete: func(answer any, _ error) { then(answer.(string)) },
	}, model.Control{Target: target, By: "sre"})
}

// sends is a cue for a control whose answer has to contain want.
func (s *stage) sends(action, target, want string) func() {
	return func() {
		s.control(action, target, func(answer string) {
			if !strings.Contains(answer, want) {
				s.t.Errorf("%s %s: got %q, want %q", action, target, answer, want)
			}
		})
	}
}

func readFleet(t *testing.T, body string) fleet.Fleet {
	f, err := fleet.Read("fleet.yaml", strings.NewReader("version: 1\nname: test\n"+strings.ReplaceAll(body, "\t", "  ")))
	require.NoError(t, err)
	return f
}

// open makes the environment for one run.
func (s *stage) open(now time.Time, workflowID string) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	s.env = suite.NewTestWorkflowEnvironment()
	s.env.SetStartTime(now)
	s.env.SetTestTimeout(time.Minute)
	s.env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: workflowID})
	s.env.SetDetachedChildWait(s.waitsForChildren())
	s.env.SetWorkerOptions(worker.Options{Interceptors: append([]interceptor.WorkerInterceptor{&serverRetries{}}, s.interceptors...), DeadlockDetectionTimeout: time.Minute})
	s.env.RegisterActivity(s.do)
	s.env.SetOnActivityStartedListener(func(*activity.Info, context.Context, converter.EncodedValues) {
		if s.attempts++; s.attempts > mostAttempts {
			panic(s.t.Name() + " does not end") // with time skipped, it would spin until memory ran out
		}
		s.syncSimulator()
	})
	s.prepare()
	for _, cue := range s.cues {
		if !cue.done {
			s.env.RegisterDelayedCallback(func() {
				cue.done = true
				s.syncSimulator()
				cue.act()
			}, max(cue.at.Sub(now), time.Millisecond))
		}
	}
	if s.restless {
		s.env.RegisterDelayedCallback(func() { s.env.SetContinueAsNewSuggested(true) }, 1500*time.Millisecond)
	}
	s.runs++
}

// apply runs a rollout to its end, through any continue-as-new.
func (s *stage) apply(in model.RolloutInput) model.Report {
	next, now := rolloutInput{RolloutInput: in}, friday
	if s.env != nil {
		now = s.now()
	}
	for {
		s.open(now, model.RolloutID(in.Fleet.Name))
		s.env.ExecuteWorkflow(model.RolloutWorkflow, next)
		continued, ok := errors.AsType[*workflow.ContinueAsNewError](s.env.GetWorkflowError())
		if !ok {
			return s.report()
		}
		next, now = rolloutInput{}, s.now()
		require.NoError(s.t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
		require.Less(s.t, s.runs, 2000, "the rollout does not end")
	}
}

func (s *stage) report() (report model.Report) {
	for _, cue := range s.cues {
		require.True(s.t, cue.done, "the rollout ended after %s, before its cue at %s", s.elapsed(), cue.at.Sub(friday))
	}
	err := s.env.GetWorkflowError()
	if err == nil {
		require.NoError(s.t, s.env.GetWorkflowResult(&report))
		require.Equal(s.t, model.Succeeded, report.Progress.Phase, "only a success may show as Completed")
		return report
	}
	report, ok := store.ResultOf[model.Report](err)
	require.True(s.t, ok, "the rollout failed with no report: %v", err)
	return report
}

func (s *stage) applyFile(body string) model.Report {
	return s.apply(model.RolloutInput{Fleet: readFleet(s.t, body)})
}

func statesOf(report model.Report) map[string]model.State {
	states := map[string]model.State{}
	for _, cluster := range report.Clusters {
		states[cluster.Name] = cluster.State
	}
	return states
}
