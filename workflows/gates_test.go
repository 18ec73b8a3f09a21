package workflows

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
)

const (
	twoChanges = `targets:
- {provider: ibm, select: {names: ["*"]}, addons: {istio: "1.11"}}
- {provider: ibm, select: {names: [c, d, e]}, addons: {base: present}}
rollout: `
	onlyCanary = "{retryFor: 30m, maxFailures: 5, waves: [{name: canary, count: 1, select: {names: [a]}}]}"
)

func (s *stage) deny(cluster string) {
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: cluster, Status: http.StatusForbidden})
}

func (s *stage) assertHalted(report model.Report, code model.Code) {
	s.t.Helper()
	assert.Equal(s.t, []string{string(model.Halted), string(code)}, []string{string(report.Progress.Phase), string(report.Progress.Code)}, report.Progress.Reason)
}

func TestDifferingOldLabelsAreOneChange(t *testing.T) {
	world := shopWorld()
	world.IBM.Clusters = nil
	for i := range 6 {
		labels := map[string]string{"tier": fmt.Sprint("old", i), fmt.Sprint("own", i): "x"}
		world.IBM.Clusters = append(world.IBM.Clusters, simulator.Cluster{Name: fmt.Sprint("c", i), Pools: []simulator.Pool{{Name: "edge", Labels: labels}}})
	}
	for _, approval := range []bool{true, false} {
		s := newStage(t, world)
		s.at(30*time.Minute, func() { assert.Len(t, s.writes(), 1) })
		if approval {
			s.at(2*time.Hour, s.sends(model.Approve, "prod", "approved"))
		}
		report := s.applyFile(`targets: [{provider: ibm, select: {names: ["*"]}, pools: {edge: {labels: {tier: new}}}}]
rollout: {waves: [{name: canary, count: 1, soak: 1h}, {name: prod, approval: ` + fmt.Sprint(approval) + "}]}")
		assert.Equal(t, model.Counts{Total: 6, Changed: 6}, report.Progress.Counts)
	}
}

func TestAChangeFoundOnlyBehindAGateIsTriedFirstInItsOwnWave(t *testing.T) {
	for name, tc := range map[string]struct {
		waves    string
		approves bool
		want     starts
	}{
		"an approval": {"{name: prod, approval: true}", true, starts{"a": 0, "b": 60, "c": 60, "d": 61, "e": 61}},
		"a window":    {`{name: prod, windows: [{from: "13:00", to: "14:00"}]}`, false, starts{"a": 0, "b": 60, "c": 60, "d": 61, "e": 61}},
		"a soak":      {"{name: staging, select: {names: [b]}, soak: 58m}", false, starts{"a": 0, "b": 1, "c": 60, "d": 61, "e": 61}},
	} {
		t.Run(name, func(t *testing.T) {
			forRule(t, named("a", "b", "c", "d", "e"), func(t *testing.T, s *fleetStage) {
				file := twoChanges + "{waves: [{name: canary, count: 1}, " + tc.waves + "]}"
				shown, err := (&preview.Reader{Accounts: s.do.Accounts}).Plan(t.Context(), model.RolloutInput{Fleet: readFleet(t, file)}, nil)
				require.NoError(t, err)
				assert.Equal(t, []string{"a"}, shown.Waves[0].Changing)
				assert.Equal(t, []string{"c"}, shown.Waves[len(shown.Waves)-1].First)

				if tc.approves {
					s.at(time.Hour, s.sends(model.Approve, "prod", "approved"))
				}
				s.applyFile(file)
				assert.Equal(t, tc.want, s.starts())
			})
		})
	}
}

func TestAnUntriedChangeGoesOneAtATimeUntilItComesThrough(t *testing.T) {
	forRule(t, named("a", "c", "d", "e"), func(t *testing.T, s *fleetStage) {
		s.roles["c"] = []role{fails}
		s.applyFile(twoChanges + "{maxFailures: 1, waves: [{name: canary, count: 1, select: {names: [a]}}]}")
		assert.Equal(t, starts{"a": 0, "c": 1, "d": 2, "e": 3}, s.starts())
	})
}

