package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

// The server is air-gapped, and its clusters look done with a pool change for five seconds before any node restarts.
func TestRancherClusterRules(t *testing.T) {
	t.Parallel()
	s := newStory(t, `
rancher:
  airGapped: true
  additionsReachNodes: true
  restartAfter: 5s
  restartTime: 500ms
  hangsOn: fatal
  catalog: [{name: monitoring, version: 1.0.0, namespace: metrics, crd: monitoring-crd}]
  clusters:
    - {name: gapped}
    - {name: listed}
    - {name: mirrored, registry: mirror.example.com}
    - {name: kubelet, pools: [{name: web}]}
    - {name: hanging, count: 2, pools: [{name: web}]}
    - {name: host, kind: harvester, tags: ["site:lab"]}
    - {name: guest, tags: ["site:lab"]}
    - {name: leaving, state: removing}`)
	s.standalone()

	s.chapter("a CRD chart gets its chart's registry", func(s *story) {
		s.apply(0, s.wish("rancher", "gapped", "addons: {monitoring: {version: 1.0.0, settings: {global: {cattle: {systemDefaultRegistry: mine.example.com}}}}}"))
		s.apply(0, s.wish("rancher", "mirrored", "addons: {monitoring: present}"))
		for cluster, registry := range map[string]string{"gapped": "mine.example.com", "mirrored": "mirror.example.com"} {
			global, _ := s.sim.Cluster(cluster).Addon("monitoring-crd").Values["global"].(map[string]any)
			assert.Subset(s.t, global["cattle"], map[string]any{"systemDefaultRegistry": registry, "clusterName": cluster})
		}
	})
	s.chapter("so does one with settings of its own, in the same operation", func(s *story) {
		file := s.wish("rancher", "listed", "addons: {monitoring-crd: {version: 1.0.0, settings: {job: mine}}, "+
			"monitoring: {version: 1.0.0, settings: {global: {cattle: {systemDefaultRegistry: mine.example.com}}}}}")
		s.says(s.apply(0, file), "with monitoring-crd")
		s.wrote("listed", "enable monitoring-crd 1.0.0", "enable monitoring 1.0.0")
		s.starter(0, "plan", "--detailed-exitcode", "-f", file)
		s.says(s.apply(1, s.wish("rancher", "listed", "addons: {monitoring-crd: absent}")), "monitoring needs it")
	})
	s.chapter("a label that stops the kubelet is refused", func(s *story) {
		s.says(s.starter(1, "label", "--cluster", "kubelet", "--pool", "web", "node-role.kubernetes.io/gpu=true", "--yes"), "kubelet would not start")
		assert.Empty(s.t, s.sim.Writes("kubelet"))
	})
	s.chapter("a canary whose update hangs does not pass, and can be taken back", func(s *story) {
		file := s.fleet("hanging", `targets: [{provider: rancher, select: {names: ["hanging-*"]}, pools: {web: {labels: {fatal: "yes"}, timeout: 8s}}}]`)
		s.says(s.starter(0, "plan", "-f", file), "time limit: 8s")
		for range 2 {
			s.says(s.apply(1, file), "yet to restart", "hanging-00001-web-1")
			assert.Empty(s.t, s.sim.Writes("hanging-00002"))
		}
		s.starter(0, "label", "--cluster", "hanging-00001", "--pool", "web", "fatal-", "--pool-timeout", "2m", "--yes")
	})
	s.chapter("what a cluster is counts", func(s *story) {
		planned := s.starter(0, "plan", "-f", s.fleet("lab", `targets: [{provider: rancher, select: {tags: ["site:lab"]}, addons: {monitoring: present}}]`))
		s.says(planned, "guest", "of 1 cluster")
		s.says(s.apply(1, s.wish("rancher", "leaving", "addons: {monitoring: present}")), "its state is removing")
		assert.Empty(s.t, s.sim.Writes("leaving"))
	})
}

func TestCivoRules(t *testing.T) {
	t.Parallel()
	s := newStory(t, `
civo:
  hidePlans: true
  catalog: [{name: argocd, version: v2.13.0}, {name: mariadb, version: 11.6.2, plans: [5GB, 10GB]}]
  clusters: [{name: old, addons: [{name: argo-cd, version: v2.1.0}]}, {name: away, region: FRA1}]`)
	s.standalone()
	file := s.wish("civo", "old", "addons: {argocd: present, mariadb: {plan: 5GB}}")
	s.apply(0, file)
	s.wrote("old", "enable mariadb 11.6.2")
	s.says(s.starter(0, "plan", "--detailed-exitcode", "-f", file), "`plan` is not checked")

	s.sim.MustInject(simulator.Fault{Kind: simulator.Down, Region: "FRA1"})
	s.says(s.starter(1, "list"), "argocd", "FRA1")
}
