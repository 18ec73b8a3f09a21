package workflows

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"

	"github.com/refit/refit/internal/run"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/task"
)

func TestOnlyAHaltPausesASchedule(t *testing.T) {
	for name, tc := range map[string]struct {
		fault simulator.Fault
		note  string
	}{
		"a bad version":     {simulator.Fault{Kind: simulator.BadVersion}, "Paused because the rollout halted: 1 cluster failed"},
		"a blocked cluster": {simulator.Fault{Kind: simulator.Error, Cluster: "shop", Status: http.StatusForbidden}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, note := newStage(t, shopWorld()), ""
			s.sim.MustInject(tc.fault)
			s.open(friday, run.ScheduleID("test"))
			s.env.OnActivity(s.do.PauseSchedule, mock.Anything, mock.Anything).Return(func(_ context.Context, in task.SchedulePause) error {
				note = in.Note
				return nil
			})
			s.env.ExecuteWorkflow(run.ScheduledWorkflow, run.RolloutInput{
				Fleet: readFleet(t, "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]"),
			})
			assert.Error(t, s.env.GetWorkflowError())
			assert.Equal(t, tc.note == "", note == "")
			assert.Contains(t, note, tc.note)
		})
	}
}
