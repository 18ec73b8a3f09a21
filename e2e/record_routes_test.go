package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

// recordHistories takes each workflow down each of its routes.
func recordHistories(t *testing.T, release string) {
	world := ibmWorld
	for _, name := range []string{"routes", "faults", "stuck", "released", "abandoned", "aborted", "wave-1", "wave-2", "wave-3", "scheduled"} {
		world += "\n    - {name: " + name + ", id: " + name + ", addons: [" + oldDriver + ", " + oldIstio + ", {name: debug-tool, version: 2.0.0}], " + markedPool + "}"
	}
	s := newStory(t, world+civoWorld+"\n    - {name: blog, "+markedPool+"}"+rancherWorld+"\n    - {name: factory, "+oldLogging+", "+markedPool+"}")
	s.webhook()
	s.standalone()
	histories := archive(t, filepath.Join(release, "histories.zip"))

	s.takeClosedRoutes()
	finish := s.leaveRoutesOpen()
	s.saveHistories(histories, "open", s.openRuns())
	finish()
	closed, err := rig.AllRuns(s.soon(), s.temporal())
	s.must(err)
	s.saveHistories(histories, "closed", closed)
}

func (s *story) takeClosedRoutes() {
	const everything = "addons: {istio: '1.12', " + driver + ": 3.0.1, debug-tool: absent, static-route: present}, pools: {edge: {labels: {}}}"
	for range 2 {
		s.apply(0, s.wish("ibm", "routes", everything))
	}
	s.apply(0, s.wish("civo", "blog", "addons: {mariadb: {plan: 5GB}}, pools: {edge: {taints: []}}"))
	s.apply(1, s.wish("civo", "blog", "addons: {mariadb: absent}"))
	s.apply(0, s.wish("rancher", "factory", "addons: {logging: {version: 2.0.0, settings: {debug: true}}}, pools: {edge: {labels: {}}}"))
	s.apply(1, s.wish("ibm", "missing", everything))

	s.sim.MustInject(simulator.Fault{Kind: simulator.LostReply, Cluster: "faults", Times: 4})
	s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "faults", Version: "3.0.1"})
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "faults", Addon: "istio"})
	s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Cluster: "faults", Operation: simulator.OpPool})
	s.apply(1, s.wish("ibm", "faults", everything))
	s.apply(1, s.wish("ibm", "faults", "addons: {istio: '1.11'}"))
	s.apply(1, s.wish("ibm", "faults", "pools: {edge: {labels: {}}}"))

	s.abandon("abandoned")
	s.repair(0, "abandoned")
	s.apply(0, s.abandon("abandoned"))
	s.getStuck("released")
	s.repair(0, "released", "--release")

	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "scheduled"})
	s.starter(0, "schedule", "set", "--yes", "-f", s.fleet("scheduled", "targets: [{provider: ibm, select: {names: [scheduled]}, addons: {'*': latest}}]\nschedule: {cron: '0 22 * * sat'}"))
	s.starter(0, "schedule", "trigger", "scheduled")
	s.awaitSaying("Paused because", "schedule", "list")
}

// leaveRoutesOpen holds runs at each place where one can wait for long.
func (s *story) leaveRoutesOpen() (finish func()) {
	detach := func(file string) { s.starter(0, "apply", "--yes", "--detach", "-f", file) }
	s.getStuck("stuck")
	detach(s.fleet("locked", "targets: [{provider: ibm, select: {names: [stuck]}, addons: {istio: '1.11'}}]"))
	s.awaitSaying("locked by", "status", "locked")

	s.starter(0, "schedule", "set", "--yes", "-f", s.fleet("frozen", `targets: [{provider: ibm, select: {names: [routes]}, addons: {debug-tool: present}}]
rollout: {freezes: [{from: 2020-01-01, to: `+time.Now().AddDate(0, 0, 7).Format(time.DateOnly)+`}]}
schedule: {cron: "0 22 * * sat"}`))
	s.starter(0, "schedule", "trigger", "frozen")

	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "wave-2", Delay: 40 * time.Second})
	detach(s.fleet("waves", `targets: [{provider: ibm, select: {names: [wave-*]}, addons: {istio: "1.11"}}]
rollout: {concurrency: 1, waves: [{name: canary, count: 1, soak: 6s}, {name: prod, approval: true}]}`))
	s.awaitSaying("wave prod needs approval", "status", "waves")
	s.starter(0, "skip", "waves", "wave-3")
	s.starter(0, "approve", "waves", "prod")
	s.awaitWrite("wave-2", "update istio 1.11")
	s.continueAsNew("waves")

	early := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "aborted", Code: "E7b85"})
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "aborted", Addon: "istio", Delay: time.Hour})
	detach(s.wish("ibm", "aborted", "addons: {istio: '1.11', "+driver+": 3.0.1}, pools: {edge: {labels: {}}}"))
	s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Cluster: "routes", Times: 1})
	s.awaitSaying("enabling", "status", "aborted")
	s.starter(0, "label", "--cluster", "routes", "--pool", "edge", "a=b", "--yes", "--detach")
	s.awaitSaying("reading back", "status", "routes.pool.edge")

	return func() {
		s.starter(0, "abort", "aborted", "--yes")
		s.sim.Clear(early)
		s.must(s.temporal().CancelWorkflow(s.soon(), model.RolloutID("frozen"), ""))
		s.repair(0, "stuck", "--version", "4.0")
		s.starter(0, "watch", "locked")
		s.starter(0, "watch", "waves")
	}
}
