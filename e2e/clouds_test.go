package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const (
	markedPool = `pools: [{name: edge, labels: {tier: edge}, taints: ["dedicated=edge:NoSchedule"]}]`
	oldLogging = `addons: [{name: logging-crd, version: 1.0.0}, {name: logging, version: 1.0.0, values: {replicas: 3}}]`

	// civoWorld and rancherWorld go on from ibmWorld's clusters.
	civoWorld = `
civo:
  catalog:
    - {name: cert-manager, version: v1.16.2}
    - {name: mariadb, version: 11.6.2, plans: [5GB, 10GB]}
  clusters:`
	rancherWorld = `
rancher:
  catalog:
    - {name: logging, version: 1.0.0, namespace: logs, crd: logging-crd}
    - {name: logging, version: 2.0.0, namespace: logs, crd: logging-crd}
  clusters:`
)

func TestPoolsOnEveryCloud(t *testing.T) {
	t.Parallel()
	clusters := func(cloud string) string {
		return "\n    - {name: " + cloud + "-clear, " + markedPool + "}\n    - {name: " + cloud + "-drop, " + markedPool + "}"
	}
	s := newStory(t, ibmWorld+clusters("ibm")+civoWorld+clusters("civo")+rancherWorld+clusters("rancher"))
	s.standalone()
	t.Cleanup(func() { s.judged(judge.Evidence{}) })
	for _, cloud := range []string{"ibm", "civo", "rancher"} {
		s.chapter(cloud+": an empty set clears, and an omitted one does not", func(s *story) {
			name := cloud + "-clear"
			s.apply(0, s.wish(cloud, name, "pools: {edge: {labels: {}}}"))
			assert.Len(s.t, s.sim.Cluster(name).Pool("edge").Taints, 1)
			s.apply(0, s.wish(cloud, name, "pools: {edge: {taints: []}}"))
			pool := s.sim.Cluster(name).Pool("edge")
			assert.Empty(s.t, pool.Labels)
			assert.Empty(s.t, pool.Taints)
		})
		s.chapter(cloud+": a dropped write fails", func(s *story) {
			s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Cluster: cloud + "-drop"})
			s.says(s.starter(1, "label", "--cluster", cloud+"-drop", "--pool", "edge", "new=1", "--yes"), "still needs")
		})
	}
}

func TestCivoRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	s := newStory(t, civoWorld+"\n    - {name: blog, addons: [{name: mariadb, version: 11.6.2, plan: 5GB}]}")
	s.standalone()
	for _, wish := range []string{"{plan: 10GB}", "12.0.0", "absent"} {
		s.says(s.apply(1, s.wish("civo", "blog", "addons: {mariadb: "+wish+"}")), "Civo applications cannot be changed or removed once installed")
	}
	assert.Empty(t, s.sim.Writes("blog"))
	s.apply(0, s.wish("civo", "blog", "addons: {mariadb: {plan: 5GB}, cert-manager: present}"))
	assert.Len(t, s.applied("blog"), 1)
	assert.Equal(t, simulator.Normal, s.sim.Cluster("blog").Addon("cert-manager").Health)
}

func TestRancherFieldCases(t *testing.T) {
	t.Parallel()
	s := newStory(t, "timings: {upgrade: 2s, staleHealth: 500ms}"+strings.Replace(rancherWorld, "  catalog:", "  hideFailures: true\n  catalog:", 1)+`
    - {name: nodes, `+markedPool+`}
    - {name: values, `+oldLogging+`}
    - {name: failing, `+oldLogging+`}
    - {name: busy}`)
	s.standalone()
	t.Cleanup(func() { s.judged(judge.Evidence{Removals: removals("busy", "logging")}) })

	s.chapter("a removed label leaves the nodes too", nodesCase)
	s.chapter("values set by hand survive", func(s *story) {
		s.apply(0, s.wish("rancher", "values", "addons: {logging: 2.0.0}"))
		s.apply(0, s.wish("rancher", "values", "addons: {logging: {version: 2.0.0, settings: {debug: true}}}"))
		values := s.sim.Cluster("values").Addon("logging").Values
		assert.EqualValues(s.t, 3, values["replicas"])
		assert.Equal(s.t, true, values["debug"])
	})
	s.chapter("the app decides, not the operation", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "failing", Times: 1})
		file := s.wish("rancher", "failing", "addons: {logging: 2.0.0}")
		s.says(s.apply(1, file), `Upgrade "logging" failed`)
		s.apply(0, file)
		assert.Equal(s.t, simulator.Normal, s.sim.Cluster("failing").Addon("logging").Health)
	})
	s.chapter("a running install is waited for", func(s *story) {
		s.must(s.sim.SetAddon("busy", simulator.Addon{Name: "logging", Version: "1.0.0", BusyFor: 10 * time.Second}))
		s.apply(0, s.wish("rancher", "busy", "addons: {logging: 2.0.0}"))
		writes := s.sim.Writes("busy")
		assert.Equal(s.t, simulator.Normal, writes[len(writes)-1].Before.Health)
		s.starter(0, "disable", "logging", "--cluster", "busy", "--yes")
		assert.Equal(s.t, simulator.Absent, s.sim.Cluster("busy").Addon("logging").Health)
	})
}

func nodesCase(s *story) {
	file, node := s.wish("rancher", "nodes", "pools: {edge: {labels: {}}}"), s.sim.Cluster("nodes").Pool("edge").Nodes[0].Name
	s.says(s.starter(0, "plan", "-f", file), node, "restart")
	dropped := s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Cluster: "nodes", Operation: simulator.OpNode})
	for range 2 {
		s.says(s.apply(1, file), node)
	}
	s.sim.Clear(dropped)
	s.apply(0, file)
	for _, node := range s.sim.Cluster("nodes").Pool("edge").Nodes {
		assert.NotContains(s.t, node.Labels, "tier")
	}
}

func TestABadAccountBlocksOnlyItsOwnClusters(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n    - {name: shop}"+civoWorld+"\n    - {name: blog}"+rancherWorld+"\n    - {name: factory}")
	s.standalone()
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cloud: "civo", Status: http.StatusUnauthorized})
	s.sim.MustInject(simulator.Fault{Kind: simulator.Down, Cloud: "rancher"})
	result := s.apply(1, s.fleet("all", `targets:
- {provider: ibm, select: {names: ["*"]}, addons: {static-route: present}}
- {provider: civo, select: {names: ["*"]}, addons: {cert-manager: present}}
- {provider: rancher, select: {names: ["*"]}, addons: {logging: present}}`))
	s.says(result, "civo", "rancher", "1 changed")
	s.wrote("", "enable static-route 1.0.0")
}
