package workflows

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
)

const (
	day = 24 * time.Hour
	// oneSearch is the requests of one read of IBM's tags: a page, and the empty one that ends it.
	oneSearch = 2
)

var prodAndDev = []simulator.Cluster{{Name: "a", Tags: []string{"env:prod"}}, {Name: "b", Tags: []string{"env:dev"}}, {Name: "c", Tags: []string{"env:dev"}}}

func TestTheRulesWorkflowCarriesEveryEdit(t *testing.T) {
	s := newStage(t, simulator.World{})
	s.open(friday, model.GuardrailsID)
	over := model.Freeze{Name: "over", Until: friday.Add(time.Minute)}
	s.env.RegisterDelayedCallback(s.env.CancelWorkflow, time.Minute)
	s.env.RegisterDelayedCallback(func() {
		s.env.SignalWorkflowSkippingWorkflowTask(model.GuardrailSignal, model.GuardrailEdit{Freeze: []model.Freeze{freezeOf("new")}})
		s.env.SignalWorkflowSkippingWorkflowTask(model.GuardrailSignal, "no edit")
		s.env.SignalWorkflow(model.GuardrailSignal, model.GuardrailEdit{EndFreeze: []string{"old"}})
	}, time.Hour)
	s.env.ExecuteWorkflow(model.GuardrailsWorkflow, model.Guardrails{Bans: []model.Ban{{Addon: "istio"}}, Freezes: []model.Freeze{freezeOf("old"), over}})

	var continued *workflow.ContinueAsNewError
	require.ErrorAs(t, s.env.GetWorkflowError(), &continued)
	var rules model.Guardrails
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &rules))
	assert.Equal(t, model.Guardrails{Bans: []model.Ban{{Addon: "istio"}}, Freezes: []model.Freeze{freezeOf("new")}}, rules)
}

func TestAFreezeNeverTimesOut(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		rules, heard := s.keepRules(), s.notices()
		rules.freeze(freezeOf("incident"))()
		s.at(3*day, rules.endIncident())
		assert.Equal(t, model.Succeeded, s.upgrade("{retryFor: 10m}").Progress.Phase)
		assert.GreaterOrEqual(t, s.starts()["a"], 3*24*60)
		assert.Less(t, s.runs, 20, "the wait cost history")
		assert.Zero(t, s.sim.Counts().ByOperation[simulator.OpSearch], "no freeze has tags")
		assert.Equal(t, []string{"Rollout test waits: held by freeze incident until it is ended (by ana: checkout is down)"}, ruleEvents(*heard, model.EventFrozen))
	})
}

func TestAFreezeBeginsAndEndsByTheClock(t *testing.T) {
	forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
		sale := freezeOf("sale")
		sale.From, sale.Until = friday.Add(30*time.Second), friday.Add(2*time.Hour)
		s.keepRules().freeze(sale)()
		heard := s.notices()
		s.upgrade("{concurrency: 1, waves: []}")
		if frozen := eventsOf(*heard, model.EventFrozen); assert.Len(t, frozen, 1) {
			assert.True(t, sale.Until.Equal(frozen[0].Until))
		}
		assert.Equal(t, map[string]int{"a": 0, "b": 120, "c": 121}, s.starts())
	})
}

func TestATaggedFreezeHoldsOnlyWhatItCovers(t *testing.T) {
	for name, waves := range map[string]string{
		"another is the canary":   "[{name: canary, count: 1}, {name: rest}]",
		"the next wave goes past": "[{name: first, select: {names: [a, b]}}, {name: rest}]",
	} {
		t.Run(name, func(t *testing.T) {
			forRule(t, prodAndDev, func(t *testing.T, s *fleetStage) {
				prod := freezeOf("prod", "ENV:prod")
				prod.Until = friday.Add(time.Hour)
				s.keepRules().freeze(prod)()
				assert.Equal(t, model.Succeeded, s.upgrade("{waves: "+waves+"}").Progress.Phase)
				assert.Equal(t, map[string]int{"a": 60, "b": 0, "c": 1}, s.starts())
				assert.Equal(t, oneSearch, s.sim.Counts().ByOperation[simulator.OpSearch])
			})
		})
	}
}

