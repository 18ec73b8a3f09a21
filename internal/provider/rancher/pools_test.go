package rancher

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
)

func startWithPools(t *testing.T, server simulator.Rancher) bench {
	old := map[string]string{"old": "1"}
	pools := []simulator.Pool{{Name: "web", Labels: old, Taints: []string{"old:NoSchedule"}}, {Name: "db", Labels: old}}
	return start(t, server, simulator.Cluster{Name: "shop", Pools: pools}, simulator.Cluster{Name: "other", Pools: pools})
}

func (b bench) pool(name string) model.Pool {
	pools, err := b.Pools(b.Context(), b.cluster)
	require.NoError(b, err)
	for _, pool := range pools {
		if pool.Name == name {
			return pool
		}
	}
	b.Fatalf("no pool %s", name)
	return model.Pool{}
}

func TestPoolWriteCutShortAnywhereIsFinishedByTheNext(t *testing.T) {
	taints := []fleet.Taint{{Key: "new", Value: "1", Effect: "NoSchedule"}}
	const writes = 5 // two nodes, the pool, two nodes
	for cut := range writes {
		b := startWithPools(t, simulator.Rancher{SQLCache: cut%2 == 0, PageSize: 1})
		b.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.AnyWrite, Skip: cut, Times: 1})
		// As the planner does, it knows what to drop only from the pool.
		set := func() error {
			write := model.PoolWrite{Current: b.pool("web"), Labels: map[string]string{"new": "1"}, Taints: taints}
			if write.Current.Labels["old"] != "" {
				write.DropLabels, write.DropTaints = []string{"old"}, write.Current.Taints
			}
			return b.SetPool(t.Context(), b.cluster, write)
		}
		err := set()
		require.Error(t, err)
		assert.Equal(t, cut > 0, provider.Classify(err).Partial)
		require.NoError(t, set())
		assert.NotEmpty(t, b.pool("web").Applying)
		b.settle()
		require.NoError(t, set())

		web := b.pool("web")
		assert.Empty(t, web.Applying)
		require.Len(t, web.Nodes, 2)
		for _, node := range web.Nodes {
			assert.NotContains(t, node.Labels, "old")
			assert.Contains(t, node.Labels, "new")
			assert.Equal(t, taints, node.Taints)
		}
		assert.Contains(t, b.pool("db").Nodes[0].Labels, "old")
		assert.Len(t, b.sim.Log(), writes+1)
		for _, write := range b.sim.Log() {
			assert.Empty(t, write.Clobbered)
		}
	}
}

func TestStalePoolWriteIsAConflict(t *testing.T) {
	b := startWithPools(t, simulator.Rancher{})
	stale := b.pool("web")
	require.NoError(t, b.SetPool(t.Context(), b.cluster, model.PoolWrite{Current: stale, Taints: []fleet.Taint{}}))
	requireKind(t, provider.Conflict, b.SetPool(t.Context(), b.cluster, model.PoolWrite{Current: stale, Labels: map[string]string{}}), "changed")
	assert.Len(t, b.sim.Log(), 1)
}

func TestImportedClusterHasNoPools(t *testing.T) {
	b := start(t, simulator.Rancher{}, simulator.Cluster{Name: "shop", Kind: "imported"})
	_, err := b.Pools(t.Context(), b.cluster)
	requireKind(t, provider.Unsupported, err, "no machine pools")
}

func TestPoolWriteKeepsWhatIsNotOurs(t *testing.T) {
	const shape = `{"metadata":{"name":"shop","namespace":"ns"},"spec":{"rkeConfig":{"machinePools":[{"big":9007199254740993,` +
		`"labels":{"cattle.io/os":"linux"%s},"name":"web","taints":[{"effect":"NoExecute","key":"k","timeAdded":"then"}%s]}]}},"status":{"clusterName":"c"}}`
	sent := make(chan string, 1)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPut {
			sent <- string(body)
		}
		fmt.Fprintf(w, shape, `,"old":"1"`, `,{"key":"old","effect":"NoSchedule"}`)
	})
	require.NoError(t, connect(url).SetPool(t.Context(), model.Cluster{ID: "c", Name: "shop", Scope: "ns"}, model.PoolWrite{
		Current: model.Pool{ID: "web"}, Labels: map[string]string{}, Taints: []fleet.Taint{{Key: "k", Effect: "NoExecute"}},
	}))
	require.Len(t, sent, 1)
	assert.Equal(t, fmt.Sprintf(shape, "", ""), <-sent)
}

func TestNodesTellWhatTheyStartedWith(t *testing.T) {
	b := startWithPools(t, simulator.Rancher{RestartAfter: time.Minute, RestartTime: 4 * time.Minute})
	taints := []fleet.Taint{{Key: "new", Effect: "NoSchedule"}}
	require.NoError(t, b.SetPool(t.Context(), b.cluster, model.PoolWrite{Current: b.pool("web"), Taints: taints}))
	b.sim.Advance(time.Minute)
	early := b.pool("web")
	assert.Empty(t, early.Applying, "Rancher's own status looks done before any restart")
	assert.Equal(t, "old", early.Nodes[0].Started.Taints[0].Key)

	b.sim.Advance(6 * time.Minute)
	halfway := b.pool("web")
	assert.Contains(t, halfway.Applying, "shop-web-2")
	assert.Equal(t, taints, halfway.Nodes[0].Started.Taints)
	assert.Equal(t, "1", halfway.Nodes[0].Started.Labels["old"])
	assert.NotEqual(t, taints, halfway.Nodes[1].Started.Taints)
}

func TestALabelThatStopsTheKubeletIsNeverSent(t *testing.T) {
	b := startWithPools(t, simulator.Rancher{})
	write := model.PoolWrite{Current: b.pool("web"), Labels: map[string]string{"k8s.io/x": "1"}}
	requireKind(t, provider.Rejected, b.SetPool(t.Context(), b.cluster, write), "kubelet")
	assert.Empty(t, b.sim.Log())
}

func TestRestartTimeFollowsTheUpgradeStrategy(t *testing.T) {
	for strategy, want := range map[string]time.Duration{
		`{}`:                          100 * time.Minute,
		`{"workerConcurrency":"0"}`:   10 * time.Minute,
		`{"workerConcurrency":"3"}`:   40 * time.Minute,
		`{"workerConcurrency":"15%"}`: 50 * time.Minute,
		`{"workerConcurrency":"5","workerDrainOptions":{"enabled":true}}`: 40 * time.Minute,
	} {
		cluster := parse[provisioning](t, `{"spec":{"rkeConfig":{"upgradeStrategy":`+strategy+`}}}`)
		assert.Equal(t, want, cluster.restartTime(machinePool{Quantity: 10}, 9), strategy)
		assert.Equal(t, 30*time.Minute, cluster.restartTime(machinePool{Quantity: 3, Etcd: true}, 3), strategy)
	}
}
