package workflows

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

const (
	rollsBack   = "onFailure: rollback"
	soakingA    = rollsBack + ", waves: [{name: canary, select: {names: [a]}, soak: 20m}]"
	newIstio    = "addons: {istio: {version: '1.11', reinstall: allow}}"
	newBoth     = "addons: {istio: {version: '1.11', reinstall: allow}, " + driver + ": 3.0.1}"
	istioBanned = "istio 1.11 on ibm"
)

var (
	badIstio      = simulator.Fault{Kind: simulator.BadVersion, Addon: "istio", Version: "1.11"}
	brokenByIstio = simulator.Workload{BrokenBy: []string{"1.11"}}
	breaksInSoak  = simulator.Workload{BrokenBy: []string{"1.11"}, BreaksAfter: 10 * time.Minute}
	thereAndBack  = []string{"update 1.11", "disable", "enable 1.10"}
)

// backStage is a checkStage that notes what its rollouts ban and announce.
type backStage struct {
	*checkStage
	banned   []model.Ban
	bannedAt time.Duration
	banError error
	heard    func() []model.Message
}

func newBackStage(t *testing.T, gateway simulator.Workload, faults ...simulator.Fault) *backStage {
	s := &backStage{checkStage: newCheckStage(t, gateway)}
	s.heard = s.webhook()
	for _, fault := range faults {
		s.sim.MustInject(fault)
	}
	s.also(func() {
		s.env.OnActivity(s.do.AddBans, mock.Anything, mock.Anything).Return(func(_ context.Context, bans []model.Ban) error {
			if s.banError == nil {
				s.banned, s.bannedAt = append(s.banned, bans...), s.elapsed()
			}
			return s.banError
		}).Maybe()
	})
	return s
}

// also adds to what is done for each new environment.
func (s *backStage) also(more func()) {
	prepare := s.prepare
	s.prepare = func() { prepare(); more() }
}

func (s *backStage) roll(wishes, checks, rollout string) model.Report {
	return s.check(wishes, checks, "{"+rollout+"}")
}

// assertFirst requires that the first cluster failed, and what came of that.
func (s *backStage) assertFirst(report model.Report, state model.PutBackState, says, banned string) {
	s.t.Helper()
	first := report.Clusters[0]
	assert.Equal(s.t, model.Failed, first.State)
	assert.Equal(s.t, state, first.PutBack.State, "%+v", first.PutBack)
	assert.Contains(s.t, first.PutBack.Reason, says)
	assert.Equal(s.t, banned, model.BannedVersions(s.banned))
	assert.Equal(s.t, banned, model.BannedVersions(report.Progress.PutBacks.Banned))

	troubled := state == model.NotBack || state == model.BackUnverified
	assert.Equal(s.t, troubled, report.Progress.PutBacks.NeedAPerson())
	assert.Equal(s.t, troubled, slices.ContainsFunc(s.heard(), func(m model.Message) bool { return m.Event == model.EventNotBack && m.Cluster == first.Name }))
}

func banCommandsOf(report model.Report) (versions []string) {
	for _, next := range model.NextCommands(report, "run") {
		if words := strings.Fields(next.Command); words[1] == "ban" {
			versions = append(versions, words[3]+" "+words[4])
		}
	}
	return versions
}

