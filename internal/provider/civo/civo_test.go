package civo_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/civo"
	"github.com/refit/refit/internal/provider/transport"
	"github.com/refit/refit/internal/simulator"
)

func connect(url, region string) provider.Provider {
	return civo.New(civo.Config{URL: url, Token: "civo-key", Region: region, HTTP: transport.NewClient(transport.Options{})})
}

func start(t *testing.T) (*simulator.Simulator, provider.Provider, model.Cluster) {
	sim, url := simulator.Start(t, simulator.World{
		Timings: simulator.Timings{Upgrade: time.Minute, PoolLag: time.Minute},
		Civo: simulator.Civo{
			Token: "civo-key", LegacyNames: true,
			Catalog: []simulator.Release{
				{Name: "mariadb", Version: "11.6.2", Plans: []string{"5GB", "Big & fast"}},
				{Name: "metrics-server", Version: "(default)", Default: true},
			},
			Clusters: []simulator.Cluster{{Name: "shop", Pools: []simulator.Pool{
				{Name: "web", Labels: map[string]string{"tier": "web"}, Taints: []string{"dedicated=web:NoSchedule"}},
			}}},
		},
	})
	cloud := connect(url, "")
	clusters, err := cloud.Clusters(t.Context(), true)
	require.NoError(t, err)
	return sim, cloud, clusters[0]
}

// canned serves one cluster and one marketplace.
func canned(t *testing.T, cluster, marketplace string) provider.Provider {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/applications") {
			fmt.Fprint(w, marketplace)
		} else {
			fmt.Fprint(w, cluster)
		}
	}))
	t.Cleanup(server.Close)
	return connect(server.URL, "LON1")
}

func TestClustersAcrossRegionsAndPages(t *testing.T) {
	sim, url := simulator.Start(t, simulator.World{Civo: simulator.Civo{Token: "civo-key", PageSize: 2, Clusters: []simulator.Cluster{
		{Name: "uk", Region: "LON1", Count: 5}, {Name: "de", Region: "FRA1", KubeVersion: "1.30.5", Tags: []string{"env:dev"}},
	}}})
	all, err := connect(url, "").Clusters(t.Context(), true)
	require.NoError(t, err)
	assert.Len(t, all, 6)

	german, err := connect(url, "fra1").Clusters(t.Context(), true)
	require.NoError(t, err)
	assert.Equal(t, []model.Cluster{
		{ID: sim.Cluster("de").ID, Name: "de", Region: "FRA1", Platform: "k3s", Version: "1.30.5", Tags: []string{"env:dev"}, State: "ACTIVE"},
	}, german)

	sim.MustInject(simulator.Fault{Kind: simulator.Down, Region: "FRA1"})
	others, err := connect(url, "").Clusters(t.Context(), true)
	assert.ErrorContains(t, err, "FRA1")
	require.Len(t, others, 5)
	_, err = connect(url, "").Catalog(t.Context(), others[0], nil)
	assert.NoError(t, err, "the marketplace is read in a region that answers")
}

func TestInstallIsProgressingUntilCivoSaysOtherwise(t *testing.T) {
	for _, wish := range []fleet.Addon{{Name: "mariadb", Plan: "Big & fast"}, {Name: "metrics-server"}} {
		sim, cloud, cluster := start(t)
		sim.Advance(time.Hour)
		require.NoError(t, cloud.Enable(t.Context(), cluster, provider.AddonWrite{Wish: wish}))
		for _, want := range []model.Health{model.Progressing, model.Healthy} {
			addons, err := cloud.Addons(t.Context(), cluster, nil)
			require.NoError(t, err)
			addon := model.FindAddon(addons, wish.Name)
			assert.Equal(t, want, addon.Health, wish.Name)
			assert.Equal(t, wish.Plan, addon.Size)
			sim.Advance(time.Minute)
		}
	}
}

func TestRefusalsSendNothing(t *testing.T) {
	sim, cloud, cluster := start(t)
	for _, wish := range []fleet.Addon{{}, {Name: "a,mariadb"}, {Name: "mariadb:5GB"}, {Name: "-metrics-server"}, {Name: "mariadb", Plan: "5GB,b"}} {
		err := cloud.Enable(t.Context(), cluster, provider.AddonWrite{Wish: wish})
		require.Error(t, err)
		assert.Equal(t, provider.Rejected, provider.Classify(err).Kind)
	}
	write := provider.AddonWrite{Wish: fleet.Addon{Name: "mariadb"}}
	for _, err := range []error{cloud.Update(t.Context(), cluster, write), cloud.Disable(t.Context(), cluster, write)} {
		require.ErrorContains(t, err, "Civo applications cannot be changed or removed once installed")
		assert.Equal(t, provider.Unsupported, provider.Classify(err).Kind)
	}
	assert.Empty(t, sim.Log())
}

func TestErrorCodeOutranksStatus(t *testing.T) {
	for code, want := range map[string]provider.Kind{
		"database_kubernetes_application_invalid_plan": provider.Rejected,
		"cannot_scale_already_rescaling_cluster":       provider.Busy,
		"never_heard_of":                               provider.Unavailable,
	} {
		sim, cloud, cluster := start(t)
		sim.MustInject(simulator.Fault{Kind: simulator.Error, Status: 500, Code: code})
		err := cloud.Enable(t.Context(), cluster, provider.AddonWrite{Wish: fleet.Addon{Name: "mariadb"}})
		assert.Equal(t, want, provider.Classify(err).Kind, code)
	}
}

