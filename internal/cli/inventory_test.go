package cli

import (
	"encoding/csv"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
)

const inventoryWorld = `
ibm:
  noRateLimit: true
  endOfService: {"1.30": "2020-01-31", "1.31": "2999-01-01", "4.16": "soon"}
  catalog:
    - {name: driver, version: "5.0", kubeRange: ">=1.29.0 <1.32.0", ocpRange: ">=4.14.0 <4.19.0", deprecated: true}
    - {name: driver, version: "5.1", kubeRange: ">=1.30.0 <1.33.0", from: ["5.0"]}
    - {name: driver, version: "5.2", kubeRange: ">=1.31.0 <1.34.0", from: ["5.0", "5.1"]}
    - {name: scaler, version: "1.0", kubeRange: "<1.32.0"}
  clusters:
    - {name: due, region: eu-de, tags: ["env:prod"], addons: [{name: driver, version: "5.0"}]}
    - {name: fine, region: us-south, tags: ["env:prod"], state: updating, addons: [{name: driver, version: "5.2", health: warning}]}
    - {name: old, region: us-south, kubeVersion: 1.30.9, addons: [{name: driver, version: "5.0"}]}
    - {name: stuck, region: us-south, addons: [{name: driver, version: "5.0"}, {name: scaler, version: "1.0"}]}
    - {name: shift, region: us-south, openShift: true, addons: [{name: driver, version: "5.0"}]}
civo:
  catalog: [{name: traefik, version: "2.9"}]
  clusters:
    - {name: "=cmd|*x*", tags: ["env:prod"], addons: [{name: traefik, version: "2.9"}]}
rancher:
  catalog:
    - {name: logging, version: 104.0.0, kubeRange: ">= 1.29.0-0 < 1.32.0-0", crd: logging-crd}
    - {name: logging, version: 105.0.0, kubeRange: ">= 1.30.0-0 < 1.33.0-0", crd: logging-crd}
    - {name: logging, version: 106.0.0, kubeRange: ">= 1.31.0-0 < 1.34.0-0", crd: logging-crd}
  clusters:
    - name: plant
      addons:
        - {name: logging, version: 104.0.0}
        - {name: logging-crd, version: 104.0.0}
        - {name: coredns, version: 1.0.0, namespace: kube-system, repo: none}
`

// byCluster picks one field of each cluster in the JSON.
func (o output) byCluster(field string) map[string]any {
	picked := map[string]any{}
	for _, item := range o.json()["clusters"].([]any) {
		cluster := item.(map[string]any)
		picked[cluster["name"].(string)] = cluster[field]
	}
	return picked
}

func TestListFilters(t *testing.T) {
	simulate(t, inventoryWorld)
	for flags, want := range map[string]map[string]any{
		"--tag env:prod":                {"due": "normal", "fine": "updating", "=cmd|*x*": "ACTIVE"},
		"--tag env:prod --region EU-DE": {"due": "normal"},
		"--tag env:none":                {},
		"--addon Scaler --addon log*":   {"stuck": "normal", "plant": "active"},
		"--unhealthy":                   {"fine": "updating"},
		"--unhealthy --outdated":        {},
	} {
		assert.Equal(t, want, run(t, 0, "list -o json "+flags, "").byCluster("state"), flags)
	}
	assert.Equal(t, map[string]any{"old": "1.30.9", "shift": "4.16.20"}, run(t, 0, "list -o json --cluster old,shift", "").byCluster("kubeVersion"))
	run(t, 0, "list --tag env=prod", "").says("No cluster has the tags and region asked for")
	run(t, 0, "list --addon drivr", "").says("No add-on matches on 7 clusters.")
	run(t, 0, "list --summary --provider ibm", "").says("driver 5.0 4 3 0 deprecated driver 5.2 1 0 1 scaler 1.0 1 0 0")

	listed := run(t, 0, "list", "").says("1.30 reached its end of service on 2020-01-31 (old)", "end of service for 4.16: soon (shift)")
	assert.NotContains(t, listed.says("degraded 1.31.4 updating warning: Addon Partially Ready").stdout, "2999")
}

func TestASummaryCountsTheSameInEachFormat(t *testing.T) {
	simulate(t, inventoryWorld)
	const summary = "list --summary --addon driver -o "
	assert.Equal(t, "addon,version,clusters,outdated,unhealthy,notes\ndriver,5.0,4,3,0,deprecated\ndriver,5.2,1,0,1,\n", run(t, 0, summary+"csv", "").stdout)
	run(t, 0, summary+"markdown", "").says("| driver | 5.0 | 4 | 3 | 0 | deprecated |")
	assert.Equal(t, []any{
		map[string]any{"name": "driver", "version": "5.0", "deprecated": true, "clusters": 4.0, "outdated": 3.0, "unhealthy": 0.0},
		map[string]any{"name": "driver", "version": "5.2", "clusters": 1.0, "outdated": 0.0, "unhealthy": 1.0},
	}, run(t, 0, summary+"json", "").json()["addons"])
}