func TestAWaveThatChangedNoClusterHoldsTheNext(t *testing.T) {
	for name, spoil := range map[string]func(*fleetStage){
		"denied at the survey": func(s *fleetStage) { s.deny("a") },
		"blocked at its write": func(s *fleetStage) { s.roles["a"] = []role{{state: model.Blocked}} },
		"failed within budget": func(s *fleetStage) { s.roles["a"] = []role{{state: model.Failed}} },
	} {
		t.Run(name, func(t *testing.T) {
			for _, skipped := range []string{"a", "canary"} {
				forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
					spoil(s)
					s.at(10*time.Minute, s.sends(model.Skip, skipped, "skipped by sre"))
					s.upgrade(onlyCanary)
					assert.Equal(t, 10, s.starts()["b"])
				})
			}
			forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
				spoil(s)
				s.assertHalted(s.upgrade(onlyCanary), model.CodeNoEvidence)
				assert.NotContains(t, s.starts(), "b")
				assert.Equal(t, 30*time.Minute, s.elapsed())
			})
		})
	}
}

func TestAWaveBySelectorHoldsTheNextThoughTheCanaryPassed(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		for range 100 {
			s.roles["b"] = append(s.roles["b"], locked)
		}
		s.at(5*time.Minute, s.sends(model.Skip, "canary", "refused: wave canary cannot be skipped"))
		s.assertHalted(s.upgrade("{retryFor: 10m, waves: [{name: canary, count: 1}, {name: staging, select: {names: [b]}}]}"), model.CodeNoEvidence)
		assert.NotContains(t, s.starts(), "c")
		assert.Equal(t, 11*time.Minute, s.elapsed())
	})
}

func TestACanaryThatFailsWithinTheBudgetIsReplaced(t *testing.T) {
	forRule(t, named("a", "b", "c", "d"), func(t *testing.T, s *fleetStage) {
		s.roles["a"] = []role{fails}
		s.upgrade("{maxFailures: 1, waves: [{name: canary, count: 1, soak: 10m}]}")
		assert.Equal(t, starts{"a": 0, "b": 1, "c": 12, "d": 12}, s.starts())
	})
}

func TestASoakVouchesForTheVersion(t *testing.T) {
	for name, now := range map[string]simulator.Addon{
		"put back": {Name: "istio", Version: "1.10"}, "moved on": {Name: "istio", Version: "1.12"}, "removed": {Name: "istio", Health: simulator.Absent},
	} {
		t.Run(name, func(t *testing.T) {
			forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
				s.at(10*time.Minute, func() { assert.NoError(t, s.sim.SetAddon("a", now)) })
				report := s.upgrade(longSoak)
				s.assertHalted(report, model.CodeSoakFailed)
				assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Pending}, statesOf(report))
			})
		})
	}
}

func TestASoakThatCannotBeReadHaltsAndFailsNothing(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.at(50*time.Minute, func() { s.deny("a") })
		report := s.upgrade(longSoak)
		s.assertHalted(report, model.CodeSoakUnknown)
		assert.Equal(t, map[string]model.State{"a": model.Changed, "b": model.Pending}, statesOf(report))
		assert.Equal(t, 91*time.Minute, s.elapsed())
	})
}

func TestEvidenceIsReadAgainAfterALongWait(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.at(time.Hour, func() {
			assert.NoError(t, s.sim.SetAddon("a", simulator.Addon{Name: "istio", Health: simulator.Critical}))
		})
		s.at(48*time.Hour, s.sends(model.Approve, "prod", "approved"))
		s.assertHalted(s.upgrade("{waves: [{name: canary, count: 1, soak: 1m}, {name: prod, approval: true}]}"), model.CodeSoakFailed)
		assert.NotContains(t, s.starts(), "b")
	})
}

func TestAClusterThatJoinsLateSoaksInFull(t *testing.T) {
	const rollout = "{concurrency: 1, waves: [{name: staging, select: {names: [a, b]}, soak: 20m}]}"
	for name, tc := range map[string]struct {
		lockedFor time.Duration
		next      string
	}{"during the soak": {10 * time.Minute, "c"}, "after its wave": {25 * time.Minute, "d"}} {
		t.Run(name, func(t *testing.T) {
			forRule(t, named("a", "b", "c", "d"), func(t *testing.T, s *fleetStage) {
				for range 100 {
					s.roles["b"] = append(s.roles["b"], locked)
				}
				s.roles["c"] = []role{{takes: 10 * time.Minute, state: model.Changed}}
				s.at(tc.lockedFor, func() { s.roles["b"] = nil })
				s.upgrade(rollout)
				assert.InDelta(t, s.starts()["b"]+21, s.starts()[tc.next], 1)
			})
		})
	}
}

