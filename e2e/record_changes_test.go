package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

const (
	hasEverything = "addons: [" + oldDriver + ", " + oldIstio + ", {name: debug-tool, version: 2.0.0}], " + markedPool
	everything    = "addons: {istio: '1.12', " + driver + ": 3.0.1, debug-tool: absent, static-route: present}, pools: {edge: {labels: {}}}"
	hasLadder     = "addons: [{name: ladder, version: '1.0'}]"
)

var changeRoutes = routes{
	"everything": func(r *route) {
		r.add("a", hasEverything)
		r.complete(everything, "")
		r.complete(everything, "")
	},
	"civo": func(r *route) {
		r.addOn("civo", "a", markedPool)
		for _, wishes := range []string{"addons: {mariadb: {plan: 5GB}}, pools: {edge: {taints: []}}", "addons: {mariadb: absent}"} {
			r.detach(r.wishing("civo", wishes, ""))
			r.end()
		}
	},
	"rancher": func(r *route) {
		r.addOn("rancher", "a", oldLogging+", "+markedPool)
		r.fault("a", simulator.Fault{Kind: simulator.BadVersion, Times: 1})
		const upgrade = "addons: {logging: {version: 2.0.0, settings: {debug: true}}}, pools: {edge: {labels: {}}}"
		for _, wishes := range []string{upgrade, upgrade, "addons: {logging: {version: 2.0.0, settings: {debug: false}}}", "addons: {logging: absent}"} {
			r.detach(r.wishing("rancher", wishes, ""))
			r.end()
		}
	},
	"lost": func(r *route) {
		r.add("a", hasEverything)
		r.add("b", hasIstio)
		r.fault("a", simulator.Fault{Kind: simulator.LostReply})
		r.fault("b", simulator.Fault{Kind: simulator.Error, Operation: simulator.OpUpdate, Times: 4})
		r.start("addons: {istio: '1.11', "+driver+": {version: 3.0.1, ifInstalled: true}, debug-tool: absent}, pools: {'*': {labels: {}}}", noWaves)
		r.awaitSent("b", simulator.OpUpdate)
		r.hold()
		r.end()
	},
	"faults": func(r *route) {
		r.add("a b c", hasIstio+", "+markedPool)
		r.fault("a", simulator.Fault{Kind: simulator.BadVersion})
		r.fault("b", simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpPool})
		r.slow("c")
		r.start("addons: {istio: {version: '1.11', timeout: 15s}}, "+newTier, "maxFailures: 100%, "+noWaves)
		r.awaitSent("b", simulator.OpPool)
		r.hold()
		r.end()
	},
	"part": func(r *route) {
		r.add("a", markedPool)
		r.fault("a", simulator.Fault{Kind: simulator.Error, Route: "setWorkerPoolTaints", Status: http.StatusForbidden})
		r.complete("pools: {edge: {labels: {tier: new}, taints: ['spot:NoSchedule']}}", noWaves)
	},
	"steps": func(r *route) {
		r.add("a", hasLadder)
		r.add("b", "addons: [{name: ladder, version: '1.3'}]")
		r.start("addons: {ladder: '1.4'}", "concurrency: 1, "+noWaves)
		r.awaitSent("a", simulator.OpUpdate)
		r.hold()
		r.end()
	},
	"short": func(r *route) {
		r.add("a", "addons: [{name: ladder, version: '1.3'}]")
		r.complete("addons: {'*': latest}", noWaves)
		r.complete("addons: {ladder: '2.0'}", noWaves)
	},
	"overtaken": overtakenRoute,
	// Only the cloud knows that the gateway needs the route.
	"reordered": func(r *route) {
		r.add("a", "")
		r.fault("a", simulator.Fault{Kind: simulator.Delay, Addon: "static-route", Delay: 6 * time.Second})
		r.start("addons: {gateway: present, static-route: present}", noWaves)
		r.awaitSent("a", simulator.OpEnable)
		r.hold()
		r.end()
	},
	"ordered": func(r *route) {
		r.add("a b", hasIstio+", "+markedPool)
		r.fault("b", simulator.Fault{Kind: simulator.Error, Addon: "istio", Status: http.StatusForbidden})
		r.complete("addons: {debug-tool: {after: [istio]}, istio: '1.11', gateway: present}, "+newTier, "maxFailures: 100%, "+noWaves)
	},
	"aborted": func(r *route) {
		r.add("a b", hasEverything)
		early := r.fault("a", simulator.Fault{Kind: simulator.Refuse, Code: "E7b85"})
		r.fault("a", simulator.Fault{Kind: simulator.SlowChange, Addon: "istio", Delay: time.Hour})
		r.start("addons: {istio: '1.11', "+driver+": 3.0.1}, "+newTier, "")
		r.awaitSent("a", simulator.OpEnable)
		r.hold()
		r.control("abort", "--yes")
		r.await("stops", func(now rollout) bool { return now.Phase == "stopping" })
		r.hold()
		r.sim.Clear(early)
		r.end()
	},
}

