package workflows

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

type starts = map[string]int

var (
	fails  = role{takes: time.Minute, state: model.Failed}
	locked = role{state: model.SetAside}
)

func TestDefaultsAreACanaryASoakAndTenAtATime(t *testing.T) {
	forRule(t, []simulator.Cluster{{Name: "c", Count: 13}}, func(t *testing.T, s *fleetStage) {
		report := s.upgrade("{}")
		perMinute := map[int]int{}
		for _, minute := range s.starts() {
			perMinute[minute]++
		}
		assert.Equal(t, map[int]int{0: 1, 2: 10, 3: 2}, perMinute)
		assert.Equal(t, model.Counts{Total: 13, Changed: 13}, report.Progress.Counts)
	})
}

func TestWavesByCountPercentageAndSelector(t *testing.T) {
	clusters := append(named("a", "b", "c", "d", "e", "f"), simulator.Cluster{Name: "g", Tags: []string{"env:dev"}}, simulator.Cluster{Name: "h", Tags: []string{"env:dev"}})
	forRule(t, clusters, func(t *testing.T, s *fleetStage) {
		report := s.upgrade(`{concurrency: 30%, waves: [
			{name: canary, count: 1, select: {tags: ["env:dev"]}}, {name: dev, select: {tags: ["env:dev"]}},
			{name: some, count: 20%, concurrency: 1}, {name: none, select: {names: [z*]}}]}`)
		assert.Equal(t, starts{"g": 0, "h": 1, "a": 2, "b": 3, "c": 4, "d": 4, "e": 4, "f": 5}, s.starts())
		assert.Equal(t, []string{"wave none matches no cluster"}, report.Progress.Warnings)
	})
}

func TestACanaryWaveTriesEachDistinctChange(t *testing.T) {
	clusters := append(named("a", "b"), simulator.Cluster{Name: "c", Addons: []simulator.Addon{{Name: "istio", Version: "1.11"}}})
	forRule(t, append(clusters, named("d", "e")...), func(t *testing.T, s *fleetStage) {
		s.applyFile(`targets:
- {provider: ibm, select: {names: ["*"]}, addons: {istio: "1.11"}}
- {provider: ibm, select: {names: [d, e]}, addons: {base: present}}`)
		assert.Equal(t, starts{"a": 0, "d": 0, "b": 2, "e": 2}, s.starts(), "c is as asked, and gets no workflow")
	})
}

func TestTheWindowSlides(t *testing.T) {
	forRule(t, named("a", "b", "c", "d"), func(t *testing.T, s *fleetStage) {
		s.roles["a"] = []role{{takes: 20 * time.Minute, state: model.Changed}}
		s.upgrade("{concurrency: 2, waves: []}")
		assert.Equal(t, starts{"a": 0, "b": 0, "c": 1, "d": 2}, s.starts())
	})
}

func TestPastTheBudgetNothingStartsAndTheRunningFinish(t *testing.T) {
	forRule(t, named("a", "b", "c", "d", "e"), func(t *testing.T, s *fleetStage) {
		s.roles = map[string][]role{"a": {{takes: 10 * time.Minute, state: model.Changed}}, "b": {fails}, "c": {fails}}
		report := s.upgrade("{concurrency: 2, maxFailures: 39%, waves: []}")
		assert.Equal(t, model.Halted, report.Progress.Phase)
		assert.Equal(t, map[string]model.State{"a": model.Changed, "b": model.Failed, "c": model.Failed, "d": model.Pending, "e": model.Pending}, statesOf(report))
	})
}

func TestAFailureWithinTheBudgetIsStillNoSuccess(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.roles["a"] = []role{fails}
		assert.Equal(t, model.Incomplete, s.upgrade("{concurrency: 1, maxFailures: 1, waves: []}").Progress.Phase)
		assert.Len(t, s.starts(), 2)
	})
}

func TestATerminatedClusterFailsAndFreesItsPlace(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.roles["a"] = []role{{takes: 5 * time.Minute, state: model.Failed, terminated: true}}
		s.roles["b"] = []role{{takes: time.Minute, state: model.Changed}}
		report := s.upgrade("{concurrency: 2, maxFailures: 1, waves: []}")
		assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Changed, "c": model.Changed}, statesOf(report))
		assert.Less(t, s.elapsed(), 6*time.Minute)
	})
}