func TestAFrozenWaveHoldsTheNext(t *testing.T) {
	forRule(t, prodAndDev, func(t *testing.T, s *fleetStage) {
		prod := freezeOf("prod", "env:prod")
		prod.Until = friday.Add(5 * time.Hour)
		s.keepRules().freeze(prod)()
		s.upgrade("{retryFor: 10m, waves: [{name: first, select: {names: [a]}}, {name: rest}]}")
		assert.Equal(t, map[string]int{"a": 300, "b": 301, "c": 301}, s.starts())
	})
}

func TestUnknownTagsHold(t *testing.T) {
	for outage, phase := range map[time.Duration]model.Phase{20 * time.Second: model.Succeeded, day: model.Halted} {
		s := newStage(t, shopWorld())
		s.keepRules().freeze(freezeOf("prod", "env:prod"))()
		s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpSearch, Status: 403, For: outage})
		report := s.applyFile("targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]\nrollout: {retryFor: 5m}")
		require.Equal(t, phase, report.Progress.Phase)
		if phase == model.Halted {
			assert.Equal(t, model.CodeTagsUnknown, report.Progress.Code)
			assert.Contains(t, report.Progress.Reason, "freeze prod may cover shop, whose tags cannot be read")
			assert.Empty(t, s.writes())
		}
	}
}

func TestAClusterThatIsNoLongerListedHoldsOnlyItself(t *testing.T) {
	forRule(t, prodAndDev, func(t *testing.T, s *fleetStage) {
		s.keepRules().freeze(freezeOf("prod", "env:prod"))()
		s.prepare = func() {
			s.cast()
			s.env.OnActivity(s.do.FindCovered, mock.Anything, mock.Anything).Return(func(ctx context.Context, in model.FreezeQuery) (model.Covered, error) {
				covered, err := s.do.FindCovered(ctx, in)
				delete(covered.Freezes, "ibm/"+s.sim.Cluster("a").ID)
				return covered, err
			})
		}
		report := s.upgrade("{waves: []}")
		assert.Equal(t, model.Incomplete, report.Progress.Phase)
		assert.Equal(t, map[string]model.State{"a": model.Blocked, "b": model.Changed, "c": model.Changed}, statesOf(report))
	})
}

func TestNothingStartsWhileTheRulesAreUnknown(t *testing.T) {
	forRule(t, named("a"), func(t *testing.T, s *fleetStage) {
		s.keepRules().terminate(true)()
		report := s.upgrade("{retryFor: 10m}")
		s.assertHalted(report, model.CodeRulesUnknown)
		assert.Contains(t, report.Progress.Reason, "starter guardrails restore")
		assert.Equal(t, 10*time.Minute, s.elapsed())
		assert.Empty(t, s.flights)
	})
	forRule(t, named("a"), func(t *testing.T, s *fleetStage) {
		rules := s.keepRules()
		rules.terminate(true)()
		s.at(5*time.Minute, rules.terminate(false))
		assert.Equal(t, model.Succeeded, s.upgrade("{retryFor: 10m}").Progress.Phase)
		assert.Equal(t, 5, s.starts()["a"])
	})
}

func TestOnlyALastingFailureToReadTheRulesIsAnnounced(t *testing.T) {
	for failures, phase := range map[int]model.Phase{2: model.Succeeded, mostAttempts: model.Halted} {
		s := newStage(t, shopWorld())
		heard := s.webhook()
		s.keepRules().failures = failures
		assert.Equal(t, phase, s.applyToShop("addons: {istio: '1.11'}").Progress.Phase)
		assert.Equal(t, phase == model.Halted, len(ruleEvents(heard(), model.EventWaiting)) == 1)
		assert.Equal(t, phase == model.Halted, len(s.writes()) == 0)
	}
}

func TestABanBlocksTheClustersThatWait(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		s.at(time.Hour, s.keepRules().banIstio("1.11"))
		report := s.upgrade("{waves: [{name: canary, count: 1}, {name: prod, approval: true}]}")
		assert.Equal(t, map[string]model.State{"a": model.Changed, "b": model.Blocked}, statesOf(report))
		assert.Contains(t, report.Clusters[1].Reason, "istio 1.11 is banned (by ana on 2026-10-23 12:00 UTC: it leaks)")
	})
}

func TestTheSurveyPlansUnderTheBans(t *testing.T) {
	s := newStage(t, shopWorld())
	s.keepRules().banIstio("1.12")()
	s.applyToShop("addons: {istio: '<1.13'}")
	assert.Equal(t, []string{"update 1.11"}, s.writes())
}

