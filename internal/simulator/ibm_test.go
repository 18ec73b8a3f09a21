package simulator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
)

const (
	shopAddons    = "/global/v1/clusters/shop/addons"
	updateIstio   = `{"addons":[{"name":"istio","version":"1.23"}],"update":true}`
	enableDriver  = `{"addons":[{"name":"vpc-block-csi-driver","version":"5.2"}],"enable":true}`
	disableDriver = `{"addons":[{"name":"vpc-block-csi-driver"}]}`
)

func TestIBMUpdateShowsStaleHealthFirst(t *testing.T) {
	for late, during := range map[bool]string{false: "1.23", true: "1.22"} {
		c := start(t, func(w *sim.World) { w.Timings.LateVersion = late })
		shown := func() string { a := c.get(shopAddons); return a.text("0 version") + " " + a.text("0 healthState") }
		assert.Equal(t, `["1.23"]`, c.get(shopAddons).text("0 allowed_upgrade_versions"))
		require.Equal(t, 200, c.do("PATCH", shopAddons, updateIstio).status)
		assert.Equal(t, during+" normal", shown())
		assert.Equal(t, sim.Updating, c.Cluster("shop").Addon("istio").Health)
		c.Advance(2 * time.Minute)
		assert.Equal(t, during+" updating", shown())
		c.settle()
		assert.Equal(t, "1.23 normal", shown())
		assert.Equal(t, "1.22", c.Cluster("shop-us").Addon("istio").Version)
	}
}

func TestIBMReinstallLingersAndResetsOptions(t *testing.T) {
	c := start(t)
	require.Equal(t, 200, c.do("PATCH", shopAddons, disableDriver).status)
	assert.Contains(t, c.lastWrite().Before.Options, "defaultStorageClass")
	assert.Equal(t, "normal", c.get(shopAddons).text("1 healthState"))
	assert.Equal(t, "E4d8b", c.do("PATCH", shopAddons, enableDriver).text("code"))
	c.settle()
	assert.Equal(t, "null", c.get(shopAddons).text("1"))
	require.Equal(t, 200, c.do("PATCH", shopAddons, enableDriver).status)
	c.Advance(2 * time.Minute)
	assert.Equal(t, "Enabling", c.get(shopAddons).text("1 healthStatus"))
	c.settle()
	assert.Equal(t, sim.Addon{Name: "vpc-block-csi-driver", Version: "5.2", Health: sim.Normal}, c.Cluster("shop").Addon("vpc-block-csi-driver"))
}

func TestIBMRefusesAndLogs(t *testing.T) {
	for _, tt := range []struct {
		name, body string
		status     int
		says       string
	}{
		{"enable over another version", enableDriver, 400, "Ec98d"},
		{"second enable", `{"addons":[{"name":"istio","version":"1.22"}],"enable":true}`, 409, "E4d8b"},
		{"two versions at once", `{"addons":[{"name":"istio","version":"1.24"}],"update":true}`, 400, "cannot be updated"},
		{"unknown version", `{"addons":[{"name":"debug-tool","version":"9"}],"enable":true}`, 400, "not available"},
		{"both flags", `{"addons":[{"name":"istio"}],"enable":true,"update":true}`, 400, "both"},
		{"key in another case", `{"addons":[{"Name":"debug-tool"}],"enable":true}`, 400, "spelt"},
		{"not JSON", `{`, 400, "could not be read"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := start(t)
			before := c.State()
			a := c.do("PATCH", shopAddons, tt.body)
			assert.Equal(t, tt.status, a.status)
			assert.Contains(t, a.body, tt.says)
			assert.Equal(t, tt.status, c.lastWrite().Status)
			assert.False(t, c.lastWrite().Applied)
			assert.Equal(t, before, c.State())
		})
	}
}

func TestIBMDependenciesAndNewClusters(t *testing.T) {
	c := start(t)
	require.NoError(t, c.AddCluster(sim.CloudIBM, sim.Cluster{Name: "new", NewFor: time.Minute}))
	const extras = `{"addons":[{"name":"istio-extras"}],"enable":true}`
	assert.Equal(t, "E7b85", c.do("PATCH", "/global/v1/clusters/new/addons", extras).text("code"))
	c.settle()
	assert.Equal(t, "istio", c.do("PATCH", "/global/v1/clusters/new/addons", extras).text("missingDeps 0 name"))
	c.do("PATCH", shopAddons, extras)
	assert.Equal(t, "istio-extras", c.do("PATCH", shopAddons, `{"addons":[{"name":"istio"}]}`).text("orphanedAddons istio 0 name"))
	assert.False(t, c.lastWrite().Applied)
}