func TestACanaryThatSomeoneElseChangedStillSoaks(t *testing.T) {
	s := newStage(t, shopWorld())
	require.NoError(t, s.sim.AddCluster("ibm", simulator.Cluster{Name: "west", Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}))
	s.at(time.Minute, func() { assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: "istio", Version: "1.11"})) })
	s.at(2*time.Minute, s.sends(model.Approve, "canary", "approved"))
	s.at(time.Hour, func() { assert.Empty(t, s.writes()) })
	report := s.applyFile(`targets: [{provider: ibm, select: {names: ["*"]}, addons: {istio: "1.11"}}]
rollout: {waves: [{name: canary, select: {names: [shop]}, approval: true, soak: 1h}]}`)
	assert.Equal(t, map[string]model.State{"shop": model.Unchanged, "west": model.Changed}, statesOf(report))
}

func TestAConfirmedPlanBindsAPoolWrite(t *testing.T) {
	s := newStage(t, shopWorld())
	in := model.RolloutInput{Fleet: readFleet(t, `targets: [{provider: ibm, select: {names: [shop]}, pools: {edge: {labels: {tier: web}}}}]
rollout: {waves: [{name: all, approval: true}]}`)}
	shown, err := (&preview.Reader{Accounts: s.do.Accounts}).Plan(t.Context(), in, nil)
	require.NoError(t, err)
	in.Confirmed = shown.Consents()
	s.at(time.Minute, func() {
		assert.NoError(t, s.sim.SetPool("shop", simulator.Pool{Name: "edge", Labels: map[string]string{"old": "1", "billing": "7"}}))
	})
	s.at(2*time.Minute, s.sends(model.Approve, "all", "approved"))
	shop := s.apply(in).Clusters[0]
	assert.Equal(t, model.Blocked, shop.State)
	assert.Contains(t, shop.Reason, "remove label billing=7")
	assert.Empty(t, s.writes())
}

func TestAClusterThatTurnedUnfitSinceTheSurveyGetsNoWrite(t *testing.T) {
	s := newStage(t, shopWorld())
	s.at(time.Minute, func() { assert.NoError(t, s.sim.SetClusterState("shop", "critical")) })
	s.at(time.Hour, s.sends(model.Approve, "all", "approved"))
	report := s.applyFile("targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]\nrollout: {waves: [{name: all, approval: true}]}")
	assert.Equal(t, model.Blocked, report.Clusters[0].State)
	assert.Contains(t, report.Clusters[0].Reason, "critical")
	assert.Empty(t, s.writes())
}

func TestAWaveSoaksThoughItsOnlyClusterWentAsTheCanary(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.upgrade("{waves: [{name: canary, count: 1}, {name: staging, select: {names: [a]}, soak: 1h}]}")
		assert.Equal(t, starts{"a": 0, "b": 61}, s.starts())
	})
}

// editsListing changes what the rollout learns from its listing.
func (s *stage) editsListing(edit func(*model.Discovered)) {
	s.env.OnActivity(s.do.ListClusters, mock.Anything, mock.Anything).Return(func(ctx context.Context, in model.RolloutInput) (model.Discovered, error) {
		found, err := s.do.ListClusters(ctx, in)
		edit(&found)
		return found, err
	})
}

func TestAWaveThatMayBeInAnUnlistedAccountHoldsTheNext(t *testing.T) {
	for _, skips := range []bool{false, true} {
		forRule(t, named("prod"), func(t *testing.T, s *fleetStage) {
			s.prepare = func() {
				s.cast()
				s.editsListing(func(found *model.Discovered) { found.Inventory.Outages = []string{"the staging account is down"} })
			}
			want := starts{}
			if skips {
				s.at(5*time.Minute, s.sends(model.Skip, "staging", "skipped by sre"))
				want["prod"] = 5
			}
			report := s.upgrade("{waves: [{name: staging, select: {names: [staging*]}}]}")
			assert.Equal(t, want, s.starts())
			assert.Contains(t, report.Progress.Reason, "the staging account is down")
		})
	}
}

func TestAWaveWhoseOnlyClusterFailedAsTheCanaryHoldsTheNext(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		s.roles["a"] = []role{fails}
		s.assertHalted(s.upgrade("{maxFailures: 1, waves: [{name: canary, count: 1}, {name: staging, select: {names: [a]}}]}"), model.CodeNoEvidence)
		assert.Equal(t, starts{"a": 0, "b": 1}, s.starts())
	})
}

func TestAPauseDoesNotTimeASoakOut(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.at(59*time.Minute, func() { s.deny("a") })
		s.at(60*time.Minute, s.sends(model.Approve, "prod", "approved"))
		s.at(61*time.Minute+7*time.Second, s.sends(model.Pause, "", "paused"))
		s.at(62*time.Minute, func() { s.sim.Clear() })
		s.at(3*time.Hour, s.sends(model.Resume, "", "resumed"))
		s.upgrade("{retryFor: 30m, waves: [{name: canary, count: 1, soak: 1m}, {name: prod, approval: true}]}")
		assert.Equal(t, starts{"a": 0, "b": 180}, s.starts())
	})
}

