package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const (
	driver        = "vpc-block-csi-driver"
	driverOptions = "apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"
	localDNS      = "ibm-cloud.kubernetes.io/node-local-dns-enabled"

	// oldDriver and oldIstio are add-ons of a world.
	oldDriver = `{name: vpc-block-csi-driver, version: 3.0.0, options: "apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: gold-7c1f\n"}`
	oldIstio  = `{name: istio, version: "1.10"}`

	// ibmWorld lacks only its clusters.
	ibmWorld = `
timings: {upgrade: 2s, removal: 2s, staleHealth: 700ms}
ibm:
  noRateLimit: true
  catalog:
    - {name: vpc-block-csi-driver, version: 3.0.0}
    - {name: vpc-block-csi-driver, version: 3.0.1}
    - {name: vpc-block-csi-driver, version: "4.0"}
    - {name: istio, version: "1.10"}
    - {name: istio, version: "1.11", from: ["1.10"]}
    - {name: istio, version: "1.12", from: ["1.11"], default: true}
    - {name: static-route, version: 1.0.0}
    - {name: debug-tool, version: 2.0.0}
    - {name: alb-oauth-proxy, version: 2.0.0}
  clusters:`
)

func (s *story) driverIs(cluster, version string) {
	s.t.Helper()
	addon := s.sim.Cluster(cluster).Addon(driver)
	assert.Equal(s.t, []string{version, simulator.Normal, driverOptions}, []string{addon.Version, addon.Health, addon.Options})
}

// The failures that users of other tools have reported, each on a cluster of its own.
func TestIBMFieldCases(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+`
    - {name: reinstall, addons: [`+oldDriver+`]}
    - {name: impatient}
    - {name: labels, pools: [{name: default}, {name: edge, labels: {a: "1", b: "2"}}]}
    - {name: steps, addons: [`+oldIstio+`]}
    - {name: new}
    - {name: dns, pools: [{name: edge, labels: {`+localDNS+`: "true", a: "1"}}]}
    - {name: critical, addons: [`+oldIstio+`, {name: debug-tool, version: 2.0.0, health: critical}]}
    - {name: refused, addons: [`+oldDriver+`]}
    - {name: lost, addons: [`+oldDriver+`, `+oldIstio+`]}`)
	s.standalone()
	t.Cleanup(func() {
		s.judged(judge.Evidence{Removals: removals("impatient", "static-route", "debug-tool", "alb-oauth-proxy")})
	})

	s.chapter("a driver with no update in place is reinstalled", reinstallCase)
	s.chapter("a caller that gave up never meets already exists", impatientCase)
	s.chapter("labels are replaced", labelsCase)
	s.chapter("an update goes step by step", func(s *story) {
		s.starter(0, "upgrade", "istio", "--cluster", "steps", "--version", "1.12", "--yes")
		s.wrote("steps", "update istio 1.11", "update istio 1.12")
	})
	s.chapter("a new cluster is waited for", newClusterCase)
	s.chapter("IBM's own label survives", func(s *story) {
		s.starter(0, "plan", "--detailed-exitcode", "-f", s.wish("ibm", "dns", `pools: {edge: {labels: {`+localDNS+`: true, a: 1}}}`))
		s.apply(0, s.wish("ibm", "dns", `pools: {edge: {labels: {a: 2}}}`))
		assert.Equal(s.t, map[string]string{localDNS: "true", "a": "2"}, s.sim.Cluster("dns").Pool("edge").Labels)
	})
	s.chapter("only the changed add-on's health counts", func(s *story) {
		s.apply(0, s.wish("ibm", "critical", `addons: {istio: "1.11"}`))
		s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "critical", Code: "H1502"})
		s.says(s.apply(1, s.wish("ibm", "critical", `addons: {istio: "1.12"}`)), "H1502")
	})
	s.chapter("a refused enable brings the old version back", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "refused", Version: "3.0.1"})
		s.says(s.apply(1, s.wish("ibm", "refused", "addons: {"+driver+": 3.0.1}")), "3.0.0 is back")
		s.driverIs("refused", "3.0.0")
	})
	s.chapter("a lost reply is read, not repeated", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.LostReply, Cluster: "lost", Addon: driver, Format: simulator.HTML})
		s.sim.MustInject(simulator.Fault{Kind: simulator.LostReply, Cluster: "lost", Addon: "istio"})
		s.apply(0, s.wish("ibm", "lost", "addons: {"+driver+": 3.0.1, istio: {version: '1.11', after: ["+driver+"]}}"))
		s.wrote("lost", "disable "+driver, "enable "+driver+" 3.0.1", "update istio 1.11")
	})
}