func TestIBMPoolWritesReplace(t *testing.T) {
	c := start(t, func(w *sim.World) { w.Timings.PoolLag = time.Minute })
	set := func(what, rest string) int {
		return c.do("POST", "/global/v2/setWorkerPool"+what, `{"cluster":"shop","workerpool":"edge"`+rest+`}`).status
	}
	const read = "/global/v2/getWorkerPool?cluster=shop&workerpool=edge"
	assert.Equal(t, 400, set("Labels", ``))
	assert.Equal(t, 400, set("Taints", `,"taints":{"a":"NoSchedule"}`))
	assert.Equal(t, 204, set("Labels", `,"labels":{"a":"1"}`))
	assert.Equal(t, 204, set("Taints", `,"taints":{"b":":NoSchedule"}`))
	assert.Equal(t, "frontend", c.get(read).text("labels tier"))
	c.settle()
	a := c.get(read)
	assert.JSONEq(t, `{"a":"1","ibm-cloud.kubernetes.io/worker-pool-id":"`+a.text("id")+`"}`, a.text("labels"))
	assert.Equal(t, ":NoSchedule", a.text("taints b"))
	assert.Equal(t, 204, set("Taints", `,"taints":{}`))
	assert.Equal(t, sim.Pool{Name: "edge", Size: 2, Labels: labels{"a": "1"}, Taints: []string{}}, c.Cluster("shop").Pool("edge"))
}

func TestIBMSearchPagesUntilEmpty(t *testing.T) {
	c := start(t)
	search := func(cursor string) answer {
		return c.do("POST", "/v3/resources/search?limit=4", `{"query":"type:k8-cluster","fields":["tags"],"search_cursor":"`+cursor+`"}`)
	}
	second := search(search("").text("search_cursor"))
	assert.Equal(t, "team:payments", second.text("items 1 tags 1"))
	assert.Equal(t, "null", second.text("items 1 name"))
	assert.JSONEq(t, `{"items":[],"limit":4}`, search(second.text("search_cursor")).body)
}

func TestIBMTokensExpire(t *testing.T) {
	c := start(t)
	assert.Equal(t, "BXNIM0415E", c.login("wrong").text("errorCode"))
	c.Advance(time.Hour)
	assert.Equal(t, 401, c.get(shopAddons).status)
	c.iamToken = c.login(c.Env("")["IBMCLOUD_API_KEY"]).text("access_token")
	assert.Equal(t, 200, c.get(shopAddons).status)
	c.ExpireTokens()
	assert.Equal(t, 401, c.get(shopAddons).status)
}

func TestIBMRateLimitSlides(t *testing.T) {
	c := start(t, func(w *sim.World) { w.IBM.RateLimit, w.IBM.RetryAfter = 2, true })
	c.get(shopAddons)
	c.Advance(6 * time.Second)
	c.get(shopAddons)
	refused := c.do("PATCH", shopAddons, updateIstio)
	assert.Equal(t, 429, refused.status)
	assert.NotEmpty(t, refused.header.Get("Retry-After"))
	assert.False(t, c.lastWrite().Applied)
	c.Advance(4 * time.Second)
	assert.Equal(t, []int{200, 429}, []int{c.get(shopAddons).status, c.get(shopAddons).status})
	assert.Equal(t, 2, c.Counts().Throttled)
	assert.Equal(t, 5, c.Counts().ByCluster["shop"])
}

func TestIBMEnforcesWhatItsCatalogDoesNotShow(t *testing.T) {
	const odf = "openshift-data-foundation"
	c := start(t, func(w *sim.World) {
		w.IBM.Catalog = append(w.IBM.Catalog, sim.Release{Name: odf, Version: "4.17.0", From: []string{"4.15.0"}})
		w.IBM.Clusters = []sim.Cluster{
			{Name: "classic", Kind: "classic"}, {Name: "failed", State: "deploy_failed"},
			{Name: "shop", Addons: []sim.Addon{{Name: "istio", Version: "1.23"}, {Name: odf, Version: "4.15.0"}}},
		}
	})
	assert.Equal(t, "Ec98d", c.do("PATCH", "/global/v1/clusters/classic/addons", enableDriver).text("code"))
	assert.Contains(t, c.do("PATCH", "/global/v1/clusters/failed/addons", enableDriver).body, "deploy_failed")

	c.do("PATCH", shopAddons, `{"addons":[{"name":"`+odf+`","version":"4.17.0"}],"update":true}`)
	c.do("PATCH", shopAddons, `{"addons":[{"name":"istio"}]}`)
	c.settle()
	c.do("PATCH", shopAddons, `{"addons":[{"name":"istio","version":"1.24"}],"enable":true}`)
	c.settle()
	assert.Equal(t, sim.Critical, c.Cluster("shop").Addon(odf).Health)
	assert.Equal(t, sim.Critical, c.Cluster("shop").Addon("istio").Health)
}
