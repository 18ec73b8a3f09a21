package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

func TestAnImportPlansEmptyUntilTheCloudDrifts(t *testing.T) {
	t.Parallel()
	const (
		shop    = `addons: [` + oldIstio + `, {name: ` + driver + `, version: "5.2"}], pools: [{name: edge, labels: {tier: edge, ` + localDNS + `: "true"}, taints: ["dedicated=edge:NoSchedule"]}]`
		logging = `{name: rancher-logging, version: 105.1.0+up4.10.0, namespace: cattle-logging-system}`
	)
	s := newStory(t, ibmWorld+`
    - {name: shop-eu, `+shop+`}
    - {name: shop-us, `+shop+`}
    - name: legacy
      addons: [{name: openshift-data-foundation, version: 4.16.0}]
      pools: [{name: batch-0, labels: {spot: "true"}, taints: ["batch:PreferNoSchedule"]}, {name: default, labels: {team: billing}}]
civo:
  catalog: [{name: cert-manager, version: v1.16.2}]
  clusters:
    - name: shop
      addons: [{name: cert-manager, version: v1.16.2}, {name: linkerd, version: "2", plan: Linkerd & Jaeger}, {name: mariadb, version: 11.6.2, plan: 5GB}]
      pools: [{name: gpu, taints: ["nvidia.com/gpu=present:NoSchedule"]}, {name: web, labels: {tier: web}}]
rancher:
  catalog: [`+logging+`, {name: redis, version: 20.1.0, repo: internal}]
  clusters:
    - {name: imported, id: c-zx987, addons: [`+logging+`]}
    - name: shop-eu
      id: c-m-shop
      addons: [`+logging+`, {name: redis, version: 20.1.0, repo: internal, namespace: shop, release: cache}]
      pools: [{name: web, labels: {tier: web}, taints: ["dedicated=web:NoSchedule"]}]`)
	for provider, drift := range map[string]struct{ cluster, pool string }{"ibm": {"legacy", "default"}, "civo": {"shop", "web"}, "rancher": {"c-m-shop", "web"}} {
		handover := filepath.Join(s.Dir, provider+".tf")
		imported := s.starter(0, "import", "terraform", "../internal/terraform/testdata/"+provider+".tfstate", "--handover", handover)
		assert.FileExists(t, handover)
		file := s.file(provider+".yaml", imported.Stdout)
		s.starter(0, "plan", "--detailed-exitcode", "-f", file)
		s.must(s.sim.SetPool(drift.cluster, simulator.Pool{Name: drift.pool, Labels: map[string]string{"drifted": "yes"}}))
		s.says(s.starter(2, "plan", "--detailed-exitcode", "-f", file), "drifted=yes")
	}
	s.says(s.starter(1, "import", "terraform", "../internal/terraform/testdata/ibm.tfstate", "--handover", s.file("main.tf", "# mine")), "is left alone")
}

func TestAnExportPlansEmptyUntilTheCloudDrifts(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld+"\n    - {name: store, "+markedPool+"}"+
		civoWorld+"\n    - {name: blog, addons: [{name: mariadb, version: 11.6.2, plan: 5GB}], "+markedPool+"}"+
		rancherWorld+"\n    - {name: factory, "+oldLogging+", "+markedPool+"}")
	for provider, cluster := range map[string]string{"ibm": "store", "civo": "blog", "rancher": "factory"} {
		file := s.file(provider+".yaml", s.starter(0, "export", "--provider", provider).Stdout)
		s.starter(0, "plan", "--detailed-exitcode", "-f", file)
		s.must(s.sim.SetPool(cluster, simulator.Pool{Name: "edge", Labels: map[string]string{"tier": "drifted"}}))
		s.says(s.starter(2, "plan", "--detailed-exitcode", "-f", file), "tier=drifted → tier=edge")
	}
}
