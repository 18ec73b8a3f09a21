package workflows

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

const (
	gatewayCheck = "{name: gateway, kubernetes: {kind: Deployment, namespace: default, names: [gateway]}}"
	errorsCheck  = `{name: errors, prometheus: {source: metrics, query: 'errors{cluster="${cluster.name}"}', max: 1}, delay: 2m}`
)

// checkStage has the clusters a, b and c, each with a gateway that follows istio.
type checkStage struct {
	*stage
	// unverified is the rollout's memo of that name, which the next run is given.
	unverified model.Unverified
}

func newCheckStage(t *testing.T, gateway simulator.Workload) *checkStage {
	gateway.Name, gateway.Addon = "gateway", "istio"
	world := shopWorld()
	shop := world.IBM.Clusters[0]
	shop.Workloads, shop.Metrics = []simulator.Workload{gateway}, []simulator.Metric{{Name: "errors", Workload: "gateway", Broken: 5}}
	world.IBM.Clusters = []simulator.Cluster{shop, shop, shop}
	for i, name := range []string{"a", "b", "c"} {
		world.IBM.Clusters[i].Name = name
	}
	s := &checkStage{stage: newStage(t, world)}

	env, path := s.sim.Env(s.url), filepath.Join(t.TempDir(), "accounts.yaml")
	env["REFIT_ACCOUNTS"] = path
	require.NoError(t, os.WriteFile(path, []byte("accounts: [{name: default, provider: ibm, rate: unlimited}]\n"+
		"prometheus: [{name: metrics, url: '"+s.url+simulator.PrometheusPath+"'}]"), 0o600))
	var err error
	s.do.Accounts, err = accounts.Load(func(key string) string { return env[key] }, nil)
	require.NoError(t, err)

	s.prepare = func() {
		Register(s.env)
		earlier := s.unverified
		s.editsListing(func(found *model.Discovered) { found.Unverified = earlier })
		s.env.OnUpsertMemo(mock.MatchedBy(func(memo map[string]any) bool {
			if unverified, has := memo[model.UnverifiedMemo].(model.Unverified); has {
				s.unverified = unverified
			}
			return true
		})).Return(nil).Maybe()
	}
	return s
}

func (s *checkStage) check(wishes, checks, rollout string) model.Report {
	return s.applyFile("targets: [{provider: ibm, select: {names: ['*']}, " + wishes + ", checks: [" + checks + "]}]\nrollout: " + rollout)
}

func (s *checkStage) upgrade(checks, rollout string) model.Report {
	return s.check("addons: {istio: '1.11'}", checks, rollout)
}

func (s *checkStage) strike(fault simulator.Fault) func() { return func() { s.sim.MustInject(fault) } }

func TestChecksThatPassLetARolloutThrough(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{})
	report := s.upgrade(gatewayCheck+", "+errorsCheck, "{}")
	assert.Equal(t, model.Counts{Total: 3, Changed: 3}, report.Progress.Counts)
	assert.Empty(t, s.unverified)
	require.Len(t, report.Clusters[2].Checks, 2)

	// One read comes before the write, and two after it and the delay.
	changed := report.Clusters[2].Changes[0].Record.EndedAt.Sub(friday).Round(time.Second)
	var queries int
	for _, read := range s.sim.Reads("c") {
		if read.Operation == simulator.OpQuery {
			queries++
		}
	}
	assert.Equal(t, 3, queries)
	assert.Equal(t, changed+2*time.Minute+15*time.Second, s.elapsed())

	before := len(s.sim.Reads(""))
	assert.Equal(t, model.Counts{Total: 3, Unchanged: 3}, s.upgrade(gatewayCheck, "{}").Progress.Counts)
	assert.Len(t, s.sim.Reads(""), before, "a cluster that needs no change is not checked")
}

func TestACheckStopsAVersionThatTheCloudCallsHealthy(t *testing.T) {
	for check, says := range map[string]string{gatewayCheck: "check gateway fails: Deployment default/gateway", errorsCheck: "check errors fails: "} {
		s := newCheckStage(t, simulator.Workload{BrokenBy: []string{"1.11"}})
		for range 2 {
			report := s.upgrade(check, "{}")
			s.assertHalted(report, model.CodeOverBudget)
			assert.Contains(t, report.Progress.Reason, says)
			assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Pending, "c": model.Pending}, statesOf(report))
			assert.Equal(t, []string{"update 1.11"}, s.writes(), "a rerun stops at the same cluster")
		}
		assert.Equal(t, model.Succeeded, s.check("addons: {istio: '1.12'}", check, "{}").Progress.Phase, "a file that mends it is not held by its check")
		assert.Empty(t, s.unverified)
	}
}