func TestARerunStopsAtTheFailedCanary(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.roles["b"] = []role{fails, fails, fails}
		assert.Equal(t, model.Halted, s.upgrade("{waves: [{name: canary, select: {names: [b]}}]}").Progress.Phase)
		assert.Equal(t, model.Halted, s.upgrade("{}").Progress.Phase)
		assert.Equal(t, model.Halted, s.upgrade("{waves: []}").Progress.Phase)
		assert.Len(t, s.flights, 3)
		assert.Len(t, s.starts(), 1)
	})
}

func TestABlockedClusterIsNoCanaryAndSpendsNoBudget(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.roles["a"] = []role{{takes: time.Minute, state: model.Blocked}}
		assert.Equal(t, model.Incomplete, s.upgrade("{}").Progress.Phase)
		assert.Equal(t, starts{"a": 0, "b": 1, "c": 3}, s.starts())
	})
}

const longSoak = "{maxFailures: 5, retryFor: 30m, waves: [{name: canary, count: 1, soak: 1h}]}"

func TestACanaryThatTurnsUnhealthyInItsSoakHalts(t *testing.T) {
	for _, turns := range []time.Duration{10 * time.Minute, time.Hour + 59*time.Second} {
		forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
			s.at(turns, func() {
				assert.NoError(t, s.sim.SetAddon("a", simulator.Addon{Name: "istio", Health: simulator.Critical}))
			})
			report := s.upgrade(longSoak)
			assert.Equal(t, model.Halted, report.Progress.Phase)
			assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Pending}, statesOf(report))
			assert.LessOrEqual(t, s.elapsed(), turns+2*time.Minute)
		})
	}
}

func TestASoakDoesNotPassUnread(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.at(time.Hour, func() {
			s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: "a", Status: http.StatusForbidden, For: 10 * time.Minute})
		})
		s.upgrade(longSoak)
		assert.InDelta(t, 71, s.starts()["b"], 1)
	})
}

func TestAWaveWithNothingAfterItDoesNotSoak(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.upgrade("{concurrency: 1, waves: [{name: canary, count: 2, soak: 1h}]}")
		assert.Equal(t, 2*time.Minute, s.elapsed())
	})
}

func TestApprovals(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.at(10*time.Second, s.sends(model.Approve, "Last", "wave last approved by sre"))
		s.at(time.Hour, s.sends(model.Approve, "prd", "refused: no wave \"prd\" needs approval; these do: prod, last"))
		s.at(2*time.Hour, s.sends(model.Approve, "prod", "approved by sre"))
		s.at(2*time.Hour+10*time.Second, s.sends(model.Approve, "prod", "already"))
		report := s.upgrade("{waves: [{name: canary, count: 1}, {name: prod, count: 1, approval: true}, {name: last, approval: true}]}")
		assert.Equal(t, starts{"a": 0, "b": 120, "c": 121}, s.starts())
		require.Len(t, report.Progress.Controls, 2)
		assert.Equal(t, "sre", report.Progress.Controls[1].By)
		assert.WithinDuration(t, friday.Add(2*time.Hour), report.Progress.Controls[1].At, time.Second)
	})
}

func TestAnApprovalGuardsLaterWavesThoughItsOwnIsEmpty(t *testing.T) {
	done := simulator.Cluster{Name: "a", Addons: []simulator.Addon{{Name: "istio", Version: "1.11"}}}
	forRule(t, append(named("b"), done), func(t *testing.T, s *fleetStage) {
		s.at(time.Hour, s.sends(model.Approve, "prod", "approved"))
		s.upgrade("{waves: [{name: prod, select: {names: [a]}, approval: true}]}")
		assert.Equal(t, starts{"b": 60}, s.starts())
	})
}

func TestPauseResumeAndSkip(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.at(10*time.Second, s.sends(model.Pause, "", "paused by sre"))
		s.at(20*time.Second, s.sends(model.Pause, "", "already"))
		s.at(30*time.Second, s.sends(model.Skip, "a", "refused: a is running"))
		s.at(5*time.Minute, s.sends(model.Skip, "x", "these can be skipped: b, c"))
		s.at(6*time.Minute, s.sends(model.Skip, "b", "b skipped by sre"))
		s.at(7*time.Minute, s.sends(model.Skip, "b", "already"))
		s.at(time.Hour, s.sends(model.Resume, "", "resumed"))
		report := s.upgrade("{concurrency: 1, waves: []}")
		assert.Equal(t, model.Succeeded, report.Progress.Phase)
		assert.Equal(t, starts{"a": 0, "c": 60}, s.starts())
		assert.Len(t, report.Progress.Controls, 3)
	})
}

