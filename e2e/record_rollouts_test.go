package e2e

import (
	"fmt"
	"net/http"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// What a route's clusters have, and what it wishes for them.
const (
	hasIstio   = "addons: [" + oldIstio + "]"
	hasDriver  = "addons: [" + oldDriver + "]"
	hasBoth    = "addons: [" + oldDriver + ", " + oldIstio + "]"
	hasNewTier = "pools: [{name: edge, labels: {tier: web}}]"

	newIstio  = "addons: {istio: '1.11'}"
	newDriver = "addons: {" + driver + ": 3.0.1}"
	newOfEach = "addons: {istio: {version: '1.11', ifInstalled: true}, " + driver + ": {version: 3.0.1, ifInstalled: true}}"
	newTier   = "pools: {edge: {labels: {tier: web}}}"

	noWaves        = "waves: []"
	canaryThenProd = "waves: [{name: canary, count: 1}, {name: prod, approval: true}]"
)

var healthyIstio = simulator.Addon{Name: "istio"}

var waveRoutes = routes{
	"canaries": canariesRoute,
	"labels": func(r *route) {
		for suffix, old := range map[string]string{"a b": "one", "c": "two", "d e": "three"} {
			r.add(suffix, "pools: [{name: edge, labels: {tier: "+old+"}}]")
		}
		r.start(newTier, canaryThenProd)
		r.holdWaiting()
		r.control("approve", "prod")
		r.end()
	},
	// Seven of ten clusters need the change, so no percentage comes out even.
	"percent": func(r *route) {
		r.add("a c d f g i j", markedPool)
		r.add("b e h", hasNewTier)
		r.start(newTier, "concurrency: 25%, waves: [{name: few, count: 25%}, {name: more, count: 45%, concurrency: 60%, approval: true}]")
		r.holdWaiting()
		r.control("approve", "more")
		r.end()
	},
	"budget": func(r *route) {
		r.add("a c d f g i j", markedPool)
		r.add("b e h", hasNewTier)
		r.fault("a", simulator.Fault{Kind: simulator.Refuse, Operation: simulator.OpPool})
		r.fault("f", simulator.Fault{Kind: simulator.Refuse, Operation: simulator.OpPool})
		r.fault("c", simulator.Fault{Kind: simulator.Delay, Operation: simulator.OpPool, Delay: 8 * time.Second})
		r.complete(newTier, "concurrency: 25%, maxFailures: 25%, "+noWaves)
	},
	"defaults": func(r *route) {
		r.add("a b c d e f g h i j k l", markedPool)
		r.start(newTier, "")
		r.holdWaiting()
		r.end()
	},
	"selected": func(r *route) {
		r.add("a b c d e", markedPool)
		r.start(newTier, `concurrency: 1, waves: [{name: dev, count: 1, select: {names: ["*-c", "*-d"]}},
  {name: empty, approval: true, select: {names: [none-*]}}, {name: staging, concurrency: 2, select: {names: ["*-b", "*-d", "*-e"]}}]`)
		r.holdWaiting()
		r.control("approve", "empty")
		r.end()
	},
	"denied": func(r *route) {
		r.add("a b c", markedPool)
		r.fault("a", simulator.Fault{Kind: simulator.Error, Operation: simulator.OpPool, Status: http.StatusForbidden})
		r.start(newTier, "waves: [{name: canary, count: 1}]")
		r.endOrAbort()
	},
	"failed": func(r *route) {
		r.add("a b c", markedPool)
		r.fault("a", simulator.Fault{Kind: simulator.Refuse, Operation: simulator.OpPool})
		r.start(newTier, "maxFailures: 1, waves: [{name: canary, count: 1, soak: 5s}]")
		r.endOrAbort()
	},
	"suspect": func(r *route) {
		r.add("a b", hasIstio)
		r.add("c", "addons: [{name: istio, version: '1.11', health: updating}]")
		r.start(newIstio, "waves: [{name: canary, count: 2}]")
		r.await("runs a cluster", func(now rollout) bool { return now.Counts.Running > 0 })
		r.hold()
		r.drift("c", healthyIstio)
		r.end()
	},
	"unmended": func(r *route) {
		r.add("a", hasIstio)
		r.add("b", "addons: [{name: istio, version: '1.11', health: critical}]")
		r.complete(newIstio, noWaves)
	},
}

func canariesRoute(r *route) {
	r.add("a b f", hasIstio)
	r.add("c d", hasDriver)
	r.add("e", "addons: [{name: istio, version: '1.11'}]")
	r.detach(r.fleet(r.name, fmt.Sprintf(`targets:
- {provider: ibm, select: {names: [%s]}, %s}
- {provider: ibm, select: {names: [%s]}, addons: {istio: latest}}
rollout: {waves: [{name: canary, count: 1}, {name: second, count: 1}, {name: prod, approval: true}]}`, r.of("*"), newOfEach, r.of("f"))))
	r.await("runs a cluster", func(now rollout) bool { return now.Counts.Running > 0 })
	r.hold()
	r.control("approve", "prod")
	r.end()
}

var gateRoutes = routes{
	"window": func(r *route) {
		r.add("a b c", markedPool)
		now := time.Now().UTC()
		from := func(start time.Duration) string {
			return fmt.Sprintf(`windows: [{from: "%s", to: "%s"}]`, now.Add(start).Format("15:04"), now.Add(time.Hour).Format("15:04"))
		}
		r.start(newTier, from(100*time.Second)+", waves: [{name: canary, count: 1, "+from(-time.Hour)+"}]")
		r.end()
	},
	"shut": func(r *route) {
		r.add("a b", markedPool)
		later := func(d time.Duration) string { return time.Now().UTC().Add(d).Format("15:04") }
		r.start(newTier, fmt.Sprintf(`waves: [{name: canary, count: 1}, {name: prod, windows: [{from: "%s", to: "%s"}]}]`, later(time.Hour), later(2*time.Hour)))
		r.holdWaiting()
		r.abort()
	},
	"frozen": func(r *route) {
		r.add("a", markedPool)
		r.schedule(newTier, "freezes: [{from: 2020-01-01, to: "+time.Now().AddDate(0, 0, 7).Format(time.DateOnly)+"}]")
		r.holdWaiting()
		r.control("pause")
		r.control("resume")
		r.must(r.client.CancelWorkflow(r.soon(), model.RolloutID(r.name), ""))
	},
	"scheduled": func(r *route) {
		r.add("a", hasIstio)
		r.fault("a", simulator.Fault{Kind: simulator.BadVersion})
		r.schedule("addons: {'*': latest}", "")
		r.end()
	},
	"soaked": func(r *route) {
		r.add("a b c d", hasIstio+", "+markedPool)
		r.fault("a", simulator.Fault{Kind: simulator.BadVersion})
		r.start(newIstio+", "+newTier, "maxFailures: 1, waves: [{name: canary, count: 2, soak: 22s}, {name: last, count: 5, soak: 1h}]")
		r.holdWaiting()
		r.end()
	},
	"doubted": func(r *route) {
		r.soakCanary("15s", "1h")
		r.drift("a", simulator.Addon{Name: "istio", Health: simulator.Updating})
		time.Sleep(22 * time.Second)
		r.hold()
		r.drift("a", healthyIstio)
		r.end()
	},
	"sickened": func(r *route) {
		r.soakCanary("30s", "1h")
		r.drift("a", simulator.Addon{Name: "istio", Health: simulator.Critical})
		r.end()
	},
	"unproven": func(r *route) {
		r.soakCanary("15s", "8s")
		r.fault("a", simulator.Fault{Kind: simulator.Down})
		r.end()
	},
	"needless": func(r *route) {
		r.soakCanary("1h", "1h")
		r.control("skip", r.of("b"))
		r.end()
	},
	"steered": func(r *route) {
		r.add("a b c d", hasIstio)
		r.slow("a")
		r.start(newIstio, "waves: [{name: canary, count: 1}, {name: second, count: 1}, {name: prod, approval: true}]")
		r.awaitSent("a", simulator.OpUpdate)
		r.control("pause")
		r.control("pause")
		r.drift("a", healthyIstio)
		r.holdWaiting()
		r.control("skip", r.of("b"))
		r.control("approve", "prod")
		r.control("resume")
		r.end()
	},
}

func (r *route) soakCanary(soak, retryFor string) {
	r.add("a b", hasIstio)
	r.start(newIstio, "maxFailures: 1, retryFor: "+retryFor+", waves: [{name: canary, count: 1, soak: "+soak+"}]")
	r.await("soaks", waits)
}

// distantSchedule is half a year away, so that only a trigger fires it.
func distantSchedule() string {
	return "schedule: {cron: '0 22 1 " + time.Now().AddDate(0, 6, 0).Format("Jan") + " *'}"
}

// schedule sets the route's schedule, and fires it.
func (r *route) schedule(wishes, rollout string) {
	r.starter(0, "schedule", "set", "--yes", "-f", r.fleet(r.name,
		fmt.Sprintf("targets: [{provider: ibm, select: {names: [%s]}, %s}]\nrollout: {%s}\n%s", r.of("*"), wishes, rollout, distantSchedule())))
	r.starter(0, "schedule", "trigger", r.name)
	r.poll("the schedule fires", func() bool {
		_, err := r.client.DescribeWorkflowExecution(r.soon(), model.RolloutID(r.name), "")
		return err == nil
	})
}

func setsAside(now rollout) bool { return now.Counts.SetAside > 0 }

var setAsideRoutes = routes{
	"locked": func(r *route) {
		r.add("a b c", hasIstio+", "+markedPool)
		r.lock("a")
		r.start(newTier, "waves: [{name: canary, count: 1}]")
		r.await("changes the others", func(now rollout) bool { return now.Counts.Changed == 2 })
		r.hold()
		r.drift("a", healthyIstio)
		r.end()
	},
	"lone": func(r *route) {
		r.add("a b", hasIstio+", "+markedPool)
		r.lock("a")
		r.start(newTier, `waves: [{name: canary, select: {names: ["*-a"]}}]`)
		r.await("sets its canary aside", setsAside)
		time.Sleep(6 * time.Second)
		r.hold()
		r.drift("a", healthyIstio)
		r.end()
	},
	"unread": func(r *route) {
		r.add("a b c", markedPool)
		r.fault("a", simulator.Fault{Kind: simulator.Down})
		down := r.fault("b", simulator.Fault{Kind: simulator.Down})
		r.start(newTier, "retryFor: 40s, waves: [{name: canary, count: 1}]")
		r.await("sets a cluster aside", setsAside)
		r.hold()
		r.sim.Clear(down)
		r.end()
	},
	"unreachable": func(r *route) {
		r.add("a b", hasIstio+", "+markedPool)
		r.start(newIstio+", "+newTier, "waves: [{name: prod, approval: true}]")
		r.await("waits", waits)
		down := r.fault("a", simulator.Fault{Kind: simulator.Down, Operation: simulator.OpPools})
		r.control("approve", "prod")
		r.awaitSent("a", simulator.OpUpdate)
		r.awaitClosed("cluster/ibm/" + r.of("a"))
		r.hold()
		r.sim.Clear(down)
		r.end()
	},
	"missing": func(r *route) { r.complete(newIstio, "") },
}

// lock has another rollout hold the cluster until its Istio turns healthy.
func (r *route) lock(suffix string) {
	r.slow(suffix)
	r.detach(r.wish("ibm", r.of(suffix), newIstio))
	r.awaitSent(suffix, simulator.OpUpdate)
}

var longRoutes = routes{
	"inherited": inheritedRoute,
	"carried":   carriedRoute,
	"cut": func(r *route) {
		r.add("a b", hasIstio)
		r.slow("a")
		r.start(newIstio, "concurrency: 1, "+noWaves)
		r.awaitSent("a", simulator.OpUpdate)
		r.outgrowRollout()
		r.abort()
	},
}

// inheritedRoute continues as new over two running clusters. One finishes, and the other is terminated.
func inheritedRoute(r *route) {
	r.add("a b c", hasIstio)
	r.slow("a")
	r.slow("b")
	r.start(newIstio, "concurrency: 2, maxFailures: 1, "+noWaves)
	r.awaitSent("a", simulator.OpUpdate)
	r.awaitSent("b", simulator.OpUpdate)
	r.outgrowRollout()
	r.hold()
	r.terminate("cluster/ibm/" + r.of("b"))
	r.drift("a", healthyIstio)
	r.drift("b", healthyIstio)
	r.end()
}

// carriedRoute continues as new in a soak, and again at an approval.
func carriedRoute(r *route) {
	r.add("a b c", markedPool)
	r.start(newTier, "waves: [{name: canary, count: 1, soak: 25s}, {name: prod, approval: true}]")
	r.await("soaks", waits)
	r.control("skip", r.of("c"))
	r.outgrowRollout()
	r.hold()
	r.await("needs approval", func(now rollout) bool { return waits(now) && now.Waiting.Until.IsZero() })
	r.outgrowRollout()
	r.hold()
	r.control("approve", "prod")
	r.end()
}

// limitedRoutes run at two requests a second, which allows two reinstalls at once.
var limitedRoutes = routes{
	"limited": func(r *route) {
		r.add("a b c", hasDriver)
		r.add("d", hasIstio)
		r.add("e f", "")
		r.start(newOfEach, noWaves)
		r.awaitSent("a", simulator.OpDisable)
		r.hold()
		r.end()
	},
}

var encryptedRoutes = routes{
	"canaries": canariesRoute,
	"carried":  carriedRoute,
	"cleared":  clearedRoute,
	"repaired": repairedRoute,
	"rerun":    rerunRoute,
	// The survey takes many batches, and payloads are large enough to be compressed.
	"large": func(r *route) {
		r.add("a", markedPool)
		r.add("b", "count: 320, "+hasNewTier)
		r.complete(newTier, noWaves)
	},
}