func TestARerunChecksFirstEvenWithNoWavesAndNothingElseToDo(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{})
	s.unverified = model.Unverified{"ibm/" + s.sim.Cluster("c").ID: {}, "ibm/unselected": {}}
	require.NoError(t, s.sim.SetAddon("c", simulator.Addon{Name: "istio", Version: "1.11"}))
	broken := s.sim.MustInject(simulator.Fault{Kind: simulator.Unready, Cluster: "c"})
	for _, rollout := range []string{"{waves: []}", "{waves: [{name: canary, select: {names: [a]}}, {name: prod, approval: true}]}"} {
		assert.Equal(t, model.Failed, statesOf(s.upgrade(gatewayCheck, rollout))["c"])
		assert.Empty(t, s.writes())
	}
	s.sim.Clear(broken)
	assert.Equal(t, model.Counts{Total: 3, Changed: 2, Unchanged: 1}, s.upgrade(gatewayCheck, "{}").Progress.Counts)
	assert.Equal(t, model.Unverified{"ibm/unselected": {}}, s.unverified)
}

func TestACheckThatDoesNotPassBeforehandHoldsOnlyItsCluster(t *testing.T) {
	for says, fault := range map[string]simulator.Fault{
		"check gateway fails":      {Kind: simulator.Unready, Cluster: "a"},
		"check gateway is unknown": {Kind: simulator.Error, Cluster: "a", Operation: simulator.OpKubernetes, Status: http.StatusForbidden},
	} {
		s := newCheckStage(t, simulator.Workload{})
		s.sim.MustInject(fault)
		report := s.upgrade(gatewayCheck, "{retryFor: 10m}")
		assert.Equal(t, map[string]model.State{"a": model.Blocked, "b": model.Changed, "c": model.Changed}, statesOf(report))
		assert.Contains(t, report.Clusters[0].Reason, "before any write, "+says)
		assert.Empty(t, s.sim.Writes("a"))
		assert.Empty(t, s.unverified)
	}
}

func TestACheckThatOnlyTheChangeMakesTrue(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{BrokenBy: []string{"1.10"}})
	assert.Equal(t, model.Succeeded, s.upgrade(gatewayCheck[:len(gatewayCheck)-1]+", before: skip}", "{}").Progress.Phase)
}

func TestNoCheckHoldsTheReturnOfADisabledAddon(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{Broken: true})
	require.NoError(t, s.sim.SetAddon("a", simulator.Addon{Name: driver, Health: simulator.Absent}))
	prepare, id := s.prepare, "addon/ibm/"+s.sim.Cluster("a").ID+"/"+driver
	s.prepare = func() {
		prepare()
		s.findsDisabled(id)
	}
	s.check("addons: {istio: '1.11', "+driver+": 3.0.1}", gatewayCheck, "{retryFor: 10m}")
	assert.Equal(t, []string{"enable 3.0.1"}, s.writes())
	assert.Equal(t, options, s.sim.Cluster("a").Addon(driver).Options)
}

func TestAfterAChangeOnlyPassesInARowPass(t *testing.T) {
	for name, tc := range map[string]struct {
		fault simulator.Fault
		state model.State
		says  string
	}{
		"flapping":       {simulator.Fault{Kind: simulator.Flapping}, model.Failed, "check gateway fails"},
		"unreachable":    {simulator.Fault{Kind: simulator.Error, Operation: simulator.OpKubernetes}, model.Failed, "check gateway is unknown"},
		"a stale status": {simulator.Fault{Kind: simulator.StaleStatus}, model.Failed, "check gateway is unknown"},
		"slow to start":  {simulator.Fault{Kind: simulator.Unready, For: 8 * time.Minute}, model.Changed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCheckStage(t, simulator.Workload{})
			s.at(30*time.Second, s.strike(tc.fault))
			a := s.upgrade(gatewayCheck, "{}").Clusters[0]
			assert.Equal(t, tc.state, a.State)
			assert.Contains(t, a.Reason, tc.says)
			assert.Len(t, s.sim.Writes("a"), 1, "nothing is undone")
		})
	}
}

func TestAnAbortEndsTheChecksAndLeavesThemOwed(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{BrokenBy: []string{"1.11"}})
	s.at(4*time.Minute, s.sends(model.Abort, "", "aborted"))
	assert.Equal(t, model.Stopped, s.upgrade(gatewayCheck, "{}").Clusters[0].State)
	assert.Equal(t, 4*time.Minute, s.elapsed())
	assert.Len(t, s.unverified, 1)
}