// busyStage has a rollout that never waits, and so hears of a new rule only from the Cluster workflow that it holds.
func busyStage(t *testing.T) (_ *stage, _ *keptRules, upgrade func() model.Report) {
	world := shopWorld()
	world.IBM.Clusters = named("a", "b", "c")
	for i := range world.IBM.Clusters {
		world.IBM.Clusters[i].Addons = []simulator.Addon{{Name: "istio", Version: "1.10"}}
	}
	s := newStage(t, world)
	return s, s.keepRules(), func() model.Report {
		return s.applyFile("targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: '1.11'}}]\nrollout: {concurrency: 1, retryFor: 10m, waves: []}")
	}
}

func TestAClusterAsksBeforeItsFirstWrite(t *testing.T) {
	t.Run("a freeze", func(t *testing.T) {
		s, rules, upgrade := busyStage(t)
		s.at(30*time.Second, rules.freeze(freezeOf("incident")))
		s.at(day, func() {
			assert.Len(t, s.writes(), 1)
			rules.endIncident()()
		})
		assert.Equal(t, 3, upgrade().Progress.Counts.Changed)
	})
	t.Run("a freeze of other clusters", func(t *testing.T) {
		s, rules, upgrade := busyStage(t)
		s.at(30*time.Second, rules.freeze(freezeOf("prod", "env:prod")))
		progress := upgrade().Progress
		assert.Equal(t, 3, progress.Counts.Changed)
		assert.Contains(t, fmt.Sprint(progress.Events), "b: held until its tags are read")
		assert.NotContains(t, fmt.Sprint(progress.Events), "held by")
		assert.Equal(t, oneSearch, s.sim.Counts().ByOperation[simulator.OpSearch])
	})
	t.Run("a ban", func(t *testing.T) {
		s, rules, upgrade := busyStage(t)
		s.at(30*time.Second, rules.banIstio("1.11"))
		assert.Equal(t, map[string]model.State{"a": model.Changed, "b": model.Blocked, "c": model.Blocked}, statesOf(upgrade()))
		assert.Len(t, s.writes(), 1)
	})
	t.Run("unknown rules", func(t *testing.T) {
		s, rules, upgrade := busyStage(t)
		s.at(30*time.Second, rules.terminate(true))
		s.assertHalted(upgrade(), model.CodeRulesUnknown)
		assert.Len(t, s.writes(), 1)
	})
}

// What a local activity signals is out even if its workflow task fails, and the next attempt may find no freeze.
func TestAClusterThatWasHeldSaysSoOnlyThroughItsHistory(t *testing.T) {
	s, rules, upgrade := busyStage(t)
	var early atomic.Int32
	prepare := s.prepare
	s.prepare = func() {
		prepare()
		s.env.SetOnLocalActivityStartedListener(func(info *activity.Info, _ context.Context, _ []any) {
			if strings.Contains(info.ActivityType.Name, "TellFinished") {
				early.Add(1)
			}
		})
	}
	s.at(30*time.Second, rules.freeze(freezeOf("incident")))
	s.at(time.Hour, rules.endIncident())
	progress := upgrade().Progress
	assert.Contains(t, fmt.Sprint(progress.Events), "b: held by freeze incident")
	assert.Equal(t, 3, progress.Counts.Changed)
	assert.EqualValues(t, 3, early.Load())
}

func TestAnOlderRolloutsClustersKeepToTheRules(t *testing.T) {
	for name, tc := range map[string]struct {
		tags   []string
		ticket string
		writes int
	}{
		"frozen": {nil, "1", 0}, "covered": {[]string{"env:prod"}, "1", 0}, "not covered": {[]string{"env:dev"}, "1", 1}, "a repair": {nil, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			world := shopWorld()
			world.IBM.Clusters[0].Tags = []string{"env:prod"}
			s := newStage(t, world)
			s.keepRules().freeze(freezeOf("incident", tc.tags...))()
			cluster := model.Cluster{Provider: "ibm", Account: "default", ID: s.sim.Cluster("shop").ID, Name: "shop"}
			change := model.AddonChange{Wish: fleet.Addon{Name: "base", Version: "1.0"}, Route: model.Install, Observed: model.Addon{Name: "base", Health: model.Absent}}
			s.open(friday, model.ClusterID(cluster))
			s.env.OnSignalExternalWorkflow(mock.Anything, mock.Anything, mock.Anything, model.FinishedSignal, mock.Anything).Return(nil).Maybe()
			s.env.ExecuteWorkflow(model.ClusterWorkflow, model.ClusterInput{
				Site: model.Site{Cluster: cluster, Grace: time.Minute}, Ticket: tc.ticket, PlannedAt: friday, Addons: []model.AddonChange{change},
			})
			assert.Len(t, s.writes(), tc.writes, s.env.GetWorkflowError())
			if tc.writes == 0 {
				assert.ErrorContains(t, s.env.GetWorkflowError(), "held by freeze incident")
			}
		})
	}
}

