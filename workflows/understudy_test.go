package workflows

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
)

// fleetStage tests a rollout's rules. An understudy plays the Cluster workflow,
// since a real child would not outlive the environment of its parent's run.
type fleetStage struct {
	*stage
	// roles says, by cluster, how its tries go. After those, it changes in a minute.
	roles   map[string][]role
	flights []*flight
}

type role struct {
	takes time.Duration
	state model.State
	// terminated ends it with no word to the rollout.
	terminated bool
	putBack    model.PutBack
}

type flight struct {
	role
	cluster, workflowID string
	from                time.Duration
	result              model.ClusterResult
}

func (f *flight) until() time.Duration { return f.from + f.takes }

// forRule runs a test twice: in one run, and continuing as new at every turn.
func forRule(t *testing.T, clusters []simulator.Cluster, test func(*testing.T, *fleetStage)) {
	for name, restless := range map[string]bool{"one run": false, "continued": true} {
		t.Run(name, func(t *testing.T) {
			world := shopWorld()
			world.IBM.Clusters = slices.Clone(clusters)
			for i, cluster := range clusters {
				if cluster.Addons == nil {
					world.IBM.Clusters[i].Addons = []simulator.Addon{{Name: "istio", Version: "1.10"}}
				}
			}
			s := &fleetStage{stage: newStage(t, world), roles: map[string][]role{}}
			s.restless, s.prepare = restless, s.cast
			test(t, s)
			if restless {
				assert.Greater(t, s.runs, 1, "it never continued as new")
			}
		})
	}
}

func (s *fleetStage) cast() {
	s.env.RegisterWorkflowWithOptions(rolloutWorkflow, workflow.RegisterOptions{Name: model.RolloutWorkflow})
	s.env.RegisterWorkflowWithOptions(s.understudy, workflow.RegisterOptions{Name: model.ClusterWorkflow})
	s.env.OnActivity(s.do.FindClosed, mock.Anything, mock.Anything).Return(s.findClosed)
	s.env.OnRequestCancelExternalWorkflow(mock.Anything, mock.Anything, mock.Anything).Return(nil)
	for _, f := range s.flights {
		if left := f.until() - s.elapsed(); left >= 0 && !f.terminated {
			s.env.RegisterDelayedCallback(func() { s.env.SignalWorkflow(model.FinishedSignal, f.result) }, left+time.Millisecond)
		}
	}
}

func (s *fleetStage) understudy(ctx workflow.Context, in model.ClusterInput) (model.ClusterResult, error) {
	name := in.Site.Cluster.Name
	f := &flight{role: role{takes: time.Minute, state: model.Changed}, cluster: name, workflowID: model.ClusterID(in.Site.Cluster), from: s.elapsed()}
	if roles := s.roles[name]; len(roles) > 0 {
		f.role, s.roles[name] = roles[0], roles[1:]
	}
	f.result = model.ClusterResult{Ticket: in.Ticket, State: f.state, Reason: "as scripted", PutBack: f.putBack}
	for _, change := range in.Addons {
		f.result.Changes = append(f.result.Changes, model.ChangeResult{Subject: change.Wish.Name, State: f.state, Version: change.Wish.Version})
		f.result.Changes[len(f.result.Changes)-1].Record.Wrote = in.OnFailure != nil
		if health, wrote := map[model.State]string{model.Changed: simulator.Normal, model.Failed: simulator.Critical}[f.state]; wrote {
			assert.NoError(s.t, s.sim.SetAddon(name, simulator.Addon{Name: change.Wish.Name, Version: change.Wish.Version, Health: health}))
		}
	}
	s.flights = append(s.flights, f)

	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.Sleep(ctx, f.takes); err != nil {
		return model.ClusterResult{}, err
	}
	if f.state == model.Changed {
		return f.result, nil
	}
	return f.result, store.Failure(string(f.state), f.result.Reason, f.result)
}

func (s *fleetStage) findClosed(_ context.Context, runs []model.Execution) ([]model.ClusterResult, error) {
	results := make([]model.ClusterResult, len(runs))
	for i, execution := range runs {
		for _, f := range s.flights {
			if f.workflowID == execution.WorkflowID && f.terminated && f.until() <= s.elapsed() {
				results[i] = f.result
			}
		}
	}
	return results, nil
}

func (s *fleetStage) upgrade(rollout string) model.Report {
	return s.applyFile("targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: '1.11'}}]\nrollout: " + rollout)
}

// starts lists when each cluster last started, in whole minutes.
func (s *fleetStage) starts() map[string]int {
	starts := map[string]int{}
	for _, f := range s.flights {
		starts[f.cluster] = int(f.from / time.Minute)
	}
	return starts
}

func named(names ...string) (clusters []simulator.Cluster) {
	for _, name := range names {
		clusters = append(clusters, simulator.Cluster{Name: name})
	}
	return clusters
}
