package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

// shortly is the timeout of a check that is meant to fail.
const shortly = 3 * time.Second

var brokenGateway = []string{"check gateway fails", "Deployment mesh/gateway"}

func TestChecksGateEveryWave(t *testing.T) {
	t.Parallel()
	const idle = "\n    - {name: idle}"
	s := newStory(t, emptyWorld+civoWorld+idle+rancherWorld+idle).withPrometheus()
	hears := s.webhook()
	s.standalone("--no-worker")
	worker := s.worker()

	// These two go alone: one counts every request, and the other kills the worker.
	t.Run("a file with no checks makes no new request", func(t *testing.T) { withoutChecks(s.within(t)) })
	t.Run("a worker is killed in the middle of a read", func(t *testing.T) { killedInACheck(s.within(t), worker) })

	s.chapter("a check catches what the cloud calls healthy", func(s *story) { caughtCanary(s, hears) })
	s.chapter("a rerun after a termination stops at the same cluster", terminatedInACheck)
	s.chapter("a confirmed rerun checks with nothing left to change", confirmedRecheck)
	s.chapter("a version that breaks later is caught in the soak", func(s *story) {
		r := s.steer("later", 2, istioWish).checked(gatewayCheck.within(shortly))
		r.staged("", judge.Wave{Name: "canary", Count: 1, Soak: 20 * time.Second}).start().awaitWaiting("soak")
		r.spoil(r.of("a"), 0)
		assert.Contains(s.t, r.endsAs("halted", "failed", "pending").cluster(r.of("a")).Reason, "in the soak, check gateway fails")
		r.start().endsAs("halted", "failed", "pending")
	})
	s.chapter("a schedule fires with its checks", func(s *story) {
		r := s.steer("nightly", 2, istioWish).checked(gatewayCheck.within(shortly)).staged("", oneCanary)
		r.spoil(r.of("a"), 0)
		s.starter(0, "schedule", "set", "--yes", "-f", s.fleet(r.name, r.fleetBody()+distantSchedule()))
		for range 2 {
			r.note()
			s.says(s.fireAndWatch(1, r.name), brokenGateway...)
			r.endsAs("halted", "failed", "pending")
		}
	})
	s.chapter("on every cloud", checksOnEveryCloud)
	s.chapter("flapping and unknown never pass", neverPassing)
	s.chapter("a cluster that fails beforehand is left alone", func(s *story) {
		r := s.steer("ailing", 2, istioWish).checked(gatewayCheck).staged("retryFor: 3s")
		r.inject("a", simulator.Fault{Kind: simulator.Unready})
		assert.Contains(s.t, r.start().endsAs("incomplete", "blocked", "changed").cluster(r.of("a")).Reason, "before any write, check gateway fails")
		assert.Equal(s.t, r.all("b"), r.written())
	})
	s.chapter("a read adds no history", readsAddNoHistory)
}

func withoutChecks(s *story) {
	r := s.steer("plain", 1, istioWish, tierWish).checked()
	r.start().endsAs("succeeded", "changed")
	counts := s.sim.Counts()
	assert.Equal(s.t, []string{simulator.CloudIBM}, slices.Collect(maps.Keys(counts.ByCloud)))
	assert.Zero(s.t, counts.ByOperation[simulator.OpAccess])
	assert.Equal(s.t, 1, counts.ByOperation[simulator.OpToken], "one token, and none for a cluster")
}

func killedInACheck(s *story, worker *rig.Process) {
	r := s.steer("killed", 1, istioWish).checked(gatewayCheck.passing(3))
	// The baseline and one read after the change are answered.
	r.inject("a", simulator.Fault{Kind: simulator.Delay, Operation: simulator.OpKubernetes, Route: "{name}", Skip: 2, Times: 1, Delay: time.Hour})
	r.start()
	s.until("a read hangs", func() bool { return s.sim.Counts().ByFault[string(simulator.Delay)] > 0 })
	worker.Kill()
	s.says(s.starter(3, "status", r.name), "check gateway", "1 of 3")
	s.worker()
	r.endsAs("succeeded", "changed")
	s.wrote(r.of("a"), "update istio 1.11")
}

