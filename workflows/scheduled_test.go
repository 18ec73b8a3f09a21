package workflows

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

func TestOnlyAHaltPausesASchedule(t *testing.T) {
	for name, tc := range map[string]struct {
		fault simulator.Fault
		note  string
	}{
		"a bad version":     {simulator.Fault{Kind: simulator.BadVersion}, "Paused because the rollout halted: see run "},
		"a blocked cluster": {simulator.Fault{Kind: simulator.Error, Cluster: "shop", Status: http.StatusForbidden}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, note := newStage(t, shopWorld()), ""
			s.sim.MustInject(tc.fault)
			s.open(friday, model.ScheduleID("test"))
			s.env.OnActivity(s.do.PauseSchedule, mock.Anything, mock.Anything).Return(func(_ context.Context, in model.SchedulePause) error {
				note = in.Note
				return nil
			})
			s.env.ExecuteWorkflow(model.ScheduledWorkflow, model.RolloutInput{
				Fleet: readFleet(t, "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]"),
			})
			assert.Error(t, s.env.GetWorkflowError())
			assert.Equal(t, tc.note == "", note == "")
			assert.Contains(t, note, tc.note)
			assert.NotContains(t, note, "shop", "a note is never encrypted")
		})
	}
}

func TestAFiringThatNoWorkerTookInTimeIsSkipped(t *testing.T) {
	for outage, writes := range map[time.Duration]int{59 * time.Minute: 1, 61 * time.Minute: 0} {
		s := newStage(t, shopWorld())
		s.open(friday, model.ScheduleID("test"))
		s.env.ExecuteWorkflow(func(ctx workflow.Context, in model.RolloutInput) (string, error) {
			if err := workflow.Sleep(ctx, outage); err != nil {
				return "", err
			}
			return scheduledWorkflow(ctx, in)
		}, model.RolloutInput{Fleet: readFleet(t, "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]")})
		assert.NoError(t, s.env.GetWorkflowError())
		assert.Len(t, s.writes(), writes, outage)
	}
}

func TestAScheduledRunWaitsOutAnOutageAtItsFiring(t *testing.T) {
	for name, tc := range map[string]struct {
		status    int
		scheduled bool
		phase     model.Phase
		ends      time.Duration
	}{
		"scheduled":            {http.StatusServiceUnavailable, true, model.Succeeded, 3 * time.Minute},
		"by hand":              {http.StatusServiceUnavailable, false, model.Incomplete, 0},
		"a refused credential": {http.StatusForbidden, true, model.Incomplete, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // each failed listing takes a real second or two
			s := newStage(t, shopWorld())
			s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpClusters, Status: tc.status, For: 9 * time.Second})
			f := readFleet(t, "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]")
			assert.Equal(t, tc.phase, s.apply(model.RolloutInput{Fleet: f, Scheduled: tc.scheduled}).Progress.Phase)
			assert.LessOrEqual(t, s.elapsed(), tc.ends)
		})
	}
}
