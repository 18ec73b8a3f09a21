package workflows

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// bans returns what the stage's rollouts have banned so far.
func (s *fleetStage) bans() *[]model.Ban {
	banned, prepare := new([]model.Ban), s.prepare
	s.prepare = func() {
		prepare()
		s.env.OnActivity(s.do.AddBans, mock.Anything, mock.Anything).Return(func(_ context.Context, bans []model.Ban) error {
			*banned = append(*banned, bans...)
			return nil
		})
	}
	return banned
}

func TestAWayBackOutlivesItsRolloutsRun(t *testing.T) {
	failure := model.Failure{Reason: "as scripted", Blamed: []model.Blame{{Addon: "istio", Version: "1.11", Sure: true}}}
	for terminated, state := range map[bool]model.PutBackState{false: model.IsBack, true: model.NotBack} {
		forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
			banned := s.bans()
			first := role{takes: 10 * time.Minute, state: model.Failed, terminated: terminated}
			if !terminated {
				first.putBack = model.PutBack{State: model.IsBack, Failure: failure}
			}
			s.roles["a"], s.roles["b"] = []role{first}, []role{{takes: 3 * time.Minute, state: model.Changed}}
			s.at(2*time.Minute, func() {
				failing := s.flights[slices.IndexFunc(s.flights, func(f *flight) bool { return f.cluster == "a" })].result
				failing.PutBack = model.PutBack{State: model.GoingBack, Failure: failure}
				s.env.SignalWorkflow(model.FailingSignal, failing)
			})
			report := s.upgrade("{onFailure: rollback, waves: [], concurrency: 2}")
			assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Changed, "c": model.Pending}, statesOf(report))
			assert.Equal(t, state, report.Clusters[0].PutBack.State)
			assert.Equal(t, istioBanned, model.BannedVersions(*banned))
		})
	}
}

func TestASoaksWayBackOutlivesItsRolloutsRun(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.bans()
		s.roles["a"] = []role{{takes: time.Minute, state: model.Changed}, {takes: 10 * time.Minute, state: model.Failed, putBack: model.PutBack{State: model.IsBack}}}
		s.at(5*time.Minute, func() {
			require.NoError(t, s.sim.SetAddon("a", simulator.Addon{Name: "istio", Version: "1.11", Health: simulator.Critical}))
		})
		report := s.upgrade("{" + soakingA + "}")
		assert.Equal(t, model.PutBacks{Back: 1}, report.Progress.PutBacks)
		assert.Equal(t, model.Counts{Total: 2, Failed: 1, Pending: 1}, report.Progress.Counts)
		assert.Len(t, s.flights, 2, "it is started back once")
	})
}

func TestAWaveThatFailsItsSoakGoesBackAtItsOwnPace(t *testing.T) {
	forRule(t, named("a", "b", "c", "d"), func(t *testing.T, s *fleetStage) {
		s.bans()
		for _, name := range []string{"a", "b", "c"} {
			s.roles[name] = []role{{takes: time.Minute, state: model.Changed}, {takes: 10 * time.Minute, state: model.Failed, putBack: model.PutBack{State: model.IsBack}}}
			s.at(5*time.Minute, func() {
				require.NoError(t, s.sim.SetAddon(name, simulator.Addon{Name: "istio", Version: "1.11", Health: simulator.Critical}))
			})
		}
		report := s.upgrade("{" + rollsBack + ", waves: [{name: first, select: {names: [a, b, c]}, concurrency: 2, soak: 20m}]}")
		assert.Equal(t, model.PutBacks{Back: 3}, report.Progress.PutBacks)
		starts := s.starts()
		assert.Equal(t, []int{0, 10}, []int{starts["b"] - starts["a"], starts["c"] - starts["a"]})
	})
}
