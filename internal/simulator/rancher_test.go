package simulator_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
)

const (
	factory      = "/k8s/clusters/c-m-00000002/v1/"
	loggingApp   = factory + "catalog.cattle.io.apps/cattle-logging-system/rancher-logging"
	provisioning = "/v1/provisioning.cattle.io.clusters/fleet-default/factory"
	newLogging   = "105.1.0+up4.10.0"
)

// helm returns the path of the operation that it starts.
func (c *client) helm(action, values string) string {
	a := c.do("POST", factory+"catalog.cattle.io.clusterrepos/rancher-charts?action="+action, `{"namespace":"cattle-logging-system","charts":[
		{"chartName":"rancher-logging","releaseName":"rancher-logging","version":"`+newLogging+`","values":`+values+`}]}`)
	require.Equal(c.t, 201, a.status, a.body)
	return factory + "catalog.cattle.io.operations/" + a.text("operationNamespace") + "/" + a.text("operationName")
}

func (c *client) logging() string {
	a := c.get(loggingApp)
	return a.text("spec chart metadata version") + " " + a.text("spec info status")
}

func TestRancherAppLagsItsOperation(t *testing.T) {
	c := start(t)
	operation := c.helm("upgrade", `{}`)
	assert.Equal(t, "104.1.0+up4.8.0 deployed", c.logging())
	assert.Equal(t, "true", c.get(factory+"catalog.cattle.io.operations").text("data 0 metadata state transitioning"))
	c.Advance(2 * time.Minute)
	assert.Equal(t, newLogging+" pending-upgrade", c.logging())
	assert.Contains(t, c.get(c.helm("upgrade", `{}`)+"?link=logs").body, "another operation")
	c.settle()
	assert.Equal(t, newLogging+" deployed", c.logging())
	assert.Equal(t, "active", c.get(operation).text("metadata state name"))
	assert.Contains(t, c.get(c.helm("install", `{}`)+"?link=logs").body, "cannot re-use")
}

func TestRancherValuesAreCarriedOrReplaced(t *testing.T) {
	c := start(t)
	const secret = factory + "secrets/cattle-logging-system/sh.helm.release.v1.rancher-logging.v"
	c.helm("upgrade", `{}`)
	c.settle()
	assert.Equal(t, "{}", c.get(secret+"2").text("data"))
	assert.Equal(t, "2", c.get(secret+"2?includeHelmData=true").text("data release config fluentd replicas"))
	c.helm("upgrade", `{"debug":true}`)
	assert.JSONEq(t, `{"debug":true}`, c.get(secret+"3?includeHelmData=true").text("data release config"))
}

func TestRancherFailedUpgradeShowsTheNewVersion(t *testing.T) {
	for hide, state := range map[bool]string{false: "error", true: "active"} {
		c := start(t, func(w *sim.World) { w.Rancher.HideFailures = hide })
		c.MustInject(sim.Fault{Kind: sim.BadVersion, Addon: "rancher-logging"})
		operation := c.helm("upgrade", `null`)
		c.settle()
		assert.Equal(t, newLogging+" failed", c.logging())
		assert.Equal(t, state, c.get(operation).text("metadata state name"))
	}
}

func TestRancherInstallNeedsItsCRDs(t *testing.T) {
	c := start(t)
	assert.Equal(t, 500, c.do("POST", loggingApp+"?action=uninstall", ``).status)
	assert.Equal(t, 201, c.do("POST", loggingApp+"?action=uninstall", `{}`).status)
	assert.Equal(t, 201, c.do("POST", loggingApp+"-crd?action=uninstall", `{}`).status)
	c.settle()
	assert.Equal(t, 404, c.get(loggingApp).status)
	assert.Contains(t, c.get(c.helm("upgrade", `{}`)+"?link=logs").body, "CRDs are missing")
	assert.Equal(t, sim.OpEnable, c.lastWrite().Operation)
}

