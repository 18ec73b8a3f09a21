package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	querypb "go.temporal.io/api/query/v1"
	sdkpb "go.temporal.io/api/sdk/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

// temporal is for what an operator would do in the Web UI.
func (s *story) temporal() client.Client {
	s.t.Helper()
	c, err := s.Dial(s.soon())
	s.must(err)
	s.t.Cleanup(c.Close)
	return c
}

func (s *story) terminate(workflowIDs ...string) {
	s.t.Helper()
	for _, id := range workflowIDs {
		s.insist("terminate "+id, func(ctx context.Context) error { return s.connection().TerminateWorkflow(ctx, id, "", "by hand") })
	}
}

// insist repeats a call to Temporal while the server is away. A workflow that is not there needs nothing done.
func (s *story) insist(what string, call func(context.Context) error) {
	s.t.Helper()
	s.poll("Temporal lets it "+what, func() bool {
		err := call(s.soon())
		if err != nil && !store.IsNotFound(err) {
			s.t.Logf("%s: %v", what, err)
			return false
		}
		return true
	})
}

// hasClosed is true of a workflow that never ran too, and false while the server does not answer.
func (s *story) hasClosed(workflowID string) bool {
	described, err := s.connection().DescribeWorkflowExecution(s.soon(), workflowID, "")
	return store.IsNotFound(err) || err == nil && described.GetWorkflowExecutionInfo().GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
}

// payloads decodes with the story's keys.
func (s *story) payloads() converter.DataConverter {
	var keys string
	for _, entry := range s.Environ() {
		if value, found := strings.CutPrefix(entry, codec.KeysVariable+"="); found {
			keys = value
		}
	}
	decoder, err := codec.New(keys)
	s.must(err)
	return decoder.DataConverter()
}

// progress reads a rollout's memo, which is far cheaper to poll than `starter status`. It is empty while there is none.
func (s *story) progress(name string) (progress model.Progress) {
	described, _ := s.connection().DescribeWorkflowExecution(s.soon(), model.RolloutID(name), "")
	if memo := described.GetWorkflowExecutionInfo().GetMemo().GetFields()[model.ProgressMemo]; memo != nil {
		s.must(s.payloads().FromPayload(memo, &progress))
	}
	return progress
}

// addonDetails is what the Web UI shows of a cluster's driver, under User Metadata.
func (s *story) addonDetails(cluster string) string {
	answer, err := s.connection().WorkflowService().QueryWorkflow(s.soon(), &workflowservice.QueryWorkflowRequest{
		Namespace: client.DefaultNamespace, Execution: &commonpb.WorkflowExecution{WorkflowId: "addon/ibm/" + s.sim.Cluster(cluster).ID + "/" + driver},
		Query: &querypb.WorkflowQuery{QueryType: "__temporal_workflow_metadata"},
	})
	s.must(err)
	var metadata sdkpb.WorkflowMetadata
	s.must(s.payloads().FromPayloads(answer.GetQueryResult(), &metadata))
	return metadata.GetCurrentDetails()
}

func middleTask(tasks []int64) int64 { return tasks[len(tasks)/2] }
func firstTask(tasks []int64) int64  { return tasks[0] }
func lastTask(tasks []int64) int64   { return tasks[len(tasks)-1] }

func (s *story) completedTasks(ctx context.Context, workflowID string) (eventIDs []int64, err error) {
	for events := s.connection().GetWorkflowHistory(ctx, workflowID, "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return nil, err
		}
		if event.GetEventType() == enumspb.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			eventIDs = append(eventIDs, event.GetEventId())
		}
	}
	return eventIDs, nil
}

// reset takes a workflow back to one of its completed tasks.
func (s *story) reset(workflowID string, choose func(tasks []int64) int64) {
	s.t.Helper()
	requestID := rand.Text()
	s.insist("reset "+workflowID, func(ctx context.Context) error {
		tasks, err := s.completedTasks(ctx, workflowID)
		if err != nil {
			return err
		}
		_, err = s.connection().ResetWorkflowExecution(ctx, &workflowservice.ResetWorkflowExecutionRequest{
			Namespace: client.DefaultNamespace, WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: workflowID},
			WorkflowTaskFinishEventId: choose(tasks), Reason: "by hand", RequestId: requestID,
		})
		return err
	})
}