func TestAbort(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.at(10*time.Second, s.sends(model.Abort, "", "aborted by sre"))
		s.at(20*time.Second, s.sends(model.Abort, "", "already"))
		s.at(30*time.Second, s.sends(model.Resume, "", "refused: the rollout is aborted"))
		report := s.upgrade("{}")
		assert.Equal(t, model.Aborted, report.Progress.Phase)
		assert.Equal(t, map[string]model.State{"a": model.Changed, "b": model.Pending}, statesOf(report))
	})
}

func minutesTo(t *testing.T, moment string) int {
	at, err := time.Parse(time.RFC3339, moment)
	require.NoError(t, err)
	return int(at.Sub(friday) / time.Minute)
}

func TestAWindowSpansMidnightAndTheEndOfSummerTime(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		// That night has eight hours between 22:00 and 05:00.
		s.roles = map[string][]role{"a": {{takes: 450 * time.Minute, state: model.Changed}}, "b": {{takes: time.Hour, state: model.Changed}}}
		s.upgrade(`{concurrency: 1, waves: [], windows: [{days: [sat], from: "22:00", to: "05:00", timezone: Europe/Berlin}]}`)
		assert.Equal(t, starts{
			"a": minutesTo(t, "2026-10-24T22:00:00+02:00"),
			"b": minutesTo(t, "2026-10-25T04:30:00+01:00"),
			"c": minutesTo(t, "2026-10-31T22:00:00+01:00"),
		}, s.starts())
	})
}

func TestFreezesAndAWavesOwnWindow(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.upgrade(`{freezes: [{from: 2026-10-20, to: 2026-10-26}], waves: [{name: canary, count: 1}, {name: prod, windows: [{from: "09:00", to: "10:00"}]}]}`)
		assert.Equal(t, starts{"a": minutesTo(t, "2026-10-27T00:00:00Z"), "b": minutesTo(t, "2026-10-27T09:00:00Z")}, s.starts())
	})
}

func TestALockedClusterIsSetAsideWhileTheOthersGoOn(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.roles["a"] = []role{locked, locked, locked}
		assert.Equal(t, model.Succeeded, s.upgrade("{}").Progress.Phase)
		assert.Equal(t, starts{"b": 0, "a": 2, "c": 2}, s.starts(), "b takes over as the canary")
	})
}

func TestALockThatOutlastsRetryForBlocks(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		for range 100 {
			s.roles["a"] = append(s.roles["a"], locked)
		}
		report := s.upgrade("{retryFor: 10m, waves: []}")
		assert.Equal(t, map[string]model.State{"a": model.Blocked, "b": model.Changed}, statesOf(report))
		assert.Equal(t, 10*time.Minute, s.elapsed())
	})
}

func TestAnUnreachableCanaryIsWaitedForAndADeniedClusterIsNot(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: "a", Times: 3})
		s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: "c", Status: http.StatusForbidden})
		report := s.upgrade("{waves: [{name: canary, count: 1, select: {names: [a]}}]}")
		assert.Equal(t, map[string]model.State{"a": model.Changed, "b": model.Changed, "c": model.Blocked}, statesOf(report))
		assert.Equal(t, starts{"a": 0, "b": 1}, s.starts())
		assert.Equal(t, 1, s.sim.Counts().ByCluster["c"])
	})
}

func TestNoMoreAreDisabledThanTheBudgetCanBringBack(t *testing.T) {
	clusters := []simulator.Cluster{{Name: "c", Count: 3, Addons: []simulator.Addon{{Name: driver, Version: "3.0.0"}}}}
	forRule(t, clusters, func(t *testing.T, s *fleetStage) {
		s.endpoint.Rate = 2
		s.applyFile("targets: [{provider: ibm, select: {names: ['*']}, addons: {" + driver + ": 3.0.1}}]\nrollout: {waves: []}")
		assert.Equal(t, starts{"c-00001": 0, "c-00002": 0, "c-00003": 1}, s.starts())
	})
}
