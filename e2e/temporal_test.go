package e2e

import (
	"encoding/json"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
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
	c := s.temporal()
	for _, id := range workflowIDs {
		if err := c.TerminateWorkflow(s.soon(), id, "", "by hand"); !store.IsNotFound(err) {
			s.must(err)
		}
	}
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
	Phase               string
	StartedAt, ClosedAt time.Time
	Counts              model.Counts
	Waiting             model.Wait
	Controls            []model.Control
	Clusters            []outcome
}

type outcome struct {
	Provider, Name, State, Reason string
	Changes                       []struct{ Subject, State string }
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
	s.until("`starter "+args[0]+"` says "+phrase, func() bool {
		result, err := s.Starter(s.soon(), args...)
		if err == nil && result.Says(phrase) {
			return true
		}
		time.Sleep(300 * time.Millisecond)
		return false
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

// continueAsNew pauses and resumes a rollout until its history has grown long enough.
func (s *story) continueAsNew(name string) {
	c, id := s.temporal(), model.RolloutID(name)
	first := c.GetWorkflow(s.soon(), id, "").GetRunID()
	for c.GetWorkflow(s.t.Context(), id, "").GetRunID() == first {
		for _, action := range []string{model.Pause, model.Resume} {
			_, err := c.UpdateWorkflow(s.t.Context(), client.UpdateWorkflowOptions{
				WorkflowID: id, UpdateName: action, Args: []any{model.Control{By: "operator"}}, WaitForStage: client.WorkflowUpdateStageCompleted,
			})
			s.must(err)
		}
	}
}
