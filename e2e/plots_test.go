package e2e

import (
	"net/http"
	"slices"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// plots has the longest first, so that a short run does not wait for them at its end.
var plots = []struct {
	name string
	play func(episode)
}{
	{"failed check put back", episode.failedCheckPutBack},
	{"rolled back by hand", episode.rolledBack},
	{"chart put back", episode.chartRolledBack},
	{"unhealthy put back", episode.unhealthyPutBack},
	{"unknown not put back", episode.unknownStays},
	{"stuck add-on", episode.stuck},
	{"slow requests", episode.slowRequests},
	{"dead disable and abort", episode.deadDisable},
	{"late disable", episode.lateDisable},
	{"failing check", episode.failingCheck},
	{"unknown check", episode.unknownCheck},
	{"flapping check", episode.flappingCheck},
	{"frozen between clusters", episode.frozenBetweenClusters},
	{"frozen before an approval", episode.frozenBeforeAnApproval},
	{"frozen from the start", episode.frozenFromTheStart},
	{"enable by hand", episode.enableByHand},
	{"differing old labels", func(e episode) { e.throughGates(tierWish) }},
	{"denied canary", episode.deniedCanary},
	{"failing canary", func(e episode) { e.inject("a", spoiled); e.throughGates(istioWish) }},
	{"reverted canary", episode.revertedCanary},
	{"rollout terminated", func(e episode) { e.terminate(e.midReinstall(model.RolloutWorkflow)) }},
	{"cluster terminated", episode.clusterTerminated},
	{"add-on terminated", func(e episode) { e.terminate(e.midReinstall(model.AddonWorkflow)) }},
	{"rollout reset", func(e episode) { e.reset(e.midReinstall(model.RolloutWorkflow), e.anyTask) }},
	{"cluster reset", func(e episode) { e.reset(e.midReinstall(model.ClusterWorkflow), e.anyTask) }},
	{"add-on reset", func(e episode) { e.reset(e.midReinstall(model.AddonWorkflow), e.anyTask) }},
	{"large settings", episode.largeSettings},
	{"non-ASCII pool", episode.nonASCIIPool},
	{"endless 429s and abort", episode.throttledAbort},
}

// throughGates approves at some moment before or after the canary's soak.
func (e episode) throughGates(wish judge.Claim) {
	e.wish(wish).staged("maxFailures: 100%, retryFor: 20s", judge.Wave{Name: "canary", Count: 1, Soak: 4 * time.Second}, guardedProd).start()
	e.await("a canary is written", func() bool { return len(e.written()) > 0 })
	e.dawdle(12 * time.Second)
	e.approveProd()
	e.await("it closes", e.closed)
}

// deniedCanary has no other cluster that could stand in.
func (e episode) deniedCanary() {
	e.inject("a", deniedWrites)
	e.wish(istioWish).staged("maxFailures: 100%, retryFor: 10s", judge.Wave{Name: "dev", Clusters: e.all("a")}).start()
	e.await("it closes", e.closed)
}

func (e episode) revertedCanary() {
	e.wish(istioWish).staged("maxFailures: 100%, retryFor: 20s", judge.Wave{Name: "canary", Count: 1, Soak: 12 * time.Second}).start()
	e.awaitWaiting("soak")
	if written := e.written(); len(written) == 1 {
		e.must(e.sim.SetAddon(written[0], simulator.Addon{Name: "istio", Version: "1.10"}))
	}
}

// throughChecks has the first cluster alone in its wave, so that the others hang on its checks.
func (e episode) throughChecks(soak time.Duration) *steered {
	const timeout = 6 * time.Second
	return e.wish(istioWish).checked(gatewayCheck.within(timeout), errorsCheck.within(timeout)).
		staged("maxFailures: 100%, retryFor: 10s", judge.Wave{Name: "dev", Clusters: e.all("a"), Soak: soak})
}

// failingCheck breaks the first cluster at once or in its soak, and then runs again.
func (e episode) failingCheck() {
	e.throughChecks(8 * time.Second)
	e.spoil(e.of("a"), time.Duration(e.dice.IntN(2))*6*time.Second)
	e.start().end()
	e.start()
}

func (e episode) flappingCheck() {
	e.inject("a", afterTheBaseline(simulator.Flapping, simulator.OpKubernetes))
	e.throughChecks(0).start().await("it closes", e.closed)
}

// unknownCheck blinds a check from the change on, or from the soak on.
func (e episode) unknownCheck() {
	blindings := []simulator.Fault{
		{Kind: simulator.StaleStatus}, {Kind: simulator.PartialAnswer}, {Kind: simulator.Down, Operation: simulator.OpQuery},
		{Kind: simulator.Error, Operation: simulator.OpKubernetes, Status: http.StatusForbidden},
	}
	e.throughChecks(6*time.Second).start().awaitSent("a", simulator.OpUpdate)
	if e.dice.IntN(2) == 0 {
		e.awaitWaiting("soak")
	}
	e.inject("a", blindings[e.dice.IntN(len(blindings))])
	e.await("it closes", e.closed)
}

// getStuck returns once the old version has been refused too.
func (e episode) getStuck() {
	e.inject("a", simulator.Fault{Kind: simulator.Refuse})
	e.wish(driverWish).staged("concurrency: 2, maxFailures: 100%").start()
	e.await("the way back is refused", func() bool {
		return slices.ContainsFunc(e.sent("a", simulator.OpEnable), func(w simulator.Write) bool { return w.Version == "3.0.0" && w.Fault == simulator.Refuse })
	})
}

// stuck frees a place for the third cluster once the rollout must know of the first.
func (e episode) stuck() {
	held := e.holdEnable("b")
	e.getStuck()
	time.Sleep(e.lag)
	e.sim.Clear(held)
	e.await("the second is back", func() bool { return e.sim.Cluster(e.of("b")).Addon(driver).Health == simulator.Normal })
	time.Sleep(6 * time.Second)
}

func (e episode) enableByHand() {
	e.getStuck()
	if e.sim.Cluster(e.of("a")).Addon(driver).Health == simulator.Absent {
		e.steered.enableByHand(e.of("a"), "3.0.1")
	}
	e.await("it closes", e.closed)
}

func (e episode) slowRequests() {
	e.wish(driverWish).start().awaitSent("a", simulator.OpDisable)
	e.inject("a", simulator.Fault{Kind: simulator.Delay, Delay: 6 * time.Second})
	e.await("an enable gets through", func() bool {
		return slices.ContainsFunc(e.sent("a", simulator.OpEnable), func(w simulator.Write) bool { return w.Applied })
	})
}

func (e episode) deadDisable() {
	e.inject("a", deadDisable)
	e.wish(driverWish).staged("concurrency: 1").start().awaitSent("a", simulator.OpDisable)
	e.abort()
	recovery := time.Now().Add(e.lag + 10*time.Second)
	e.await("the cloud recovers", func() bool { return time.Now().After(recovery) })
}

// lateDisable lands at the end of the grace of the story's accounts, the latest that Refit watches for.
func (e episode) lateDisable() {
	const delay = 6 * time.Second
	for _, letter := range []string{"a", "b", "c"} {
		e.inject(letter, simulator.Fault{Kind: simulator.LateWrite, Operation: simulator.OpDisable, Times: 1, Delay: delay})
	}
	e.wish(driverWish).start().await("it closes", e.closed)
}

// midReinstall returns the ID of a workflow at some moment after the first cluster's disable. If another
// fault has struck that disable, the run that takes over cannot know, and waits for it until the add-on's timeout.
func (e episode) midReinstall(workflowType string) (workflowID string) {
	e.timeout = 2 * time.Minute
	e.wish(driverWish).staged("concurrency: 2, maxFailures: 100%").start().awaitSent("a", simulator.OpDisable)
	e.dawdle(3 * time.Second)
	return e.workflowID(workflowType, "a")
}

// clusterTerminated sends another rollout after the orphaned add-on, which must wait for it.
func (e episode) clusterTerminated() {
	e.holdEnable("a")
	e.terminate(e.midReinstall(model.ClusterWorkflow))
	other := e.begin("label", "--cluster", e.of("a"), "--pool", "edge", "tier=new", "--yes")
	time.Sleep(6 * time.Second)
	e.heal()
	_, err := other.Wait(e.soon())
	e.must(err)
}

func (e episode) largeSettings() {
	e.throughGates(judge.Claim{Addon: trustStore.Name, Version: trustStore.Version, Settings: map[string]string{"bundle": noise(150_000)}})
}

func (e episode) nonASCIIPool() {
	const pool = "größe-池"
	for _, cluster := range e.clusters {
		e.must(e.sim.SetPool(cluster, simulator.Pool{Name: pool}))
	}
	e.wish(judge.Claim{Pool: pool, Labels: tierWish.Labels}).start()
}

// throttledAbort is on Civo, as it stalls a whole API and the other episodes are on IBM.
func (e episode) throttledAbort() {
	e.cloud, e.clusters = simulator.CloudCivo, nil
	e.name += "-civo"
	e.add()
	fault := throttled
	fault.Cloud = e.cloud
	e.faults = append(e.faults, e.sim.MustInject(fault))
	e.wish(tierWish).start()
	e.dawdle(4 * time.Second)
	e.abort()
	e.await("it closes", e.closed)
}