func TestWhatIsPutBackAndWhatIsBanned(t *testing.T) {
	blind := simulator.Fault{Kind: simulator.Error, Operation: simulator.OpQuery, Status: http.StatusForbidden, Skip: 1}
	for name, tc := range map[string]struct {
		wishes, checks string
		gateway        simulator.Workload
		faults         []simulator.Fault
		writes         []string
		state          model.PutBackState
		says, banned   string
		advised        []string
		unverified     bool
	}{
		"an unhealthy version": {wishes: newIstio, faults: []simulator.Fault{badIstio}, writes: thereAndBack, state: model.IsBack, banned: istioBanned},
		"a failed check":       {wishes: newIstio, checks: gatewayCheck, gateway: brokenByIstio, writes: thereAndBack, state: model.IsBack, banned: istioBanned},
		"a harmless reinstall needs no leave": {
			wishes: "addons: {" + driver + ": 3.0.1}", faults: []simulator.Fault{{Kind: simulator.BadVersion, Version: "3.0.1"}},
			writes: []string{"disable", "enable 3.0.1", "disable", "enable 3.0.0"}, state: model.IsBack, banned: driver + " 3.0.1 on ibm"},
		"a harmful one does": {
			wishes: "addons: {istio: '1.11'}", checks: gatewayCheck, gateway: brokenByIstio,
			writes: []string{"update 1.11"}, state: model.NotBack, says: "reinstall", banned: istioBanned, unverified: true},
		"an install is never removed": {
			wishes: "addons: {base: '1.0'}", faults: []simulator.Fault{{Kind: simulator.BadVersion}},
			writes: []string{"enable 1.0"}, state: model.NotBack, says: "base", banned: "base 1.0 on ibm"},
		"the stop that failed is banned, and not the goal": {
			wishes: "addons: {istio: {version: '1.12', reinstall: allow}}", faults: []simulator.Fault{badIstio}, writes: thereAndBack, state: model.IsBack, banned: istioBanned},
		"a pool goes back too": {
			wishes: newIstio + ", pools: {edge: {labels: {}}}", checks: gatewayCheck, gateway: brokenByIstio,
			writes: slices.Concat(thereAndBack, []string{"pool edge", "pool edge"}), state: model.IsBack, banned: istioBanned},
		"a check cannot tell two add-ons apart": {
			wishes: newBoth, checks: gatewayCheck, gateway: brokenByIstio,
			writes: slices.Concat(thereAndBack, []string{"disable", "enable 3.0.1", "disable", "enable 3.0.0"}),
			state:  model.IsBack, advised: []string{"istio 1.11", driver + " 3.0.1"}},
		"health can": {
			wishes: newBoth, faults: []simulator.Fault{badIstio},
			writes: slices.Concat(thereAndBack, []string{"disable", "enable 3.0.1", "disable", "enable 3.0.0"}), state: model.IsBack, banned: istioBanned},
		"a slow change stays": {
			wishes: newIstio, faults: []simulator.Fault{{Kind: simulator.SlowChange, Delay: 5 * time.Hour}}, writes: []string{"update 1.11"}, state: model.LeftAsIs},
		"so does an add-on beside a pool that does not show its change": {
			wishes: newIstio + ", pools: {edge: {labels: {}}}", faults: []simulator.Fault{{Kind: simulator.Dropped, Operation: simulator.OpPool}},
			writes: []string{"update 1.11", "pool edge!"}, state: model.LeftAsIs},
		"a slow change stays beside one that failed": {
			wishes: newBoth, faults: []simulator.Fault{badIstio, {Kind: simulator.SlowChange, Version: "3.0.1", Delay: 5 * time.Hour}},
			writes: slices.Concat(thereAndBack, []string{"disable", "enable 3.0.1"}), state: model.NotBack, says: driver + ": the outcome of its change is unknown", banned: istioBanned},
		"an unknown check undoes nothing": {
			wishes: newIstio, checks: errorsCheck, faults: []simulator.Fault{blind}, writes: []string{"update 1.11"}, state: model.LeftAsIs, unverified: true},
		"nor does it hide one that failed": {
			wishes: newIstio, checks: gatewayCheck + ", " + errorsCheck, gateway: brokenByIstio, faults: []simulator.Fault{blind},
			writes: thereAndBack, state: model.BackUnverified, says: "check errors is unknown", banned: istioBanned, unverified: true},
		"a check that only the change made true is not asked again": {
			wishes: newIstio, checks: gatewayCheck[:len(gatewayCheck)-1] + ", before: skip}", gateway: simulator.Workload{BrokenBy: []string{"1.10"}},
			faults: []simulator.Fault{badIstio}, writes: thereAndBack, state: model.IsBack, banned: istioBanned},
		"the old version has to turn healthy": {
			wishes: newIstio, faults: []simulator.Fault{{Kind: simulator.BadVersion}}, writes: thereAndBack, state: model.NotBack, says: "1.10", banned: istioBanned},
	} {
		t.Run(name, func(t *testing.T) {
			s := newBackStage(t, tc.gateway, tc.faults...)
			report := s.roll(tc.wishes, tc.checks, rollsBack)
			s.assertHalted(report, model.CodeOverBudget)
			s.assertFirst(report, tc.state, tc.says, tc.banned)
			assert.Equal(t, model.Counts{Total: 3, Failed: 1, Pending: 2}, report.Progress.Counts)
			assert.ElementsMatch(t, tc.writes, s.writes())
			assert.ElementsMatch(t, tc.advised, banCommandsOf(report))
			assert.Equal(t, tc.unverified, len(s.unverified) > 0)
			if s.syncSimulator(); tc.state == model.IsBack {
				back, untouched := s.sim.Cluster("a"), s.sim.Cluster("b")
				assert.ElementsMatch(t, untouched.Addons, back.Addons)
				assert.Equal(t, untouched.Pool("edge").Labels, back.Pool("edge").Labels)
			}
		})
	}
}

