package conformance

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
)

// clouds says how to give each provider a catalog and clusters, and where its credential goes.
var clouds = map[string]struct {
	credential string
	fill       func(*simulator.World, []simulator.Release, []simulator.Cluster)
}{
	"ibm": {"IBMCLOUD_API_KEY", func(w *simulator.World, catalog []simulator.Release, clusters []simulator.Cluster) {
		w.IBM = simulator.IBM{Catalog: catalog, Clusters: clusters, PageSize: 2}
	}},
	"civo": {"CIVO_TOKEN", func(w *simulator.World, catalog []simulator.Release, clusters []simulator.Cluster) {
		w.Civo = simulator.Civo{Catalog: catalog[1:], Clusters: clusters, PageSize: 2} // one version of each
	}},
	"rancher": {"RANCHER_TOKEN_KEY", func(w *simulator.World, catalog []simulator.Release, clusters []simulator.Cluster) {
		w.Rancher = simulator.Rancher{Catalog: catalog, Clusters: clusters, PageSize: 2}
	}},
}

var (
	installed = fleet.Addon{Name: "metrics", Version: "2.0.0"} // the cluster has 1.0.0
	missing   = fleet.Addon{Name: "logging", Version: "1.0.0"}
)

// subject is one provider, built as the programs build it, and its cluster shop.
type subject struct {
	*testing.T
	provider.Provider
	cloud   string
	sim     *simulator.Simulator
	env     map[string]string
	cluster model.Cluster
	// impostor, once set, answers in place of the simulator.
	impostor atomic.Pointer[http.HandlerFunc]
}

func forEachProvider(t *testing.T, test func(s *subject)) {
	for cloud := range clouds {
		t.Run(cloud, func(t *testing.T) { test(start(t, cloud)) })
	}
}

func start(t *testing.T, cloud string) *subject {
	world := simulator.World{Timings: simulator.Timings{Upgrade: time.Minute, Removal: time.Minute}}
	clouds[cloud].fill(&world, []simulator.Release{
		{Name: "metrics", Version: "1.0.0", Namespace: "metrics"},
		{Name: "metrics", Version: "2.0.0", Namespace: "metrics", From: []string{"1.0.0"}},
		{Name: "logging", Version: "1.0.0", Namespace: "logging"},
	}, []simulator.Cluster{{Name: "other", Count: 4, Tags: []string{"team:web"}}, {
		Name:   "shop",
		Tags:   []string{"team:web"},
		Addons: []simulator.Addon{{Name: "metrics", Version: "1.0.0"}},
		Pools:  []simulator.Pool{{Name: "edge", Labels: map[string]string{"old": "1"}, Taints: []string{"old=1:NoSchedule"}}},
	}})
	sim, err := simulator.New(world)
	require.NoError(t, err)
	s := &subject{T: t, cloud: cloud, sim: sim}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if impostor := s.impostor.Load(); impostor != nil {
			(*impostor)(w, r)
			return
		}
		sim.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.env = sim.Env(server.URL)
	s.connect()

	clusters, err := s.Clusters(t.Context(), false)
	require.NoError(t, err)
	for _, cluster := range clusters {
		if cluster.Name == "shop" {
			s.cluster = cluster
		}
	}
	require.NotEmpty(t, s.cluster.ID)
	return s
}

func (s *subject) connect() {
	set, err := accounts.Load(func(name string) string { return s.env[name] }, nil)
	require.NoError(s, err)
	account, err := set.Get(s.cloud, fleet.DefaultAccount)
	require.NoError(s, err)
	s.Provider = account.Client
}

func (s *subject) answer(impostor http.HandlerFunc) { s.impostor.Store(&impostor) }

func (s *subject) settle() { s.sim.Advance(5 * time.Minute) }

func (s *subject) addon(wish fleet.Addon) model.Addon {
	listed, err := s.Addons(s.Context(), s.cluster, []fleet.Addon{wish})
	require.NoError(s, err)
	return model.FindAddon(listed, wish.Name)
}

func (s *subject) write(wish fleet.Addon) provider.AddonWrite {
	return provider.AddonWrite{Wish: wish, Current: s.addon(wish)}
}

func (s *subject) pool() model.Pool {
	pools, err := s.Pools(s.Context(), s.cluster)
	require.NoError(s, err)
	require.Len(s, pools, 1)
	return pools[0]
}

func (s *subject) setPool(labels map[string]string, taints []fleet.Taint) error {
	defer s.settle()
	return s.SetPool(s.Context(), s.cluster, model.PoolWrite{Current: s.pool(), Labels: labels, Taints: taints})
}

// failures makes every kind of read, each of which must fail without a result.
func (s *subject) failures() []*provider.Error {
	ctx, wishes := s.Context(), []fleet.Addon{installed}
	var failures []*provider.Error
	check := func(result any, err error) {
		var failure *provider.Error
		require.ErrorAs(s, err, &failure, "a read of %T", result)
		assert.Empty(s, result)
		for _, secret := range s.sim.Secrets() {
			assert.NotContains(s, failure.Message, secret)
		}
		failures = append(failures, failure)
	}
	check(s.Clusters(ctx, true))
	check(s.Refresh(ctx, s.cluster))
	check(s.Catalog(ctx, s.cluster, wishes))
	check(s.Addons(ctx, s.cluster, wishes))
	check(s.Pools(ctx, s.cluster))
	return failures
}