// overtakenRoute has someone else change each add-on between the plan and the write.
func overtakenRoute(r *route) {
	r.add("a b c d e f", hasLadder)
	r.detach(r.fleet(r.name, `targets:
- {provider: ibm, select: {names: [`+r.of("*")+`]}, addons: {ladder: "1.2"}}
- {provider: ibm, select: {names: [`+r.of("f")+`]}, addons: {ladder: {version: "1.2", ifInstalled: true}}}
rollout: {maxFailures: 100%, waves: [{name: prod, approval: true}]}`))
	r.await("waits", waits)
	for suffix, addon := range map[string]simulator.Addon{
		"a": {Version: "1.1"}, "b": {Version: "1.2"}, "c": {Version: "1.3"},
		"d": {Version: "1.1", BusyFor: 20 * time.Second}, "e": {Health: simulator.Absent}, "f": {Health: simulator.Absent},
	} {
		addon.Name = "ladder"
		r.drift(suffix, addon)
	}
	r.control("approve", "prod")
	r.end()
}

var reinstallRoutes = routes{
	"cleared":  clearedRoute,
	"repaired": repairedRoute,
	"rerun":    rerunRoute,
	"released": func(r *route) {
		r.stick()
		r.repair(0, r.of("a"), "--release")
		r.end()
	},
	"restored": func(r *route) {
		r.abandonStuck()
		// Under load, the first release can take the terminated run's complaint for the repair's, and exit early.
		_, err := r.Starter(r.soon(), "repair", "--yes", "--cluster", r.of("a"), "--addon", driver)
		r.must(err)
		r.awaitClosed("cluster/ibm/" + r.of("a"))
	},
	"forgotten": func(r *route) {
		r.abandonStuck()
		r.repair(0, r.of("a"), "--release")
	},
	"outlasting": func(r *route) {
		faults := r.stick()
		r.outgrow("addon/ibm/"+r.of("a")+"/"+driver, func() {})
		r.hold()
		r.sim.Clear(faults...)
		r.end()
	},
	"spreading": func(r *route) {
		r.add("a b c", hasDriver)
		refusal := r.fault("a", simulator.Fault{Kind: simulator.Refuse})
		r.start(newDriver, "concurrency: 2, maxFailures: 1, "+noWaves)
		r.awaitDisabled(r.of("a"), "stuck")
		r.await("changes another cluster", func(now rollout) bool { return now.Counts.Changed > 0 })
		r.hold()
		r.sim.Clear(refusal)
		r.end()
	},
	"troubled": func(r *route) {
		r.add("a b c d e", hasDriver)
		r.fault("a", simulator.Fault{Kind: simulator.Refuse, Version: "3.0.1"})
		r.fault("b", simulator.Fault{Kind: simulator.Refuse, Operation: simulator.OpDisable})
		r.fault("c", simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpDisable, Times: 1})
		r.fault("d", simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpEnable, Times: 1})
		r.fault("e", simulator.Fault{Kind: simulator.BadVersion})
		r.start(newDriver, "maxFailures: 100%, "+noWaves)
		r.awaitSent("d", simulator.OpEnable)
		r.hold()
		r.end()
	},
	"lingering": func(r *route) {
		r.add("a", hasDriver)
		r.slow("a")
		r.start("addons: {"+driver+": {version: 3.0.1, timeout: 8s}}", "")
		r.awaitDisabled(r.of("a"), "stuck")
		r.hold()
		r.drift("a", simulator.Addon{Name: driver, Health: simulator.Absent})
		r.end()
	},
	"settings": func(r *route) {
		r.add("a", hasDriver)
		r.complete("addons: {"+driver+": {version: 3.0.0, reinstall: allow, settings: {storageClass: silver}}}", "")
	},
}