func TestRancherIndexIsFilteredByCluster(t *testing.T) {
	c := start(t)
	require.NoError(t, c.Publish(sim.CloudRancher, sim.Release{Name: "rancher-logging", Version: "106.0.0", KubeRange: ">=1.33.0"}))
	const index = factory + "catalog.cattle.io.clusterrepos/rancher-charts?link=index"
	assert.Equal(t, newLogging, c.get(index).text("entries rancher-logging 0 version"))
	assert.Equal(t, "106.0.0", c.get(index+"&skipFilter=true").text("entries rancher-logging 0 version"))
}

func TestRancherPaging(t *testing.T) {
	for sql, second := range map[bool]string{false: "factory-default-2", true: "factory-default-1"} {
		c := start(t, func(w *sim.World) { w.Rancher.SQLCache = sql })
		next := func(path string) answer { return c.get(strings.TrimPrefix(c.get(path).text("pagination next"), c.url)) }
		assert.Equal(t, second, next(factory+"nodes?limit=1&pagesize=1").text("data 0 id"))
		assert.Equal(t, "local", next("/v3/clusters?limit=2").text("data 0 id"))
	}
}

func TestRancherPoolRemovalsStayOnNodes(t *testing.T) {
	for reach, onNode := range map[bool]labels{true: {"tier": "frontend", "new": "1"}, false: {"tier": "frontend"}} {
		c := start(t, func(w *sim.World) { w.Rancher.AdditionsReachNodes = reach })
		edited := strings.Replace(c.get(provisioning).body, `"tier":"frontend"`, `"new":"1"`, 1)
		require.Equal(t, 200, c.do("PUT", provisioning, edited).status)
		assert.Empty(t, c.lastWrite().Clobbered)
		assert.Equal(t, 409, c.do("PUT", provisioning, edited).status)
		assert.Equal(t, onNode, c.Cluster("factory").Pool("edge").Nodes[0].Labels)

		const path = factory + "nodes/factory-edge-1"
		node := c.get(path)
		machine := c.get("/v1/cluster.x-k8s.io.machines/fleet-default/" + node.text("metadata annotations cluster.x-k8s.io/machine"))
		assert.Equal(t, "edge", machine.text("metadata labels rke.cattle.io/rke-machine-pool-name"))
		edited = strings.Replace(node.body, `,"tier":"frontend"`, ``, 1)
		assert.Equal(t, []int{200, 409}, []int{c.do("PUT", path, edited).status, c.do("PUT", path, edited).status})
		assert.NotContains(t, c.Cluster("factory").Pool("edge").Nodes[0].Labels, "tier")
	}
}

func TestRancherRefusesANodeThatWasReadBeforeItsRestart(t *testing.T) {
	c := start(t, func(w *sim.World) { w.Rancher.RestartAfter = time.Hour })
	require.Equal(t, 200, c.do("PUT", provisioning, strings.Replace(c.get(provisioning).body, `"tier":"frontend"`, `"new":"1"`, 1)).status)
	c.Advance(30 * time.Minute)
	const path = factory + "nodes/factory-edge-1"
	before := c.get(path).body
	c.Advance(time.Hour)
	assert.Equal(t, []int{409, 200}, []int{c.do("PUT", path, before).status, c.do("PUT", path, c.get(path).body).status})
	assert.Empty(t, c.lastWrite().Clobbered)
}

func TestRancherPutRevealsLostFields(t *testing.T) {
	c := start(t)
	careless := strings.NewReplacer(`"workerRole":true`, `"workerRole":false`, "9007199254740993", "9007199254740992", `"cni":"calico",`, "")
	require.Equal(t, 200, c.do("PUT", provisioning, careless.Replace(c.get(provisioning).body)).status)
	assert.Equal(t, []string{
		"spec.rkeConfig.machineGlobalConfig.cni", "spec.rkeConfig.machineGlobalConfig.etcd-quota-bytes",
		"spec.rkeConfig.machinePools[0].workerRole", "spec.rkeConfig.machinePools[1].workerRole",
	}, c.lastWrite().Clobbered)
}