func TestARerunWaitsForWhatItsLastRunLeftStuck(t *testing.T) {
	for name, tc := range map[string]struct {
		denied   bool
		stuckFor time.Duration
		want     starts
	}{
		"until it is back":            {false, 5 * time.Minute, starts{"a": 5, "b": 6}},
		"or retryFor is spent":        {false, time.Hour, starts{}},
		"even if it cannot read that": {true, time.Hour, starts{}},
	} {
		t.Run(name, func(t *testing.T) {
			forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
				if tc.denied {
					s.deny("b")
				}
				s.prepare = func() {
					s.cast()
					s.findsStuck("b", func() bool { return s.elapsed() < tc.stuckFor })
					s.editsListing(func(found *model.Discovered) {
						found.Stuck = []model.StuckReport{{Cluster: "ibm/" + s.sim.Cluster("b").ID, Addon: driver}}
					})
				}
				s.upgrade("{retryFor: 30m, waves: [{name: canary, select: {names: [a]}}]}")
				assert.Equal(t, tc.want, s.starts())
			})
		})
	}
}

func TestARerunSpendsNoOtherClusterOnAChangeThatBrokeItsCanary(t *testing.T) {
	for _, state := range []string{"critical", "updating"} {
		for _, skips := range []bool{false, true} {
			forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
				require.NoError(t, s.sim.SetAddon("a", simulator.Addon{Name: "istio", Version: "1.11", Health: simulator.Critical}))
				require.NoError(t, s.sim.SetClusterState("a", state))
				if !skips {
					s.assertHalted(s.upgrade("{retryFor: 10m}"), model.CodeSuspect)
					assert.Empty(t, s.starts())
					return
				}
				s.at(5*time.Minute+7*time.Second, s.sends(model.Skip, "a", "skipped by sre"))
				s.upgrade("{retryFor: 10m}")
				assert.Equal(t, starts{"b": 5}, s.starts())
			})
		}
	}
}

func TestASkipFreesASoakOfAClusterThatCannotBeRead(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.at(40*time.Minute, s.sends(model.Skip, "a", "too late"))
		s.at(50*time.Minute, func() { s.deny("a") })
		s.at(70*time.Minute, s.sends(model.Skip, "a", "the soak no longer reads it"))
		assert.Equal(t, model.Succeeded, s.upgrade(longSoak).Progress.Phase)
		assert.InDelta(t, 71, s.starts()["b"], 1)
	})
}

// largeCanary is a stage whose first wave takes three batches to read, and the rollout for it.
func largeCanary(t *testing.T, more string) (*fleetStage, string) {
	world := shopWorld()
	world.IBM.Clusters = []simulator.Cluster{{Name: "c", Count: 202, Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}}
	s := &fleetStage{stage: newStage(t, world), roles: map[string][]role{}}
	s.prepare = s.cast
	return s, "{concurrency: 100%, " + more + ", waves: [{name: first, count: 201, soak: 10m}, {name: rest}]}"
}

func TestASoakWaitsForAStalledAccountOnceInEachRound(t *testing.T) {
	s, rollout := largeCanary(t, "retryFor: 10m")
	s.prepare = func() {
		s.cast()
		s.env.OnActivity(s.do.ReadSoak, mock.Anything, mock.Anything).After(9*time.Minute).Return(nil, store.Failure(model.Unreadable, "throttled", 0))
	}
	s.assertHalted(s.upgrade(rollout), model.CodeSoakUnknown)
	assert.Less(t, s.elapsed(), 40*time.Minute)
}

func TestASoakThatFailsFindsEveryClusterToPutBack(t *testing.T) {
	s, rollout := largeCanary(t, "onFailure: rollback")
	s.prepare = func() {
		s.cast()
		s.env.OnActivity(s.do.AddBans, mock.Anything, mock.Anything).Return(nil).Maybe()
	}
	s.at(5*time.Minute, func() {
		for _, name := range []string{"c-00001", "c-00201"} {
			assert.NoError(t, s.sim.SetAddon(name, simulator.Addon{Name: "istio", Version: "1.11", Health: simulator.Critical}))
		}
	})
	report := s.upgrade(rollout)
	s.assertHalted(report, model.CodeSoakFailed)
	assert.Equal(t, 2, report.Progress.Counts.Failed)
}