func TestNoFreezeHoldsTheReturnOfADisabledAddon(t *testing.T) {
	s := newStage(t, shopWorld())
	require.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
	rules := s.keepRules()
	s.prepare = func() {
		Register(s.env)
		s.editsListing(func(found *model.Discovered) {
			found.Abandoned = map[string][]string{"ibm/" + s.sim.Cluster("shop").ID: {driver}}
		})
		s.findsDisabled("addon/ibm/" + s.sim.Cluster("shop").ID + "/" + driver)
	}
	rules.freeze(freezeOf("incident"))()
	s.at(time.Hour, func() {
		assert.Equal(t, []string{"enable 3.0.1"}, s.writes())
		rules.endIncident()()
	})
	assert.Equal(t, model.Succeeded, s.applyToShop("addons: {istio: '1.11', "+driver+": 3.0.1}").Progress.Phase)
	assert.Equal(t, []string{"enable 3.0.1", "update 1.11"}, s.writes())
	s.assertDriver("3.0.1")
}

// frozenAfterATermination has an earlier run hold the driver's settings, and a freeze that ends after two hours.
func frozenAfterATermination(t *testing.T, saved model.Saved, now simulator.Addon, inTheFreeze ...string) *stage {
	s := afterTermination(t, saved, now)
	rules := s.keepRules()
	saved.Version, saved.Options, saved.Since = "3.0.0", options, friday.Add(-time.Minute)
	s.prepare = func() {
		Register(s.env)
		s.editsListing(func(found *model.Discovered) {
			found.Abandoned = map[string][]string{"ibm/" + s.sim.Cluster("shop").ID: {driver}}
		})
		s.findsSaved(func(id string) *model.Saved {
			if !strings.HasSuffix(id, driver) || len(s.writes()) > 0 {
				return nil
			}
			return &saved
		})
	}
	rules.freeze(freezeOf("incident"))()
	s.at(2*time.Hour, func() {
		assert.Equal(t, inTheFreeze, s.writes())
		rules.endIncident()()
	})
	return s
}

func TestSavedSettingsTakeNoUpgradeThroughAFreeze(t *testing.T) {
	for name, saved := range map[string]model.Saved{"never disabled": {}, "enabled by hand": {Gone: true}} {
		for _, version := range []string{"3.0.1", "4.0"} {
			t.Run(name+", to "+version, func(t *testing.T) {
				s := frozenAfterATermination(t, saved, simulator.Addon{Version: "3.0.0", Options: options})
				assert.Equal(t, model.Succeeded, s.applyToShop("addons: {"+driver+": '"+version+"'}").Progress.Phase)
				s.assertDriver(version)
			})
		}
	}
}

func TestADisabledAddonThatCannotBeReadIsTriedAgainInAFreeze(t *testing.T) {
	s := frozenAfterATermination(t, model.Saved{Gone: true}, simulator.Addon{Health: simulator.Absent}, "enable 3.0.1")
	prepare := s.prepare
	s.prepare = func() {
		prepare()
		s.env.OnActivity(s.do.CheckAddon, mock.Anything, mock.Anything).Return(model.Addon{}, store.Failure(model.Unreadable, "it cannot be read", 0)).Once()
		s.env.OnActivity(s.do.CheckAddon, mock.Anything, mock.Anything).Return(s.do.CheckAddon)
	}
	assert.Equal(t, model.Succeeded, s.applyToShop("addons: {istio: '1.11', "+driver+": 3.0.1}").Progress.Phase)
}

