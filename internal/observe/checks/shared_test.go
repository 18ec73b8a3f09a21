package checks_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/budget"
	"github.com/refit/refit/internal/simulator"
)

func TestASharedKubeconfigNeverLeadsToANamesake(t *testing.T) {
	cluster := func(name, id string) simulator.Cluster {
		return simulator.Cluster{Name: name, ID: id, Workloads: []simulator.Workload{{Name: "gateway", Namespace: "shop"}}}
	}
	sim, url := simulator.Start(t, simulator.World{
		Civo:    simulator.Civo{Clusters: []simulator.Cluster{cluster("prod", "civo1"), cluster("shop", "civo2")}},
		IBM:     simulator.IBM{Clusters: []simulator.Cluster{cluster("prod", "ibm1")}},
		Rancher: simulator.Rancher{Clusters: []simulator.Cluster{cluster("local", "local")}},
	})
	secure := httptest.NewTLSServer(sim)
	t.Cleanup(secure.Close)
	to := func(context, id string) entry {
		server, token := sim.Server(secure.URL, id)
		return entry{context, server, "token: " + token, certificateOf(secure)}
	}
	dir := t.TempDir()
	path, link := filepath.Join(dir, "clusters"), filepath.Join(dir, "link")
	require.NoError(t, os.Symlink(path, link))
	// Under another address, the same simulator is another Rancher server.
	elsewhere := serve(t, sim.ServeHTTP)
	siteWith := func(id, secondRancher string, entries ...entry) site {
		require.NoError(t, os.WriteFile(path, []byte(kubeconfigOf(entries...)), 0o600))
		return connect(t, sim.Env(url), map[string]string{"accounts.yaml": fmt.Sprintf(`accounts:
- {name: default, provider: civo, kubeconfig: %[1]q}
- {name: default, provider: ibm, kubeconfig: %[2]q}
- {name: default, provider: rancher, kubeconfig: %[1]q}
- {name: second, provider: rancher, kubeconfig: %[1]q, url: %[3]q, secretEnv: RANCHER_TOKEN_KEY}
`, path, link, secondRancher)})[id]
	}
	refused := func(says string) expected { return expected{unknown, model.CodeNoAccess, says} }
	rancherURL := sim.Env(url)["RANCHER_URL"]

	for name, c := range map[string]struct {
		id, secondRancher string
		entries           []entry
		want              expected
	}{
		"the namesake's":        {"ibm1", elsewhere, []entry{to("prod", "civo1")}, refused("civo1 of the civo account default; rename this cluster's context to prod/ibm1")},
		"perhaps its own":       {"civo1", elsewhere, []entry{to("prod", "civo1")}, refused("rename this cluster's context to prod/civo1")},
		"beside the namesake's": {"ibm1", elsewhere, []entry{to("prod", "civo1"), to("prod/ibm1", "ibm1")}, works},
		"a name of its own":     {"civo2", elsewhere, []entry{to("prod", "civo1"), to("shop", "civo2")}, works},
		"a shared ID":           {"local", elsewhere, []entry{to("local", "local")}, refused("a kubeconfig of its own")},
		"a shared name and ID":  {"local", elsewhere, []entry{to("local/local", "local")}, refused("a kubeconfig of its own")},
		"one cluster, twice":    {"local", rancherURL, []entry{to("local", "local")}, works},
	} {
		before := len(sim.Reads(""))
		c.want.in(t, siteWith(c.id, c.secondRancher, c.entries...).read(t, gateway), name)
		for _, read := range sim.Reads("")[before:] {
			assert.Equal(t, c.id, read.ClusterID, name)
		}
	}

	byName, byID := siteWith("civo2", elsewhere, to("shop", "civo2")), siteWith("civo1", elsewhere, to("shop", "civo2"), to("civo1", "civo1"))
	sim.MustInject(simulator.Fault{Kind: simulator.Down, Cloud: "ibm"})
	expected{unknown, model.CodeUnreachable, "cannot list the ibm account default"}.in(t, byName.read(t, gateway))
	works.in(t, byID.read(t, gateway))
}

func TestAClustersOwn429DoesNotPauseItsAccount(t *testing.T) {
	for name, fault := range map[string]simulator.Fault{
		"rancher":   {Operation: simulator.OpKubernetes},
		"openshift": {Operation: simulator.OpAccess},
	} {
		sim, sites := simulate(t, clouds())
		fault.Kind, fault.Status, fault.RetryAfter = simulator.Error, http.StatusTooManyRequests, budget.Patience
		sim.MustInject(fault)
		got := sites[name].read(t, gateway)
		expected{unknown, model.CodeThrottled, "429"}.in(t, got, name)
		assert.EqualValues(t, budget.Patience, got.RetryAfter, name)

		ctx, cancel := context.WithTimeout(t.Context(), budget.Patience/2)
		_, err := sites[name].account.Client.Clusters(ctx, false)
		cancel()
		assert.NoError(t, err, name)
	}
}

func TestAnotherRancherServersManagementClusterIsNotRead(t *testing.T) {
	sim, sites := simulate(t, simulator.World{Rancher: simulator.Rancher{Clusters: []simulator.Cluster{{Name: "local", ID: "local"}}}})
	moved := sites["local"]
	moved.cluster.Realm = "old.example.com"
	expected{unknown, model.CodeNoAccess, "the account now points at"}.in(t, moved.read(t, gateway))
	assert.Empty(t, sim.Reads(""))
}