func TestWithoutOnFailureNothingIsUndoneOrBanned(t *testing.T) {
	s := newBackStage(t, brokenByIstio)
	s.assertFirst(s.roll(newIstio, gatewayCheck, "onFailure: halt"), "", "", "")
	assert.Equal(t, []string{"update 1.11"}, s.writes())
}

func TestAFailureWithinTheBudgetIsPutBackAndBansNothing(t *testing.T) {
	bad := badIstio
	bad.Cluster = "a"
	s := newBackStage(t, simulator.Workload{}, bad)
	report := s.roll(newIstio, gatewayCheck, rollsBack+", waves: [], maxFailures: 1")
	assert.Equal(t, model.Incomplete, report.Progress.Phase)
	assert.Equal(t, model.Counts{Total: 3, Failed: 1, Changed: 2}, report.Progress.Counts)
	s.assertFirst(report, model.IsBack, "", "")
	assert.ElementsMatch(t, slices.Concat(thereAndBack, []string{"update 1.11", "update 1.11"}), s.writes(), "the others stay")
}

func TestAFailureCountsAndBansWhileItsClusterIsOnTheWayBack(t *testing.T) {
	bad := badIstio
	bad.Cluster = "a"
	s := newBackStage(t, simulator.Workload{}, bad,
		simulator.Fault{Kind: simulator.SlowChange, Cluster: "a", Version: "1.10", Delay: 15 * time.Minute},
		simulator.Fault{Kind: simulator.SlowChange, Cluster: "b", Delay: 8 * time.Minute})
	report := s.roll(newIstio, "", rollsBack+", waves: [], concurrency: 2")
	assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Changed, "c": model.Pending}, statesOf(report))
	s.assertFirst(report, model.IsBack, "", istioBanned)
	assert.Less(t, s.bannedAt, 8*time.Minute)
	assert.Greater(t, s.elapsed(), 15*time.Minute, "the halted rollout waits for it")
	ended := eventsOf(s.heard(), model.EventEnded)
	require.Len(t, ended, 1)
	assert.Contains(t, ended[0].Text, "1 failed cluster put back; banned "+istioBanned)
}

func TestASoakPutsBackOnlyWhatFailedAsItWasLeft(t *testing.T) {
	for name, tc := range map[string]struct {
		gateway simulator.Workload
		byHand  simulator.Addon
		state   model.PutBackState
	}{
		"a check fails":                    {gateway: breaksInSoak, state: model.IsBack},
		"it turns unhealthy":               {byHand: simulator.Addon{Version: "1.11", Health: simulator.Critical}, state: model.IsBack},
		"someone upgrades it":              {byHand: simulator.Addon{Version: "1.12"}, state: model.LeftAsIs},
		"someone upgrades it, and it dies": {byHand: simulator.Addon{Version: "1.12", Health: simulator.Critical}, state: model.LeftAsIs},
		"someone removes it":               {byHand: simulator.Addon{Health: simulator.Absent}, state: model.LeftAsIs},
	} {
		t.Run(name, func(t *testing.T) {
			s := newBackStage(t, tc.gateway)
			if tc.byHand.Name = "istio"; tc.byHand.Version+tc.byHand.Health != "" {
				s.at(10*time.Minute, func() { require.NoError(t, s.sim.SetAddon("a", tc.byHand)) })
			}
			report := s.roll(newIstio, gatewayCheck, soakingA)
			s.assertHalted(report, model.CodeSoakFailed)
			assert.Contains(t, report.Clusters[0].Reason, "in the soak")
			if tc.state == model.LeftAsIs {
				s.assertFirst(report, model.LeftAsIs, "someone else has changed the cluster", "")
				assert.Equal(t, []string{"update 1.11"}, s.writes())
				assert.Empty(t, banCommandsOf(report))
				return
			}
			s.assertFirst(report, model.IsBack, "", istioBanned)
			assert.Equal(t, thereAndBack, s.writes())
			assert.Len(t, report.Clusters[0].PutBack.Checks, 1)
			assert.Empty(t, s.unverified)
		})
	}
}