func caughtCanary(s *story, hears func(...string)) {
	r := s.steer("caught", 3, istioWish).checked(gatewayCheck.within(shortly), errorsCheck.within(shortly)).staged("", oneCanary)
	r.spoil(r.of("a"), 0)
	named := append([]string{r.of("a"), "check errors fails", "7.5"}, brokenGateway...)
	s.starter(0, "check", "-f", r.fleetFile())
	r.note()
	s.says(s.apply(1, r.fleetFile()), named...)
	assert.Equal(s.t, simulator.Normal, s.sim.Cluster(r.of("a")).Addon("istio").Health)
	hears(named...)
	s.says(s.starter(1, "status", r.name), named...)
	s.says(s.starter(1, "check", "-f", r.fleetFile()), named...)
	assert.ElementsMatch(s.t, []reading{
		{Subject: "check gateway", Verdict: "fail", Code: "notReady", Objects: []string{"mesh/gateway"}},
		{Subject: "check errors", Verdict: "fail", Code: "outOfBounds", Value: "7.5"},
	}, r.endsAs("halted", "failed", "pending", "pending").cluster(r.of("a")).Checks)

	r.start().endsAs("halted", "failed", "pending", "pending")
	assert.Equal(s.t, r.all("a"), r.written())

	// A version that mends the cluster is let in, although its checks fail beforehand.
	r.wishes = []judge.Claim{{Addon: "istio", Version: "1.12"}}
	r.start().endsAs("succeeded", "changed", "changed", "changed")
}

func terminatedInACheck(s *story) {
	r := s.steer("cut", 2, istioWish).checked(gatewayCheck).staged("", oneCanary)
	r.spoil(r.of("a"), 0)
	r.start()
	s.awaitSaying(brokenGateway[0], "status", r.name)
	s.says(s.starter(3, "status", r.name), brokenGateway...)
	steps := s.status(r.name).cluster(r.of("a")).Steps
	require.Len(s.t, steps, 1)
	assert.Equal(s.t, "check gateway", steps[0].Subject)
	assert.Contains(s.t, steps[0].Reason, "mesh/gateway")

	s.terminate(r.workflowID(model.RolloutWorkflow, "a"), r.workflowID(model.ClusterWorkflow, "a"))
	r.checks = []check{gatewayCheck.within(shortly)}
	r.start().endsAs("halted", "failed", "pending")
	assert.Equal(s.t, r.all("a"), r.written())
}

func confirmedRecheck(s *story) {
	r := s.steer("asked", 1, istioWish).checked(gatewayCheck.within(shortly))
	r.spoil(r.of("a"), 0)
	r.start().endsAs("halted", "failed")
	r.note()
	s.says(s.applyAndConfirm(1, r.fleetFile()), append([]string{"Check 1 cluster?"}, brokenGateway...)...)

	s.furnish(r.of("a"))
	r.note()
	s.applyAndConfirm(0, r.fleetFile())
	r.endsAs("succeeded", "unchanged")
	reads := len(r.readsOf("a", gatewayCheck))
	s.says(s.applyAndConfirm(0, r.fleetFile()), "No changes: 1 cluster")
	r.start().endsAs("succeeded", "unchanged")
	assert.Len(s.t, r.readsOf("a", gatewayCheck), reads, "a cluster that has passed is not checked again")
	s.wrote(r.of("a"), "update istio 1.11")
}

