package workflows

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// reinstallInput is what a rollout gives the Addon workflow that reinstalls the driver of shop.
func reinstallInput(t *testing.T) (in model.AddonInput) {
	s := newStage(t, shopWorld())
	s.prepare = func() {
		Register(s.env)
		s.env.SetOnChildWorkflowStartedListener(func(info *workflow.Info, _ workflow.Context, args converter.EncodedValues) {
			if info.WorkflowType.Name == model.AddonWorkflow {
				require.NoError(t, args.Get(&in))
			}
		})
	}
	s.changeToShop(reinstallDriver)
	return in
}

// reinstallInTwoRuns has the Addon workflow continue as new once, soon after the given time.
func (s *stage) reinstallInTwoRuns(historyLongAt time.Duration) (result model.ChangeResult) {
	in := reinstallInput(s.t)
	id := model.AddonID(in.Site.Cluster, driver)
	s.at(historyLongAt, func() { s.env.SetContinueAsNewSuggested(true) })
	prepare := s.prepare
	s.prepare = func() {
		prepare()
		s.env.OnSignalExternalWorkflow(mock.Anything, mock.Anything, mock.Anything, mock.Anything, mock.Anything).Return(nil)
	}
	s.open(friday, id)
	s.env.ExecuteWorkflow(model.AddonWorkflow, in)
	continued, ok := errors.AsType[*workflow.ContinueAsNewError](s.env.GetWorkflowError())
	require.True(s.t, ok, "the first run ended with %v", s.env.GetWorkflowError())
	var next model.AddonInput
	require.NoError(s.t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
	s.open(s.now(), id)
	s.env.ExecuteWorkflow(model.AddonWorkflow, next)
	require.NoError(s.t, s.env.GetWorkflowResult(&result))
	return result
}

func TestAnAbortStillHoldsInAReinstallsNextRun(t *testing.T) {
	s, sent := newStage(t, shopWorld()), 0
	s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpDisable})
	s.at(10*time.Minute, func() {
		s.env.CancelWorkflow()
		sent = s.disables()
	})
	s.at(time.Hour, func() {
		assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
	})
	s.reinstallInTwoRuns(15 * time.Minute)
	assert.Greater(t, sent, 1, "until the abort, a dropped disable is sent again")
	assert.Equal(t, sent, s.disables())
	s.assertDriver("3.0.1")
}

func TestAReinstallsNextRunWaitsForTheInstallThatItsLockAdmitted(t *testing.T) {
	world := shopWorld()
	world.IBM.Catalog[0].Needs, world.IBM.Catalog[1].Needs = []string{"base"}, []string{"base"}
	s := newStage(t, world)
	var awaited []string
	s.prepare = func() {
		Register(s.env)
		s.env.OnActivity(s.do.AwaitClosed, mock.Anything, mock.Anything).Return(func(_ context.Context, ids []string) error {
			awaited = append(awaited, ids...)
			return nil
		})
		// The install comes between the runs, so the second is never refused itself.
		if s.runs == 1 {
			require.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: "base", Version: "1.0"}))
		}
	}
	assert.Equal(t, model.Changed, s.reinstallInTwoRuns(15*time.Minute).State)
	assert.Equal(t, []string{model.GuestID(model.Cluster{Provider: "ibm", ID: s.sim.Cluster("shop").ID})}, awaited)
	s.assertDriver("3.0.1")
}
