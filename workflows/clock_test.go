package workflows

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/stall"
)

// leadOf90s allows for the real time that the activity takes to start.
const leadOf90s = `is 1m[3-5]\ds ahead`

func TestARefusalForTheClockBeginsNoReinstallAndHoldsUpNone(t *testing.T) {
	for name, format := range map[string]workflow.Version{"first release": workflow.DefaultVersion, "today": model.Format} {
		withLead := func(t *testing.T, lead *time.Duration) *stage {
			world := shopWorld()
			world.Timings.Removal = 5 * time.Minute // long enough for the disable to be sent again
			s := newStage(t, world)
			s.interceptors = []interceptor.WorkerInterceptor{stall.By(lead)}
			s.prepare = func() {
				Register(s.env)
				s.env.OnGetVersion("format", workflow.DefaultVersion, model.Format).Return(format)
			}
			return s
		}
		t.Run(name+", before the disable", func(t *testing.T) {
			s := withLead(t, new(90*time.Second))
			shop := s.applyToShop(reinstallDriver).Clusters[0]
			assert.Equal(t, model.Blocked, shop.State)
			host, err := os.Hostname()
			require.NoError(t, err)
			assert.Contains(t, shop.Reason, "the worker on "+host+" is ")
			assert.Regexp(t, leadOf90s, shop.Reason)
			assert.Empty(t, s.writes())
		})
		t.Run(name+", after the disable", func(t *testing.T) {
			var lead time.Duration
			s := withLead(t, &lead)
			s.at(time.Minute, func() { lead = 90 * time.Second })
			assert.Equal(t, model.Succeeded, s.applyToShop(reinstallDriver).Progress.Phase)
			s.assertDriver("3.0.1")
			assert.Less(t, s.elapsed(), 10*time.Minute)
		})
	}
}

func TestAStuckReinstallSaysWhyItsDisableIsNotSentAgain(t *testing.T) {
	var lead time.Duration
	s := newStage(t, shopWorld())
	s.interceptors = []interceptor.WorkerInterceptor{stall.By(&lead)}
	s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpDisable, Times: 1})
	heard := s.webhook()
	s.at(10*time.Second, func() { lead = 90 * time.Second })
	s.at(50*time.Minute, func() { lead = 0 })
	s.applyToShop(reinstallDriver)
	s.assertDriver("3.0.1")
	alarms := eventsOf(heard(), model.EventStuck)
	require.Len(t, alarms, 1)
	assert.Regexp(t, leadOf90s, alarms[0].Reason)
}