func TestOnlyDefaultsThatCameWithTheClusterMayMisreport(t *testing.T) {
	cloud := canned(t, `{"id":"c","ready":true,"built_at":"2026-01-05T10:00:00Z","installed_applications":[
		{"name":"Traefik","installed":false,"updated_at":"2026-01-05T10:01:00Z"},
		{"name":"metrics-server","installed":false,"updated_at":"2026-03-01T00:00:00Z"},
		{"name":"mariadb","installed":false,"updated_at":"2026-01-05T10:01:00Z"}]}`,
		`[{"name":"traefik","default":true},{"name":"metrics-server","default":true},{"name":"mariadb"}]`)
	addons, err := cloud.Addons(t.Context(), model.Cluster{ID: "c"}, []fleet.Addon{{Name: "traefik"}})
	require.NoError(t, err)
	assert.Equal(t, model.Healthy, model.FindAddon(addons, "traefik").Health)
	assert.Equal(t, model.Progressing, model.FindAddon(addons, "metrics-server").Health)
	assert.Equal(t, model.Progressing, model.FindAddon(addons, "mariadb").Health)
}

func TestNeedsAreMarketplaceNames(t *testing.T) {
	cloud := canned(t, "", `[{"name":"blog","version":"1","plans":[{"label":"S"}],"dependencies":["MariaDB:5GB","cert","other"]},
		{"name":"mariadb-operator"},{"name":"mariadb"},{"name":"cert-manager"}]`)
	catalog, err := cloud.Catalog(t.Context(), model.Cluster{}, nil)
	require.NoError(t, err)
	assert.Equal(t, model.Offer{
		Name: "blog", Version: "1", Default: true, Sizes: []string{"S"}, Needs: []string{"mariadb", "cert-manager", "other"},
	}, catalog[0])
}

func TestPoolIsApplyingUntilObserved(t *testing.T) {
	sim, cloud, cluster := start(t)
	read := func() model.Pool {
		pools, err := cloud.Pools(t.Context(), cluster)
		require.NoError(t, err)
		return pools[0]
	}
	assert.Equal(t, map[string]string{"tier": "web"}, read().Labels)
	require.NoError(t, cloud.SetPool(t.Context(), cluster, model.PoolWrite{Current: read(), Labels: map[string]string{}}))
	assert.JSONEq(t, `{"region":"`+cluster.Region+`","labels":{}}`, sim.Log()[0].Body)
	assert.NotEmpty(t, read().Applying)

	sim.Advance(time.Minute)
	settled := read()
	assert.Empty(t, settled.Applying)
	assert.Empty(t, settled.Labels)
	assert.Equal(t, []fleet.Taint{{Key: "dedicated", Value: "web", Effect: "NoSchedule"}}, settled.Taints)
}

func TestARenamedApplicationIsFoundUnderEitherName(t *testing.T) {
	for _, installed := range []string{"Traefik-v2", "traefik-V2-NODEPORT", "traefik2-nodeport"} {
		cloud := canned(t, `{"id":"c","installed_applications":[{"name":"`+installed+`","installed":true}]}`, "")
		for want, wishes := range map[string][]fleet.Addon{
			"traefik2-nodeport":   nil,
			"Traefik-v2-nodeport": {{Name: "Traefik-v2-nodeport"}},
			"Traefik2-nodeport":   {{Name: "Traefik-v2"}, {Name: "Traefik2-nodeport"}},
		} {
			addons, err := cloud.Addons(t.Context(), model.Cluster{ID: "c"}, wishes)
			require.NoError(t, err)
			assert.Equal(t, want, addons[0].Name)
		}
	}
}

func TestAPlanThatIsNotInTheMarketplaceIsUnknown(t *testing.T) {
	for echoed, want := range map[string]string{`null`: "", `"5Gi"`: "", `"5gb"`: "5gb", `"10GB"`: "10GB"} {
		cloud := canned(t, `{"id":"c","installed_applications":[{"name":"mariadb","installed":true,"plan":`+echoed+`}]}`,
			`[{"name":"mariadb","plans":[{"label":"5GB"},{"label":"10GB"}]}]`)
		addons, err := cloud.Addons(t.Context(), model.Cluster{ID: "c"}, []fleet.Addon{{Name: "mariadb", Plan: "5GB"}})
		require.NoError(t, err)
		assert.Equal(t, want, addons[0].Size)
	}
}

func TestWhatAClusterIs(t *testing.T) {
	for fields, want := range map[string]model.Cluster{
		`"status":"ACTIVE","kubernetes_version":"1.21.2+k3s1"`:   {ID: "c", State: "ACTIVE", Version: "1.21.2"},
		`"status":"SCALING","kubernetes_version":"talos-v1.5.0"`: {ID: "c", State: "SCALING", Version: "talos-v1.5.0", Busy: "its status is SCALING"},
		`"status":"DELETING"`: {ID: "c", State: "DELETING", Unfit: "its status is DELETING", OutOfService: true},
	} {
		fresh, err := canned(t, `{"id":"c",`+fields+`}`, "").Refresh(t.Context(), model.Cluster{ID: "c", Busy: "before"})
		require.NoError(t, err)
		assert.Equal(t, want, fresh)
	}
}