func TestChecksInASoak(t *testing.T) {
	const rollout = "{retryFor: 30m, waves: [{name: canary, count: 1, soak: 20m}]}"
	unreachable := simulator.Fault{Kind: simulator.Error, Operation: simulator.OpKubernetes}
	t.Run("a version that breaks later halts, and a rerun stops there", func(t *testing.T) {
		s := newCheckStage(t, simulator.Workload{BrokenBy: []string{"1.11"}, BreaksAfter: 5 * time.Minute})
		report := s.upgrade(gatewayCheck, rollout)
		s.assertHalted(report, model.CodeSoakFailed)
		assert.Equal(t, model.CheckFail, report.Clusters[0].Checks[0].Verdict)
		assert.Less(t, s.elapsed(), 10*time.Minute)
		s.assertHalted(s.upgrade(gatewayCheck, rollout), model.CodeOverBudget)
		assert.Len(t, s.writes(), 1)
	})
	t.Run("one failing read fails nothing", func(t *testing.T) {
		s := newCheckStage(t, simulator.Workload{})
		s.at(5*time.Minute, s.strike(simulator.Fault{Kind: simulator.Unready, Times: 1}))
		assert.Equal(t, model.Succeeded, s.upgrade(gatewayCheck, rollout).Progress.Phase)
	})
	t.Run("unknown time does not count", func(t *testing.T) {
		s, blip := newCheckStage(t, simulator.Workload{}), unreachable
		blip.For = 10 * time.Minute
		s.at(5*time.Minute, s.strike(blip))
		report := s.upgrade(gatewayCheck, rollout)
		soaked := report.Clusters[1].Changes[0].Record.BeganAt.Sub(report.Clusters[0].Changes[0].Record.EndedAt)
		assert.InDelta(t, 30, soaked.Minutes(), 2)
	})
	for name, fault := range map[string]simulator.Fault{"unknown": unreachable, "flapping": {Kind: simulator.Flapping}} {
		t.Run(name+" halts after retryFor, and fails nothing", func(t *testing.T) {
			s := newCheckStage(t, simulator.Workload{})
			s.at(5*time.Minute, s.strike(fault))
			report := s.upgrade(gatewayCheck, rollout)
			s.assertHalted(report, model.CodeSoakUnknown)
			assert.Contains(t, report.Progress.Reason, "check gateway")
			assert.Equal(t, map[string]model.State{"a": model.Changed, "b": model.Pending, "c": model.Pending}, statesOf(report))
			assert.InDelta(t, 36, s.elapsed().Minutes(), 1.5)
		})
	}
}

func TestVerifyHoldsAPoolUntilItsNodesShowARemoval(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{})
	wishes := "pools: {edge: {labels: {}, verify: nodes}, none*: {labels: {}, verify: nodes}}"
	stale := s.sim.MustInject(simulator.Fault{Kind: simulator.StaleNode})
	for range 2 {
		report := s.check(wishes, "", "{}")
		assert.Equal(t, model.Failed, report.Clusters[0].State)
		assert.Contains(t, report.Clusters[0].Reason, "the labels or taints differ on 1 of")
		assert.Equal(t, []string{"pool edge"}, s.writes())
	}
	assert.Equal(t, []fleet.Pool{{Name: "edge", RemoveLabels: []string{"old"}}}, s.unverified["ibm/"+s.sim.Cluster("a").ID].Pools)
	s.sim.Clear(stale)
	assert.Equal(t, model.Succeeded, s.check(wishes, "", "{}").Progress.Phase)
}

func TestAClusterThatIsSetAsideAfterAWriteIsStillChecked(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{BrokenBy: []string{"1.11"}})
	s.at(30*time.Second, s.strike(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpPools}))
	report := s.check("addons: {istio: '1.11'}, pools: {edge: {labels: {}}}", gatewayCheck, "{}")
	assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Pending, "c": model.Pending}, statesOf(report))
	assert.Equal(t, []string{"update 1.11"}, s.writes())
}

func TestARerunMakesUpForASoakThatWasCutShort(t *testing.T) {
	const rollout = "{retryFor: 10m, waves: [{name: dev, select: {names: [a]}, soak: 20m}]}"
	for name, cut := range map[string]func(*checkStage){
		"by an abort":      func(s *checkStage) { s.sends(model.Abort, "", "aborted")() },
		"by a doubt":       func(s *checkStage) { s.sim.MustInject(simulator.Fault{Kind: simulator.Flapping}) },
		"by a failed read": func(s *checkStage) { s.sim.MustInject(simulator.Fault{Kind: simulator.Unready}) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newCheckStage(t, simulator.Workload{})
			s.at(5*time.Minute, func() { cut(s) })
			assert.Equal(t, model.Pending, statesOf(s.upgrade(gatewayCheck, rollout))["b"])
			s.sim.Clear()
			again := s.now()
			report := s.upgrade(gatewayCheck, rollout)
			assert.Equal(t, model.Succeeded, report.Progress.Phase)
			assert.InDelta(t, 20, report.Clusters[1].Changes[0].Record.BeganAt.Sub(again).Minutes(), 1)
			assert.Empty(t, s.unverified)
		})
	}
}

