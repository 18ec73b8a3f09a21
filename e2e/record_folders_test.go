package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

// lastingServer keeps closed runs, which the first test to open the folder a month later would otherwise delete.
func (s *story) lastingServer() *rig.Process {
	server := s.standalone("--no-worker")
	_, err := s.temporal().WorkflowService().UpdateNamespace(s.soon(), &workflowservice.UpdateNamespaceRequest{
		Namespace: "default", Config: &namespacepb.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(100 * 365 * 24 * time.Hour)},
	})
	s.must(err)
	server.Kill()
	return s.standalone()
}

func (s *story) keepDataFolder(server *rig.Process, path string) {
	_, err := server.Stop(s.soon())
	s.must(err)
	s.must(archive(s.t, path).AddFS(os.DirFS(s.DataDir())))
}

func recordDataFolder(t *testing.T, release string) {
	const world = ibmWorld + `
    - {name: mesh, id: mesh-1, addons: [{name: istio, version: "1.11"}]}
    - {name: edge, id: edge-1, addons: [` + oldIstio + `], ` + markedPool + `}
    - {name: shop, id: shop-1, addons: [` + oldDriver + `]}
`
	s := newStory(t, world)
	server := s.lastingServer()

	s.must(s.sim.SetAddon("mesh", simulator.Addon{Name: "istio", Version: "1.10"}))
	s.starter(0, "upgrade", "istio", "--cluster", "mesh", "--version", "1.11", "--yes")
	weekly := s.fleet("weekly", `targets: [{provider: ibm, select: {names: [edge]}, addons: {istio: "1.11", debug-tool: present}, pools: {edge: {labels: {tier: web}}}}]
schedule: {cron: "0 22 * * sat", timezone: Europe/Berlin}`)
	s.starter(0, "schedule", "set", "--yes", "-f", weekly)
	s.starter(0, "schedule", "pause", "weekly")
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Operation: simulator.OpDisable, Delay: time.Hour})
	s.starter(0, append(upgradeDriver, "--detach")...)
	s.awaitWrite("shop", "disable "+driver)
	s.awaitPolled("shop")
	s.awaitDisabled("shop", "disabled")
	s.poll("the progress shows it", func() bool { return s.status("shop."+driver).Counts.Running == 1 })
	server.Kill()
	s.must(s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))

	content, err := os.ReadFile(weekly)
	s.must(err)
	keep(t, filepath.Join(release, "weekly.yaml"), content)
	keep(t, filepath.Join(release, "world.yaml"), []byte(strings.Replace(world, oldDriver, "", 1)))

	server = s.standalone("--no-worker")
	for name, command := range jsonCommands(release) {
		result, err := s.Starter(s.soon(), command...)
		s.must(err)
		keep(t, filepath.Join(release, "output", name+".json"), []byte(result.Stdout))
	}
	s.keepDataFolder(server, filepath.Join(release, "data.zip"))
	s.wrote("shop", "disable "+driver)
}

// awaitPolled returns once a cluster has been read twice more.
func (s *story) awaitPolled(cluster string) {
	s.t.Helper()
	before := s.sim.Counts().ByCluster[cluster]
	s.until(cluster+" is polled", func() bool { return s.sim.Counts().ByCluster[cluster] >= before+2 })
}

// unfinishedRoutes each stop at one place. TestReleasedRunsAreFinished knows them by name.
var unfinishedRoutes = routes{
	"approval": func(r *route) {
		r.add("a b", hasBoth)
		r.start(newOfEach, canaryThenProd)
		r.await("waits", waits)
	},
	"disabled": func(r *route) {
		r.add("a", hasDriver)
		r.slow("a")
		r.start(newDriver, "")
		r.awaitSent("a", simulator.OpDisable)
		r.awaitPolled(r.of("a"))
	},
	"enabled":   (*route).reachEnabled,
	"stuck":     func(r *route) { r.stick() },
	"abandoned": (*route).abandonStuck,
	"terminated": func(r *route) {
		r.reachEnabled()
		r.terminateAll(r.name, r.of("a"), driver)
	},
}

// recordUnfinished keeps a data folder as a crash left it, and the clusters once the cloud has done what it was asked.
func (s *story) recordUnfinished(folder string) {
	server := s.lastingServer()
	shared := &recording{client: s.temporal()}
	s.takeRoutes(shared, unfinishedRoutes)
	// Last, so that the soak can be short.
	s.takeRoutes(shared, routes{"soak": func(r *route) {
		r.add("a b", hasBoth)
		r.start(newOfEach, "waves: [{name: canary, count: 1, soak: 40s}]")
		r.await("soaks", waits)
	}})
	server.Kill()

	s.sim.Advance(2 * time.Hour)
	world := ibmWorld
	for _, cluster := range s.sim.State() {
		addons, err := json.Marshal(cluster.Addons)
		s.must(err)
		if cluster.Cloud == "ibm" {
			world += "\n    - {name: " + cluster.Name + ", id: " + cluster.ID + ", addons: " + string(addons) + "}"
		}
	}
	keep(s.t, filepath.Join(folder, "world.yaml"), []byte(world+"\n"))
	s.keepDataFolder(s.standalone("--no-worker"), filepath.Join(folder, "data.zip"))
}