func TestACloudsTextStaysTextInASheet(t *testing.T) {
	simulate(t, inventoryWorld)
	for _, command := range []string{"list", "readiness"} {
		rows, err := csv.NewReader(strings.NewReader(run(t, 0, command+" --provider civo -o csv", "").stdout)).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 2)
		assert.Equal(t, "'=cmd|*x*", rows[1][0])
		run(t, 0, command+" --provider civo -o markdown", "").says(`| =cmd\|\*x\* | civo |`)
	}
}

func TestReadinessOnEachCloud(t *testing.T) {
	sim := simulate(t, inventoryWorld)
	assert.Equal(t, map[string]any{
		"due": "upgradeFirst", "fine": "ready", "old": "ready", "stuck": "blocked", "shift": "ready", "=cmd|*x*": "unknown", "plant": "upgradeFirst",
	}, run(t, 1, "readiness -o json", "").byCluster("verdict"))
	for route, requests := range sim.Counts().ByRoute {
		if strings.Contains(route, "/global/") {
			assert.LessOrEqual(t, requests, map[bool]int{true: 5, false: 1}[strings.Contains(route, "/v1/clusters/")], route)
			assert.NotRegexp(t, "getCluster$", route, "a second request for one cluster")
		}
	}

	run(t, 0, "readiness --cluster due,plant", "").says("update in place 5.0 → 5.1", "104.0.0 → 105.0.0, with logging-crd", "2 clusters: 2 upgrade first")
	run(t, 2, "readiness --cluster due --to v1.33 --detailed-exitcode", "").says("5.0 → 5.2")
	run(t, 0, "readiness --cluster fine --detailed-exitcode", "")
	run(t, 0, "readiness --cluster stuck --addon driver", "")
	run(t, 0, "readiness --cluster due --to 1.31", "").says("already at 1.31.4")
	run(t, 0, "readiness --to 1.3", "").says("every cluster is past 1.3, so there is nothing to report")
	assert.NotContains(t, run(t, 0, "readiness --cluster due --to 1.31", "").stderr, "is past")
	run(t, 0, "readiness --to 4.18", "").says("6 clusters left out", "1 cluster: 1 ready")
	run(t, 1, "readiness --to 4.19", "").says("support both 4.16 and 4.19")
	run(t, 1, "readiness --to 2.0", "").says("not a version of the platform")
	run(t, 1, "readiness --tag env:none", "").says("no cluster matches")
	run(t, 1, "readiness --to latest --out -", "").says(`--to cannot be "latest"`, "--out takes a file")

	sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: "fine", Status: http.StatusForbidden})
	assert.Equal(t, map[string]any{"fine": "unknown"}, run(t, 1, "readiness --cluster fine -o json", "").says("Could not read fine").byCluster("verdict"))
}

func TestTheFileFromReadinessAsksForNoMoreThanItMust(t *testing.T) {
	simulate(t, inventoryWorld)
	path := filepath.Join(t.TempDir(), "upgrades.yaml")
	run(t, 0, "readiness --cluster fine --out "+path, "").says("was not written")
	assert.NoFileExists(t, path)

	run(t, 1, "readiness --out "+path, "").says("upgrades of 2 clusters")
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	planned := run(t, 0, "plan -f -", string(file)).says("due", "5.0 → 5.1", "plant", "104.0.0 → 105.0.0")
	assert.NotContains(t, planned.stdout, "stuck")

	run(t, 0, "readiness --cluster due --out "+path, "").says("upgrades of 1 cluster")
	run(t, 0, "readiness --cluster due --to 1.33 --out "+path, "").says("upgrades of 1 cluster")
	run(t, 0, "readiness --cluster fine --out "+path, "").says("was not written", "Removing the earlier")
	assert.NoFileExists(t, path)

	for _, own := range []string{
		fleetOf(istioOn("due", "1.11")),
		strings.Replace(string(file), "name: readiness", "name: readiness-probes", 1),
		string(file) + "rollout: {waves: []}\n",
		string(file) + "    checks: [{name: up, kubernetes: {kind: Node}}]\n",
		string(file) + "schedule: {cron: '@daily'}\n",
	} {
		require.NoError(t, os.WriteFile(path, []byte(own), 0o600))
		assert.Empty(t, run(t, 1, "readiness --out "+path, "").says("would replace").stdout, own)
	}
}