func TestASoakThatCannotBeReadUndoesNothing(t *testing.T) {
	s := newBackStage(t, simulator.Workload{})
	s.at(10*time.Minute, s.strike(simulator.Fault{Kind: simulator.Error, Cluster: "a", Status: http.StatusForbidden}))
	s.assertHalted(s.roll(newIstio, gatewayCheck, soakingA), model.CodeSoakUnknown)
	assert.Equal(t, []string{"update 1.11"}, s.writes())
	assert.Empty(t, s.banned)
}

func TestNoPauseWindowOrFreezeHoldsTheWayBack(t *testing.T) {
	s := newBackStage(t, brokenByIstio)
	s.at(time.Minute, s.sends(model.Pause, "", "paused"))
	s.assertFirst(s.roll(newIstio, gatewayCheck, rollsBack), model.IsBack, "", istioBanned)

	s = newBackStage(t, breaksInSoak)
	s.at(5*time.Minute, s.keepRules().freeze(freezeOf("incident")))
	s.assertFirst(s.roll(newIstio, gatewayCheck, soakingA), model.IsBack, "", istioBanned)

	// The window has closed, and a freeze has begun, by the time that the soak fails.
	s = newBackStage(t, simulator.Workload{BrokenBy: []string{"1.11"}, BreaksAfter: 13 * time.Hour})
	report := s.roll(newIstio, gatewayCheck, rollsBack+", waves: [{name: canary, select: {names: [a]}, soak: 14h}],"+
		" windows: [{days: [fri], from: '11:00', to: '12:05'}], freezes: [{from: 2026-10-24, to: 2026-10-30}]")
	s.assertFirst(report, model.IsBack, "", istioBanned)
	assert.Less(t, s.elapsed(), 14*time.Hour)
}

func TestAnAbortLetsAWayBackFinishAndBeginsNone(t *testing.T) {
	slowBack := simulator.Fault{Kind: simulator.SlowChange, Operation: simulator.OpDisable, Addon: "istio", Delay: 10 * time.Minute}
	s := newBackStage(t, simulator.Workload{}, badIstio, slowBack)
	s.at(8*time.Minute, s.sends(model.Abort, "", "aborted"))
	report := s.roll(newIstio, gatewayCheck, rollsBack+", maxFailures: 1")
	assert.Equal(t, model.Aborted, report.Progress.Phase)
	s.assertFirst(report, model.IsBack, "", "")
	assert.Len(t, report.Clusters[0].PutBack.Checks, 1, "its checks are read too")

	// Here istio has failed, and the cluster still waits for the driver.
	s = newBackStage(t, simulator.Workload{}, badIstio, simulator.Fault{Kind: simulator.SlowChange, Version: "3.0.1", Delay: 15 * time.Minute})
	s.at(10*time.Minute, s.sends(model.Abort, "", "aborted"))
	s.assertFirst(s.roll(newBoth, "", rollsBack), model.NotBack, "aborted first", "")
	assert.NotContains(t, s.writes(), "enable 1.10")
}

func TestARecheckUndoesNoEarlierRunsWrite(t *testing.T) {
	s := newBackStage(t, brokenByIstio)
	s.roll(newIstio, gatewayCheck, "onFailure: halt")
	report := s.roll(newIstio, gatewayCheck, rollsBack)
	s.assertFirst(report, model.NotBack, "`starter rollback test --cluster 'a'`", "")
	assert.Equal(t, []string{"update 1.11"}, s.writes())
	assert.Len(t, s.unverified, 1)
}