func removals(cluster string, addons ...string) (all []judge.Removal) {
	for _, addon := range addons {
		all = append(all, judge.Removal{Cluster: cluster, Addon: addon})
	}
	return all
}

func reinstallCase(s *story) {
	s.says(s.starter(1, "upgrade", driver, "--cluster", "reinstall", "--version", "9.9", "--yes"), "choose from 4.0, 3.0.1")
	assert.Empty(s.t, s.sim.Writes("reinstall"))
	for range 2 {
		s.starter(0, "upgrade", driver, "--cluster", "reinstall", "--version", "3.0.1", "--yes")
		s.wrote("reinstall", "disable "+driver, "enable "+driver+" 3.0.1")
	}
	s.driverIs("reinstall", "3.0.1")
}

func impatientCase(s *story) {
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "impatient", Addon: "debug-tool", Operation: simulator.OpEnable, Delay: 12 * time.Second})
	file := s.wish("ibm", "impatient", "addons: {static-route: present, debug-tool: present, alb-oauth-proxy: present}")
	s.starter(3, "apply", "--yes", "-f", file, "--timeout", "1s")
	s.until("all three are enabled", func() bool { return len(s.applied("impatient")) == 3 })
	s.terminateAll("impatient", "impatient", "debug-tool") // as good as a history that is gone
	s.apply(0, file)
	assert.Len(s.t, s.sim.Writes("impatient"), 3)
	assert.Equal(s.t, simulator.Normal, s.sim.Cluster("impatient").Addon("debug-tool").Health)

	s.apply(0, s.wish("ibm", "impatient", "addons: {static-route: absent, debug-tool: absent, alb-oauth-proxy: absent}"))
	assert.Empty(s.t, s.sim.Cluster("impatient").Addons)
}

func labelsCase(s *story) {
	file := s.wish("ibm", "labels", `pools: {"*": {labels: {c: 3, d: 4}}}`)
	s.says(s.starter(2, "plan", "--detailed-exitcode", "-f", file), "a=1", "b=2", "c=3", "d=4")
	s.apply(0, file)
	for _, pool := range s.sim.Cluster("labels").Pools {
		assert.Equal(s.t, map[string]string{"c": "3", "d": "4"}, pool.Labels, pool.Name)
	}
	s.starter(0, "label", "--cluster", "labels", "--pool", "edge", "e=5", "c-", "--yes")
	s.starter(0, "taint", "--cluster", "labels", "--pool", "edge", "gpu=yes:NoSchedule", "--yes")
	edge := s.sim.Cluster("labels").Pool("edge")
	assert.Equal(s.t, map[string]string{"d": "4", "e": "5"}, edge.Labels)
	assert.Equal(s.t, []string{"gpu=yes:NoSchedule"}, edge.Taints)
}

func newClusterCase(s *story) {
	early := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "new", Code: "E7b85", Message: "The cluster is not ready yet."})
	enable := s.begin("enable", "static-route", "--cluster", "new", "--yes")
	s.awaitOutput(enable, "The cluster is not ready yet")
	s.sim.Clear(early)
	s.exits(0, enable)

	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: "new", Operation: simulator.OpEnable, Status: http.StatusBadRequest, Message: "Not on this cluster."})
	before := len(s.sim.Writes("new"))
	s.says(s.starter(1, "enable", "debug-tool", "--cluster", "new", "--yes"), "Not on this cluster", "incident")
	assert.Len(s.t, s.sim.Writes("new"), before+1)
}