// On each cloud one cluster passes, and one has a node that never shows the change.
func checksOnEveryCloud(s *story) {
	var targets []string
	for _, cloud := range []string{simulator.CloudIBM, simulator.CloudCivo, simulator.CloudRancher} {
		pools := []simulator.Pool{{Name: "edge", Size: 2, Labels: map[string]string{"tier": "old"}}}
		s.must(s.sim.AddCluster(cloud, simulator.Cluster{Name: "every-" + cloud, Pools: pools}))
		s.must(s.sim.AddCluster(cloud, simulator.Cluster{Name: "lagging-" + cloud, Pools: pools, OpenShift: cloud == simulator.CloudIBM}))
		s.furnish("every-" + cloud)
		s.furnish("lagging-" + cloud)
		targets = append(targets, fmt.Sprintf(`
- {provider: %s, select: {names: [every-*]}, pools: {edge: {labels: {tier: new}, verify: nodes}}, checks: %s}
- {provider: %[1]s, select: {names: [lagging-*]}, pools: {edge: {labels: {tier: new}, verify: nodes, timeout: 10s}}}`, cloud, checksOf(gatewayCheck, errorsCheck)))
	}
	s.sim.MustInject(simulator.Fault{Kind: simulator.StaleNode, Cluster: "lagging-ibm"})
	s.sim.MustInject(simulator.Fault{Kind: simulator.StaleNode, Cluster: "lagging-civo"})
	s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Cluster: "lagging-rancher", Operation: simulator.OpNode})
	file := s.fleet("every", "rollout: {waves: [], maxFailures: 100%}\ntargets:"+strings.Join(targets, ""))
	ending := s.rolloutIn(s.starter(1, "apply", "--yes", "--output", "json", "-f", file))
	assert.Equal(s.t, []string{"every-civo", "every-ibm", "every-rancher"}, ending.named("changed"), "%+v", ending)
	assert.Equal(s.t, []string{"lagging-civo", "lagging-ibm", "lagging-rancher"}, ending.named("failed"))
	for _, name := range ending.named("changed") {
		var passed []string
		for _, read := range ending.cluster(name).Checks {
			passed = append(passed, read.Subject+": "+read.Verdict)
		}
		assert.Subset(s.t, passed, []string{"check gateway: pass", "check errors: pass"}, name)
	}
	for name, node := range map[string]string{"lagging-ibm": "lagging-ibm-edge-1", "lagging-civo": "lagging-civo-edge-1", "lagging-rancher": s.sim.Cluster("lagging-rancher").Pool("edge").Nodes[0].Name} {
		assert.Contains(s.t, ending.cluster(name).Reason, node)
	}
	for _, read := range s.sim.Reads("") {
		assert.Equal(s.t, http.MethodGet, read.Method, read.Asked)
	}
}

func neverPassing(s *story) {
	r := s.steer("murky", 4, istioWish).checked(gatewayCheck.within(shortly), errorsCheck.within(shortly)).staged("maxFailures: 100%")
	forbidden := afterTheBaseline(simulator.Error, simulator.OpKubernetes)
	forbidden.Status, forbidden.Route = http.StatusForbidden, "{name}"
	r.inject("a", afterTheBaseline(simulator.Flapping, simulator.OpKubernetes))
	r.inject("b", afterTheBaseline(simulator.StaleStatus, simulator.OpKubernetes))
	r.inject("c", afterTheBaseline(simulator.PartialAnswer, simulator.OpQuery))
	r.inject("d", forbidden)
	ending := r.start().endsAs("incomplete", "failed", "failed", "failed", "failed")
	for letter, code := range map[string]string{"a": "notReady", "b": "stale", "c": "partial", "d": "forbidden"} {
		checks := ending.cluster(r.of(letter)).Checks
		assert.True(s.t, slices.ContainsFunc(checks, func(read reading) bool { return read.Code == code }), "%s is not among %+v", code, checks)
		s.wrote(r.of(letter), "update istio 1.11")
	}
}

// Workflow tasks are left out of the count, as a busy server may repeat one.
func readsAddNoHistory(s *story) {
	events := map[int]int{}
	few, many := s.steer("few", 1, istioWish).checked(gatewayCheck.passing(1)).start(), s.steer("many", 1, istioWish).checked(gatewayCheck.passing(8)).start()
	for passes, r := range map[int]*steered{1: few, 8: many} {
		r.endsAs("succeeded", "changed")
		assert.Len(s.t, r.readsOf("a", gatewayCheck), 1+passes)
		history := s.connection().GetWorkflowHistory(s.soon(), r.workflowID(model.ClusterWorkflow, "a"), "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for history.HasNext() {
			event, err := history.Next()
			s.must(err)
			if !strings.HasPrefix(event.GetEventType().String(), "WorkflowTask") {
				events[passes]++
			}
		}
	}
	assert.Equal(s.t, events[1], events[8])
}
