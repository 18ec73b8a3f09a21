package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
)

const checkedWorld = `
ibm:
  catalog: [{name: istio, version: "1.10"}, {name: istio, version: "1.11", from: ["1.10"]}]
  clusters:
    - {name: shop, id: s1, addons: &istio [{name: istio, version: "1.10"}], pools: &edge [{name: edge, labels: {tier: edge}}],
       workloads: [{name: gateway}], metrics: [{name: errors, value: 0.25}]}
    - {name: blog, id: b1, addons: *istio, pools: *edge, workloads: [{name: gateway, broken: true}]}
    - {name: wiki, id: w1, addons: *istio, pools: *edge, workloads: [{name: gateway}]}
`

const checkedFleet = `version: 1
name: test
targets:
  - provider: ibm
    select: {names: ["*"]}
    addons: {istio: "1.11"}
    pools: {edge: {labels: {tier: edge}, verify: nodes}}
    checks:
      - name: gateway
        kubernetes: {kind: Deployment, namespace: default, names: [gateway]}
      - name: errors
        prometheus:
          source: thanos
          query: sum(errors{cluster="${cluster.name}"})
          max: 0.5
        before: skip
`

func simulateChecks(t *testing.T) *simulator.Simulator {
	sim := simulate(t, checkedWorld)
	path := filepath.Join(t.TempDir(), "accounts.yaml")
	url := os.Getenv("IBMCLOUD_IAM_API_ENDPOINT") + simulator.PrometheusPath
	require.NoError(t, os.WriteFile(path, []byte("prometheus: [{name: thanos, url: '"+url+"'}]"), 0o600))
	t.Setenv("REFIT_ACCOUNTS", path)
	return sim
}

func TestCheck(t *testing.T) {
	sim := simulateChecks(t)
	run(t, 1, "check -f -", checkedFleet).says(
		"blog (ibm) check gateway fails: Deployment default/gateway is not ready",
		`check errors is unknown: thanos has no series for sum(errors{cluster="wiki"})`,
		"pool edge passes",
		"Checks of test, on 3 clusters: 1 passed, 1 failed, 1 unknown.")
	run(t, 1, "check -f - --cluster w*", checkedFleet).says("on 1 cluster: 1 unknown.")

	assert.JSONEq(t, `{"version": 1, "kind": "check", "name": "test", "outages": [], "warnings": [],
		"counts": {"total": 1, "pass": 1, "fail": 0, "unknown": 0},
		"clusters": [{"provider": "ibm", "account": "default", "id": "s1", "name": "shop", "region": "eu-de", "verdict": "pass", "checks": [
			{"subject": "check gateway", "verdict": "pass", "objects": ["default/gateway"], "reason": "Deployment default/gateway is ready"},
			{"subject": "check errors", "verdict": "pass", "value": "0.25", "reason": "the value is 0.25, within bounds"},
			{"subject": "pool edge", "verdict": "pass", "reason": "its labels and taints are on its 2 nodes"}]}]}`,
		run(t, 0, "check -f - --cluster s1 -o json", checkedFleet).stdout)

	run(t, 1, "check -f - --cluster shpo", checkedFleet).says(`selects no cluster with the name or ID "shpo"`)
	run(t, 1, "check -f -", fleetOf(istioOn("shop", "1.11"))).says("there is nothing to check")
	sim.MustInject(simulator.Fault{Kind: simulator.Error, Status: 403, Operation: simulator.OpClusters})
	run(t, 1, "check -f - --cluster shop", checkedFleet).says("Could not read ibm account default", "No checks of test were read.")
}

func TestPlanShowsChecksAndReadsNone(t *testing.T) {
	sim := simulateChecks(t)
	file := strings.Replace(checkedFleet, "{tier: edge}", "{tier: web}", 1) +
		"  - {provider: ibm, select: {names: [wiki]}, checks: [{name: gateway, kubernetes: {kind: Pod, labels: app=gateway}}]}\n"
	run(t, 0, "plan -f -", file).says(
		"2 clusters: blog, shop (ibm)",
		"? pool edge: each of its nodes must show the change",
		"? check gateway, before and after the change: Deployment gateway in default must be ready",
		`? check errors, after the change: sum(errors{cluster="${cluster.name}"}) at thanos must be at most 0.5`,
		"every Pod with the labels app=gateway must be ready")

	var planned struct {
		Groups []struct{ Checks, Pools []map[string]any }
	}
	require.NoError(t, json.Unmarshal([]byte(run(t, 0, "plan -f - -o json", file).stdout), &planned))
	assert.Equal(t, map[string]any{"name": "gateway", "summary": "Deployment gateway in default must be ready", "before": true}, planned.Groups[0].Checks[0])
	assert.Equal(t, "nodes", planned.Groups[0].Pools[0]["verify"])
	assert.Empty(t, sim.Reads(""))
	assert.Zero(t, sim.Counts().ByOperation[simulator.OpAccess])
}

func TestAnUnknownSourceIsRefusedWithItsLine(t *testing.T) {
	sim := simulateChecks(t)
	file := strings.Replace(checkedFleet, "source: thanos", "source: thanso", 1)
	run(t, 0, "validate -f -", file)
	for _, line := range []string{"plan -f -", "check -f -", "apply --dry-run -f -"} {
		run(t, 1, line, file).says(`stdin:13: no Prometheus source "thanso" is configured; did you mean "thanos"?`)
	}
	assert.Zero(t, sim.Counts().Total)
}