// clearedRoute holds a reinstall that has cleared its saved settings, and then has another follow it.
func clearedRoute(r *route) {
	r.reachEnabled()
	r.hold()
	r.drift("a", simulator.Addon{Name: driver})
	r.end()
	r.complete("addons: {"+driver+": '4.0'}", "")
}

func repairedRoute(r *route) {
	r.stick()
	r.hold()
	r.repair(0, r.of("a"), "--version", "4.0")
	r.end()
}

func rerunRoute(r *route) {
	r.abandonStuck()
	r.complete(newDriver, "")
}

// reachEnabled takes a reinstall as far as the wait for its health.
func (r *route) reachEnabled() {
	r.add("a", hasDriver)
	r.fault("a", simulator.Fault{Kind: simulator.SlowChange, Operation: simulator.OpEnable, Delay: time.Hour, Times: 1})
	r.start(newDriver, "")
	r.awaitSent("a", simulator.OpEnable)
	r.awaitPolled(r.of("a"))
}

// stick starts a reinstall whose new and old versions are both refused.
func (r *route) stick() (faults []int) {
	r.add("a", hasDriver)
	for _, version := range []string{"3.0.0", "3.0.1"} {
		faults = append(faults, r.fault("a", simulator.Fault{Kind: simulator.Refuse, Version: version}))
	}
	r.start(newDriver, "")
	r.awaitSent("a", simulator.OpEnable)
	r.awaitDisabled(r.of("a"), "stuck")
	return faults
}

func (r *route) abandonStuck() {
	faults := r.stick()
	r.terminateAll(r.name, r.of("a"), driver)
	r.awaitDisabled(r.of("a"), "abandoned")
	r.sim.Clear(faults...)
}

// disabled is what `starter repair` lists, as "CLUSTER STATE".
func (s *story) disabled() (rows []string) {
	s.t.Helper()
	var listed struct {
		Disabled []struct {
			Cluster struct{ Name string }
			State   string
		}
	}
	s.must(json.Unmarshal([]byte(s.starter(0, "repair", "--output", "json").Stdout), &listed))
	for _, row := range listed.Disabled {
		rows = append(rows, row.Cluster.Name+" "+row.State)
	}
	return rows
}

func (s *story) awaitDisabled(cluster, state string) {
	s.t.Helper()
	s.poll(cluster+" is "+state, func() bool { return slices.Contains(s.disabled(), cluster+" "+state) })
}

// slowRoutes wait out limits that no fleet file can shorten.
var slowRoutes = routes{
	"stale": func(r *route) {
		r.add("a", hasDriver)
		r.start(newDriver, "waves: [{name: prod, approval: true}]")
		r.holdWaiting()
		time.Sleep(10*time.Minute + 10*time.Second) // until the catalog has to be read again
		r.control("approve", "prod")
		r.end()
	},
	"unanswered": func(r *route) {
		r.add("a", hasIstio)
		r.fault("a", simulator.Fault{Kind: simulator.Error, Operation: simulator.OpUpdate, For: 4 * time.Minute})
		r.complete(newIstio, "")
	},
	"timeout": func(r *route) {
		r.add("a", hasDriver)
		r.fault("a", simulator.Fault{Kind: simulator.SlowReply, Operation: simulator.AnyWrite, Delay: 20 * time.Second, Times: 2})
		r.complete(newDriver, "")
	},
}
