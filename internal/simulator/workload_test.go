package simulator_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
)

func TestAWorkloadFollowsItsAddon(t *testing.T) {
	world, err := simulator.ReadWorld(strings.NewReader(`ibm: {clusters: [{name: c, count: 2, addons: [{name: mesh, version: "1"}],
		workloads: [{name: gateway, addon: mesh, brokenBy: ["2"], breaksAfter: 1h}]}]}`))
	require.NoError(t, err)
	sim, err := simulator.New(world)
	require.NoError(t, err)
	const one, other = "c-00001", "c-00002"
	worksWith := func(addon simulator.Addon) bool {
		require.NoError(t, sim.SetAddon(one, addon))
		return sim.Works(one)
	}
	assert.False(t, worksWith(simulator.Addon{Name: "mesh", BusyFor: time.Hour}))
	assert.False(t, worksWith(simulator.Addon{Name: "mesh", Health: simulator.Critical}))
	assert.False(t, worksWith(simulator.Addon{Name: "mesh", Health: simulator.Absent}))
	assert.True(t, worksWith(simulator.Addon{Name: "mesh", Version: "2"}))
	sim.Advance(time.Hour)
	assert.False(t, sim.Works(one))

	_, token := sim.Server("", one)
	send := func(method, path, body string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		sim.ServeHTTP(reply, request)
		return reply
	}
	const controls = "/_simulator/state/" + one
	assert.Equal(t, http.StatusBadRequest, send("POST", controls+"/workloads", "{name: gateway, brokenBy: ['2']}").Code)
	send("POST", controls+"/workloads", "{name: gateway}")
	assert.True(t, sim.Works(one))
	assert.Equal(t, "mesh", sim.Cluster(other).Workloads[0].Addon, "the other cluster of the count keeps its own")

	send("POST", controls+"/metrics", "{name: ratio, value: .nan}")
	assert.Contains(t, send("GET", simulator.PrometheusPath+"/api/v1/query?query=ratio", "").Body.String(), `"NaN"`)

	server, _ := sim.Server("", one)
	send("POST", controls+"/objects", "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop, labels: {a: b}}}")
	assert.Contains(t, send("GET", server+"/api/v1/services?labelSelector=a%3Db", "").Body.String(), `"web"`)
	assert.Equal(t, http.StatusForbidden, send("DELETE", server+"/api/v1/namespaces/shop/services/web", "").Code)
	assert.Contains(t, send("GET", "/_simulator/reads", "").Body.String(), `"method":"DELETE"`)
	server, _ = sim.Server("", other)
	assert.Equal(t, http.StatusUnauthorized, send("GET", server+"/api/v1/services", "").Code)
}
