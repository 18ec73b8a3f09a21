package e2e

import (
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// checkRoutes need a release that has checks.
var checkRoutes = routes{
	"passed": func(r *route) {
		r.addFurnishedPair(hasIstio + ", " + markedPool)
		r.start(newIstio+", "+verifiedTier+withChecks(gatewayCheck, errorsCheck), "waves: [{name: canary, count: 1, soak: 10s}]")
		r.holdWaiting()
		r.end()
	},
	// The second run fails at the same cluster, and the third finds it mended.
	"caught": func(r *route) {
		r.addFurnishedPair(hasIstio)
		r.spoil(r.of("a"), 0)
		wishes := newIstio + withChecks(gatewayCheck.within(shortly))
		r.complete(wishes, "waves: [{name: canary, count: 1}]")
		r.complete(wishes, "waves: [{name: canary, count: 1}]")
		r.furnish(r.of("a"))
		r.complete(wishes, "waves: [{name: canary, count: 1}]")
	},
	"ailing": func(r *route) {
		r.addFurnishedPair(hasIstio)
		r.fault("a", simulator.Fault{Kind: simulator.Unready})
		r.start(newIstio+withChecks(gatewayCheck), "retryFor: 20s, "+noWaves)
		r.await("sets a cluster aside", setsAside)
		r.hold()
		r.end()
	},
	// A check is unknown for a part of the soak, and then fails.
	"wavered": func(r *route) {
		r.addFurnishedPair(hasIstio)
		r.start(newIstio+withChecks(gatewayCheck), "waves: [{name: canary, count: 1, soak: 40s}]")
		r.await("soaks", waits)
		stale := r.fault("a", simulator.Fault{Kind: simulator.StaleStatus})
		time.Sleep(12 * time.Second)
		r.hold()
		r.sim.Clear(stale)
		time.Sleep(5 * time.Second)
		r.spoil(r.of("a"), 0)
		r.end()
	},
	"interrupted": func(r *route) {
		r.addFurnishedPair(hasIstio)
		r.spoil(r.of("a"), 0)
		r.start(newIstio+withChecks(gatewayCheck), "waves: [{name: canary, count: 1}]")
		r.awaitSent("a", simulator.OpUpdate)
		r.awaitClosed("addon/ibm/" + r.of("a") + "/istio")
		r.outgrowRollout()
		r.hold()
		r.abort()
	},
	"lagging": func(r *route) {
		r.add("a", markedPool)
		stale := r.fault("a", simulator.Fault{Kind: simulator.StaleNode})
		r.start(verifiedTier, noWaves)
		r.awaitSent("a", simulator.OpPool)
		r.hold()
		r.terminate(model.RolloutID(r.name))
		r.sim.Clear(stale)
		r.awaitClosed("cluster/ibm/" + r.of("a"))
		r.complete(verifiedTier, noWaves)
	},
}

const verifiedTier = "pools: {edge: {labels: {tier: web}, verify: nodes}}"

func withChecks(checks ...check) string { return ", checks: " + string(checksOf(checks...)) }

// addFurnishedPair adds the clusters a and b.
func (r *route) addFurnishedPair(keys string) {
	r.add("a b", keys)
	r.furnish(r.of("a"))
	r.furnish(r.of("b"))
}