func TestACheckThatFailedBeforeBansNoLaterVersion(t *testing.T) {
	s := newBackStage(t, simulator.Workload{BrokenBy: []string{"1.11", "1.12"}})
	s.roll(newIstio, gatewayCheck, "onFailure: halt")
	report := s.roll("addons: {istio: {version: '1.12', reinstall: allow}}", gatewayCheck, rollsBack)
	s.assertFirst(report, model.BackUnverified, "check gateway fails", "")
	assert.Equal(t, []string{"istio 1.12"}, banCommandsOf(report))
}

func TestAWayBackWaitsForALockOrAnOutageButNotForGood(t *testing.T) {
	for lasts, state := range map[time.Duration]model.PutBackState{5 * time.Minute: model.IsBack, time.Hour: model.NotBack} {
		s := newBackStage(t, breaksInSoak)
		s.also(func() {
			s.env.OnActivity(s.do.FindLock, mock.Anything, mock.Anything).Return(func(context.Context, model.Cluster) (lock model.Lock, _ error) {
				if since := s.elapsed() - 10*time.Minute; since > 0 && since < lasts {
					lock.Holder = "rollout/other"
				}
				return lock, nil
			})
		})
		says := map[model.PutBackState]string{model.NotBack: "locked by rollout/other; tried for 10m"}[state]
		s.assertFirst(s.roll(newIstio, gatewayCheck, soakingA+", retryFor: 10m"), state, says, istioBanned)

		s = newBackStage(t, brokenByIstio)
		s.also(func() {
			s.env.OnActivity(s.do.PlanWayBack, mock.Anything, mock.Anything).Return(func(ctx context.Context, in model.WayBack) (model.Plan, error) {
				if s.elapsed() < 10*time.Minute+lasts {
					return model.Plan{}, temporal.NewNonRetryableApplicationError("it cannot be read: 500", model.Unreadable, nil)
				}
				return s.do.PlanWayBack(ctx, in)
			})
		})
		says = map[model.PutBackState]string{model.NotBack: "cannot be read"}[state]
		s.assertFirst(s.roll(newIstio, gatewayCheck, rollsBack+", retryFor: 10m"), state, says, istioBanned)
	}
}

func TestNoClusterIsPutBackToABannedVersion(t *testing.T) {
	s := newBackStage(t, simulator.Workload{}, badIstio)
	s.keepRules().edit(model.GuardrailEdit{Ban: []model.Ban{{Addon: "istio", Version: "1.10", By: "ana", Reason: "it leaks"}}})()
	s.assertFirst(s.roll(newIstio, "", rollsBack), model.NotBack, "it leaks", istioBanned)
	assert.Equal(t, []string{"update 1.11"}, s.writes())
}

func TestABanThatIsRefusedIsLeftToTheOperator(t *testing.T) {
	s := newBackStage(t, simulator.Workload{}, badIstio)
	s.banError = temporal.NewNonRetryableApplicationError("the rules are closed", model.Refused, nil)
	report := s.roll(newIstio, "", rollsBack)
	s.assertFirst(report, model.IsBack, "", "")
	assert.Contains(t, report.Progress.Warnings, "could not ban "+istioBanned+": the rules are closed")
	assert.Equal(t, []string{"istio 1.11"}, banCommandsOf(report))
}

func TestAWayBackThatIsStuckHaltsTheRolloutAndSaysSo(t *testing.T) {
	s := newBackStage(t, simulator.Workload{}, badIstio, simulator.Fault{Kind: simulator.Refuse, For: 3 * time.Hour})
	s.also(func() { s.findsStuck("a", func() bool { return true }) })
	report := s.roll(newIstio, "", rollsBack+", maxFailures: 1, retryFor: 10m")
	s.assertHalted(report, model.CodeStuck)
	s.assertFirst(report, model.NotBack, "keeps trying outside this rollout", istioBanned)
	assert.Less(t, report.Progress.UpdatedAt.Sub(friday), time.Hour, "the rollout does not wait for the cloud")
	assert.Equal(t, "1.10", s.sim.Cluster("a").Addon("istio").Version, "the way back goes on alone")
}
