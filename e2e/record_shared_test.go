package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/released"
)

const onFirstRung = "addons: [{name: ladder, version: '1.0'}]"

// sharedRoutes need a release that has rollbacks and shared rules. They share those, so each bans a version of its own.
var sharedRoutes = routes{
	"putback": func(r *route) {
		r.addFurnishedPair(hasIstio)
		r.spoil(r.of("a"), 0)
		r.start("addons: {istio: {version: '1.11', reinstall: allow}}"+withChecks(gatewayCheck.within(shortly)), "onFailure: rollback, waves: [{name: canary, count: 1}]")
		r.awaitSent("a", simulator.OpDisable)
		r.hold()
		r.end()
	},
	"undone": func(r *route) {
		r.add("a b", onFirstRung+", "+markedPool)
		r.complete("addons: {ladder: '1.1'}, "+newTier, noWaves)
		r.ask("rollback", r.name, "--allow-reinstall", "--yes", "--detach")
		r.awaitSent("a", simulator.OpDisable)
		r.hold()
		r.awaitClosed(model.RolloutID(r.name + ".rollback"))
	},
	"frozen": func(r *route) {
		r.add("a b", hasDriver+", tags: ['frozen:yes']")
		r.starter(0, "freeze", "set", "incident", "--reason", "an incident", "--tag", "frozen:yes")
		r.start(newDriver, "waves: [{name: canary, count: 1}, {name: prod, secondPerson: true}]")
		r.holdWaiting()
		r.control("resume", "--emergency", "a fix")
		r.await("has changed its canary", func(now rollout) bool { return now.Counts.Changed == 1 && waits(now) })
		r.hold()
		r.abort()
	},
	"banned": func(r *route) {
		r.add("a b", "addons: [{name: ladder, version: '1.2'}]")
		r.start("addons: {ladder: '1.3'}", canaryThenProd)
		r.await("waits", waits)
		r.starter(0, "ban", "add", "ladder", "1.3", "--reason", "it leaks")
		r.endOrAbort()
	},
	"reviewed": func(r *route) {
		r.add("a b", markedPool)
		plan := filepath.Join(r.Dir, "reviewed.plan")
		r.starter(0, "plan", "-f", r.wishing("ibm", newTier, canaryThenProd), "--out", plan)
		r.ask("apply", plan, "--detach")
		r.holdWaiting()
		r.control("approve", "prod")
		r.end()
	},
	"drifted": func(r *route) {
		r.add("a", markedPool)
		schedule := strings.Replace(distantSchedule(), "}", ", mode: check}", 1)
		r.starter(0, "schedule", "set", "--yes", "-f", r.fleet(r.name, "targets: [{provider: ibm, select: {names: ["+r.of("a")+"]}, "+newTier+"}]\n"+schedule))
		r.starter(0, "schedule", "trigger", r.name)
		r.awaitSaying(r.of("a")+": drifted", "schedule", "show", r.name)
	},
}

const sharedWorld = ibmWorld + `
    - {name: mesh, id: mesh-1, addons: [{name: istio, version: "1.11"}]}
    - {name: edge, id: edge-1, ` + markedPool + `}
`

// recordShared keeps a saved plan, and a data folder with a change, a ban, and a freeze that no worker has seen.
func (s *story) recordShared(folder string) {
	server := s.lastingServer()
	s.must(s.sim.SetAddon("mesh", simulator.Addon{Name: "istio", Version: "1.10"}))
	s.starter(0, "upgrade", "istio", "--cluster", "mesh", "--version", "1.11", "--reason", "CHG-1", "--yes")
	s.starter(0, "ban", "add", "istio", "1.12", "--reason", "it leaks")
	keep(s.t, filepath.Join(folder, "world.yaml"), []byte(sharedWorld))
	s.starter(0, "plan", "-f", s.wish("ibm", "edge", newTier), "--out", filepath.Join(folder, "edge.plan"))
	_, err := server.Stop(s.soon())
	s.must(err)

	server = s.standalone("--no-worker")
	s.starter(0, "freeze", "set", "incident", "--reason", "the database is down")
	s.keepDataFolder(server, filepath.Join(folder, "data.zip"))
}

func TestReleasedRulesPlansAndRecordsHold(t *testing.T) {
	t.Parallel()
	for _, path := range released.Find(t, releases, "shared/data.zip") {
		t.Run(strings.TrimPrefix(filepath.Dir(path), releases+string(os.PathSeparator)), func(t *testing.T) {
			s := openReleased(t, path)
			s.standalone("--no-worker")
			s.says(s.starter(0, "ban", "list"), "1.12", "it leaks")
			s.says(s.starter(0, "freeze", "list"), "the database is down")
			s.says(s.starter(0, "history", "--cluster", "mesh"), "1.10 → 1.11", "CHG-1")

			s.worker()
			apply := s.begin("apply", filepath.Join(filepath.Dir(path), "edge.plan"))
			s.awaitOutput(apply, "the database is down")
			s.wrote("edge")
			s.starter(0, "freeze", "end", "incident")
			s.exits(0, apply)
			s.wrote("edge", "pool edge")

			s.says(s.starter(1, "upgrade", "istio", "--cluster", "mesh", "--version", "1.12", "--yes"), "it leaks")
			s.starter(0, "rollback", "mesh.istio", "--allow-reinstall", "--yes")
			assert.Equal(t, "1.10", s.sim.Cluster("mesh").Addon("istio").Version)
		})
	}
}