func TestARerunSpendsNoOtherCluster(t *testing.T) {
	const wishes = "addons: {istio: '1.11'}, pools: {edge: {labels: {}}}"
	for name, tc := range map[string]struct {
		rollout string
		denied  bool
	}{
		"whatever its failure budget":              {"{maxFailures: 2, waves: []}", false},
		"if that one cannot be read":               {"{retryFor: 10m}", true},
		"if that one has more to do, and later on": {"{maxFailures: 2, waves: [{name: dev, select: {names: [a, b]}}]}", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCheckStage(t, simulator.Workload{BrokenBy: []string{"1.11"}})
			dropped := s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpPool})
			s.check(wishes, gatewayCheck, "{waves: [{name: first, select: {names: [c]}}]}")
			if s.sim.Clear(dropped); tc.denied {
				s.deny("c")
			}
			s.assertHalted(s.check(wishes, gatewayCheck, tc.rollout), model.CodeUnverified)
			assert.Empty(t, append(s.sim.Writes("a"), s.sim.Writes("b")...))
		})
	}
}

func TestAClusterThatPassesAheadOfItsWaveThenTakesItsTurn(t *testing.T) {
	const wishes = "addons: {istio: '1.11'}, pools: {edge: {labels: {}}}"
	s := newCheckStage(t, simulator.Workload{})
	s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpPool, Times: 1})
	s.check(wishes, gatewayCheck, "{waves: [{name: first, select: {names: [c]}}]}")
	assert.Equal(t, model.Counts{Total: 3, Changed: 3}, s.check(wishes, gatewayCheck, "{waves: [{name: dev, select: {names: [a, b]}}]}").Progress.Counts)
	writes := s.sim.Writes("")
	assert.Equal(t, "c", writes[len(writes)-1].Cluster)
	assert.Empty(t, s.unverified)
}

func TestNoRecheckHoldsTheReturnOfADisabledAddon(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{})
	require.NoError(t, s.sim.SetAddon("c", simulator.Addon{Name: driver, Health: simulator.Absent}))
	s.sim.MustInject(simulator.Fault{Kind: simulator.Unready, Cluster: "a"})
	s.prepare = func() {
		Register(s.env)
		s.editsListing(func(found *model.Discovered) {
			found.Unverified = model.Unverified{"ibm/" + s.sim.Cluster("a").ID: {}}
			found.Abandoned = map[string][]string{"ibm/" + s.sim.Cluster("c").ID: {driver}}
		})
	}
	report := s.check("addons: {"+driver+": 3.0.0}", gatewayCheck, "{waves: []}")
	assert.Equal(t, map[string]model.State{"a": model.Failed, "b": model.Unchanged, "c": model.Changed}, statesOf(report))
}

func TestAClusterThatIsLeftStuckStillOwesItsChecks(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{})
	s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "a"})
	prepare := s.prepare
	s.leavesChildren, s.prepare = true, func() {
		prepare()
		s.findsStuck("a", func() bool { return true })
	}
	s.assertHalted(s.check(reinstallDriver, gatewayCheck, "{retryFor: 10m}"), model.CodeStuck)
	assert.Contains(t, s.unverified, "ibm/"+s.sim.Cluster("a").ID)
}

func TestAClusterThatIsHeldUpPastItsWindowWaitsForTheNext(t *testing.T) {
	s := newCheckStage(t, simulator.Workload{})
	prepare := s.prepare
	s.prepare = func() {
		prepare()
		s.env.OnActivity(s.do.ReadBaseline, mock.Anything, mock.Anything).After(time.Hour).Return(s.do.ReadBaseline).Once()
		s.env.OnActivity(s.do.ReadBaseline, mock.Anything, mock.Anything).Return(s.do.ReadBaseline)
	}
	s.at(23*time.Hour, func() { assert.Empty(t, s.writes()) })
	assert.Equal(t, model.Succeeded, s.upgrade(gatewayCheck, "{windows: [{from: '12:00', to: '12:30'}]}").Progress.Phase)
}