// terminateAll ends a cluster's rollout from the top down, as far as one add-on.
func (s *story) terminateAll(rollout, cluster, addon string) {
	s.t.Helper()
	key := s.sim.Cluster(cluster).Cloud + "/" + s.sim.Cluster(cluster).ID
	s.terminate("rollout/"+rollout, "cluster/"+key, "addon/"+key+"/"+addon)
}

// rollout is what scripts read of a rollout's JSON.
type rollout struct {
	RunID               string
	Open                bool
	Phase, Code         string
	StartedAt, ClosedAt time.Time
	Counts              model.Counts
	Waiting             model.Wait
	Controls            []model.Control
	Clusters            []outcome
}

type outcome struct {
	Provider, Name, State, Reason string
	Changes                       []struct{ Subject, State string }
	Checks                        []reading
	Steps                         []struct{ Subject, Reason string }
}

type reading struct {
	Subject, Verdict, Code, Value string
	Objects                       []string
}

func (s *story) rolloutIn(result rig.Result) (r rollout) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
		s.t.Fatalf("%v\n%s%s", err, result.Stderr, result.Stdout)
	}
	return r
}

func (s *story) status(name string) rollout {
	s.t.Helper()
	result, err := s.Starter(s.soon(), "status", name, "--output", "json")
	s.must(err)
	return s.rolloutIn(result)
}

// awaitSaying runs a command until its output has the phrase.
func (s *story) awaitSaying(phrase string, args ...string) {
	s.t.Helper()
	s.poll("`starter "+args[0]+"` says "+phrase, func() bool {
		result, err := s.Starter(s.soon(), args...)
		return err == nil && result.Says(phrase)
	})
}

func (r rollout) named(state string) (names []string) {
	for _, cluster := range r.Clusters {
		if cluster.State == state {
			names = append(names, cluster.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (r rollout) cluster(name string) outcome {
	if at := slices.IndexFunc(r.Clusters, func(c outcome) bool { return c.Name == name }); at >= 0 {
		return r.Clusters[at]
	}
	return outcome{}
}

// claims picks the wishes that the rollout reported as met.
func (r rollout) claims(wishes []judge.Claim) (claims []judge.Claim) {
	succeeded := func(state string) bool { return state == "changed" || state == "unchanged" }
	for _, claim := range wishes {
		cluster := r.cluster(claim.Cluster)
		claimed := succeeded(cluster.State)
		for _, change := range cluster.Changes {
			claimed = claimed || succeeded(change.State) && (change.Subject == claim.Addon || change.Subject == "pool "+claim.Pool)
		}
		if claimed {
			claim.Run, claim.Since, claim.At = r.RunID, r.StartedAt, r.ClosedAt
			claims = append(claims, claim)
		}
	}
	return claims
}

// continueAsNew pauses and resumes a rollout until its history has grown long enough.
func (s *story) continueAsNew(name string) {
	c, id := s.temporal(), model.RolloutID(name)
	first := c.GetWorkflow(s.soon(), id, "").GetRunID()
	for c.GetWorkflow(s.t.Context(), id, "").GetRunID() == first {
		for _, action := range []string{model.Pause, model.Resume} {
			_, err := c.UpdateWorkflow(s.t.Context(), client.UpdateWorkflowOptions{
				WorkflowID: id, UpdateName: action, Args: []any{model.Control{By: "operator"}}, WaitForStage: client.WorkflowUpdateStageCompleted,
			})
			// The server throws away the task that holds an update if news arrives while the run continues as new.
			if _, thrownAway := errors.AsType[*serviceerror.WorkflowNotReady](err); !thrownAway {
				s.must(err)
			}
		}
	}
}