func TestADisabledAddonGetsAnotherTurnInAFreezeOnceTheBansAreKnown(t *testing.T) {
	s := frozenAfterATermination(t, model.Saved{Gone: true}, simulator.Addon{Health: simulator.Absent}, "enable 3.0.1")
	prepare := s.prepare
	s.prepare = func() {
		prepare()
		s.env.OnActivity(s.do.FindLocks, mock.Anything, mock.Anything).Return(func(ctx context.Context, in []model.Cluster) ([]model.FoundLock, error) {
			s.do.Temporal.(*keptRules).failures = 1
			return s.do.FindLocks(ctx, in)
		}).Once()
		s.env.OnActivity(s.do.FindLocks, mock.Anything, mock.Anything).Return(s.do.FindLocks)
	}
	assert.Equal(t, model.Succeeded, s.applyToShop("addons: {istio: '1.11', "+driver+": 3.0.1}").Progress.Phase)
}

func TestADisabledAddonGetsNoNewVersionWhileTheBansAreUnknown(t *testing.T) {
	for version, want := range map[string][]string{"3.0.0": {"enable 3.0.0"}, "3.0.1": nil} {
		s := newStage(t, shopWorld())
		require.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
		rules := s.keepRules()
		s.prepare = func() {
			Register(s.env)
			s.findsDisabled("addon/ibm/" + s.sim.Cluster("shop").ID + "/" + driver)
			s.env.OnActivity(s.do.FindLocks, mock.Anything, mock.Anything).Return(func(ctx context.Context, in []model.Cluster) ([]model.FoundLock, error) {
				rules.terminate(true)()
				return s.do.FindLocks(ctx, in)
			})
		}
		s.applyToShop("addons: {" + driver + ": " + version + "}")
		assert.Equal(t, want, s.writes(), version)
	}
}

func TestAnEmergencyPassesWindowsAndEarlierFreezes(t *testing.T) {
	const closed = "windows: [{days: [sun], from: '01:00', to: '02:00'}], "
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		rules, heard := s.keepRules(), s.notices()
		rules.freeze(freezeOf("incident"))()
		later := freezeOf("incident")
		later.At, later.Until = friday.Add(20*time.Minute), friday.Add(3*time.Hour)
		s.at(10*time.Minute, s.givesEmergency(freezeOf("incident")))
		s.at(20*time.Minute, rules.freeze(later))
		s.at(time.Hour, s.sends(model.Approve, "prod", "approved"))
		report := s.upgrade("{" + closed + "waves: [{name: canary, count: 1}, {name: prod, approval: true}]}")
		assert.Equal(t, map[string]int{"a": 10, "b": 180}, s.starts())
		assert.Equal(t, "CVE-1", report.Progress.Emergency)
		assert.Equal(t, []string{"Rollout test is an emergency, by sre, and passes windows and the freezes set so far: CVE-1"}, ruleEvents(*heard, model.EventEmergency))
	})
}

func TestAnEmergencyPassesNoBan(t *testing.T) {
	s := newStage(t, shopWorld())
	rules := s.keepRules()
	rules.freeze(freezeOf("incident"))()
	rules.banIstio("1.11")()
	report := s.apply(model.RolloutInput{
		Fleet:   readFleet(t, "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11', base: '1.0'}}]"),
		Request: model.Request{By: "sre", Emergency: "CVE-1"}, Passes: []string{freezeOf("incident").Key()},
	})
	assert.Equal(t, model.Blocked, report.Clusters[0].State)
	assert.Equal(t, []string{"enable 1.0"}, s.writes())
}

func TestAFiringWhoseClustersAreAllFrozenIsSkipped(t *testing.T) {
	for name, tc := range map[string]struct {
		tags    []string
		skipped bool
	}{"all": {nil, true}, "by their tags": {[]string{"env:prod"}, true}, "others": {[]string{"env:dev"}, false}} {
		t.Run(name, func(t *testing.T) {
			world := shopWorld()
			world.IBM.Clusters[0].Tags = []string{"env:prod"}
			s := newStage(t, world)
			heard := s.webhook()
			s.keepRules().freeze(freezeOf("incident", tc.tags...))()
			s.open(friday, model.ScheduleID("test"))
			s.env.ExecuteWorkflow(model.ScheduledWorkflow, model.RolloutInput{Fleet: readFleet(t, "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]")})
			require.NoError(t, s.env.GetWorkflowError())
			assert.Equal(t, tc.skipped, len(s.writes()) == 0)
			if skips := ruleEvents(heard(), model.EventSkipped); assert.Equal(t, tc.skipped, len(skips) == 1) && tc.skipped {
				assert.Contains(t, skips[0], "all its clusters are held by freeze incident")
			}
		})
	}
}
