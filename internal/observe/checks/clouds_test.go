package checks_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/checks"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
)

var (
	everyCloud = []string{"iks", "openshift", "civo", "rancher"}
	gateway    = objects("kind: Deployment, names: [gateway]")
	works      = expected{pass, "", ""}
)

func clouds() simulator.World {
	cluster := func(name string) simulator.Cluster {
		return simulator.Cluster{
			Name: name, OpenShift: name == "openshift",
			Addons:    []simulator.Addon{{Name: "mesh", Version: "1.0"}},
			Workloads: []simulator.Workload{{Name: "gateway", Namespace: "shop", Addon: "mesh", BrokenBy: []string{"1.1"}}},
			Metrics:   []simulator.Metric{{Name: "errors", Workload: "gateway", Broken: 5}},
			Pools:     []simulator.Pool{{Name: "edge", Labels: map[string]string{"old": "x"}}, {Name: "other"}},
		}
	}
	return simulator.World{
		IBM: simulator.IBM{
			NeedResourceGroup: true,
			Catalog:           []simulator.Release{{Name: "mesh", Version: "1.0"}, {Name: "mesh", Version: "1.1", From: []string{"1.0"}}},
			Clusters:          []simulator.Cluster{cluster("iks"), cluster("iks-2"), cluster("openshift")},
		},
		Civo:    simulator.Civo{Clusters: []simulator.Cluster{cluster("civo")}},
		Rancher: simulator.Rancher{Clusters: []simulator.Cluster{cluster("rancher")}},
	}
}

func simulate(t *testing.T, world simulator.World) (*simulator.Simulator, map[string]site) {
	sim, url := simulator.Start(t, world)
	sites := connect(t, sim.Env(url), withSource(url+simulator.PrometheusPath))
	sim.ResetCounts()
	return sim, sites
}

func TestEachCloudIsEnteredOnceWithItsOwnCredential(t *testing.T) {
	sim, sites := simulate(t, clouds())
	var reads sync.WaitGroup
	for _, name := range slices.Repeat(append([]string{"iks-2"}, everyCloud...), 3) {
		reads.Go(func() { works.in(t, sites[name].read(t, gateway), name) })
	}
	reads.Wait()
	const deployment = "/apis/{group}/{version}/namespaces/{namespace}/{resource}/{name}"
	assert.Equal(t, map[string]int{
		"POST /identity/token":      1,
		"GET /global/v2/getCluster": 3,
		"GET /global/v2/getCACert":  2,
		"GET /kubernetes/{cluster}/.well-known/oauth-authorization-server": 1,
		"GET /kubernetes/{cluster}/oauth/authorize":                        1,
		"GET /v2/kubernetes/clusters/{cluster}":                            1,
		"/kubernetes/{cluster}" + deployment:                               12,
		"/k8s/clusters/{cluster}" + deployment:                             3,
	}, sim.Counts().ByRoute)
	assert.Empty(t, sim.Writes(""))

	sim.ExpireTokens()
	for _, name := range everyCloud {
		works.in(t, sites[name].read(t, gateway), name)
	}
}

func TestACredentialIsRenewedBeforeItIsRefused(t *testing.T) {
	world := clouds()
	world.IBM.TokenLifetime = 2 * time.Second
	sim, err := simulator.New(world)
	require.NoError(t, err)
	sent := make(chan string, 10)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "/apis/") {
			sim.ServeHTTP(w, r)
			return
		}
		sent <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	sites := connect(t, sim.Env(url), nil)
	tokens := func() (all []string) {
		for _, name := range []string{"iks", "openshift"} {
			sites[name].read(t, gateway)
			require.Len(t, sent, 1)
			all = append(all, <-sent)
		}
		return all
	}
	first := tokens()
	time.Sleep(world.IBM.TokenLifetime)
	for _, token := range tokens() {
		assert.NotContains(t, first, token)
	}
}

func TestATrustedProfileEntersKubernetesButNotOpenShift(t *testing.T) {
	sim, url := simulator.Start(t, clouds())
	env := sim.Env(url)
	env["IBMCLOUD_IAM_PROFILE_ID"] = "Profile-simulated"
	sites := connect(t, env, nil)
	works.in(t, sites["iks"].read(t, gateway))
	expected{unknown, model.CodeNoAccess, "give the account a kubeconfig"}.in(t, sites["openshift"].read(t, gateway))
}

func TestFetchingACredentialSpendsTheBudget(t *testing.T) {
	sim, url := simulator.Start(t, clouds())
	sites := connect(t, sim.Env(url), nil)
	sim.ResetCounts()
	for _, name := range everyCloud {
		// Longer than a read may take.
		sites[name].account.Endpoint.Budget.Throttle(checks.ReadTimeout)
		got := sites[name].read(t, gateway)
		expected{unknown, model.CodeThrottled, ""}.in(t, got, name)
		assert.Positive(t, got.RetryAfter, name)
	}
	assert.Zero(t, sim.Counts().Total)
}

func TestEachWayOfGettingNoAnswerIsUnknown(t *testing.T) {
	sim, sites := simulate(t, clouds())
	refusal := func(status int) simulator.Fault {
		return simulator.Fault{Kind: simulator.Error, Operation: simulator.OpKubernetes, Status: status}
	}
	page := refusal(http.StatusOK)
	page.Format = simulator.HTML
	for _, c := range []struct {
		fault simulator.Fault
		want  expected
	}{
		{simulator.Fault{Kind: simulator.Down}, expected{unknown, model.CodeUnreachable, ""}},
		{simulator.Fault{Kind: simulator.Down, Operation: simulator.OpKubernetes, Format: simulator.Cut}, expected{unknown, model.CodeUnreachable, "no reply from"}},
		{refusal(http.StatusUnauthorized), expected{unknown, model.CodeUnauthorized, "does not accept the credential"}},
		{refusal(http.StatusForbidden), expected{unknown, model.CodeForbidden, "403"}},
		{refusal(http.StatusServiceUnavailable), expected{unknown, model.CodeUnreachable, "503"}},
		{refusal(http.StatusNotFound), expected{unknown, model.CodeNoSuchKind, "a proxy does not know the cluster"}},
		{simulator.Fault{Kind: simulator.Error, Operation: simulator.OpKubernetes, Status: 404, Format: simulator.Text}, expected{unknown, model.CodeNoSuchKind, ""}},
		{page, expected{unknown, model.CodeUnreachable, ""}},
		{simulator.Fault{Kind: simulator.StaleStatus}, expected{unknown, model.CodeStale, ""}},
		{refusal(http.StatusTooManyRequests), expected{unknown, model.CodeThrottled, "429"}},
	} {
		sim.MustInject(c.fault)
		for _, name := range everyCloud {
			c.want.in(t, sites[name].read(t, gateway+", ifEmpty: pass"), name, c.fault)
		}
		sim.Clear()
	}

	sim.MustInject(refusal(http.StatusForbidden))
	assert.Contains(t, sites["iks"].read(t, gateway).Reason, "`ibmcloud ks cluster config --cluster "+sites["iks"].cluster.ID+"`")
	sim.Clear()

	sim.MustInject(simulator.Fault{Kind: simulator.PartialAnswer})
	require.NoError(t, sim.SetWorkload("civo", simulator.Workload{Name: "many", Namespace: "shop", Replicas: manyObjects}))
	expected{unknown, model.CodePartial, "before its last page"}.in(t, sites["civo"].read(t, objects("kind: Pod")))
	expected{unknown, model.CodePartial, "a store did not answer"}.in(t, sites["civo"].read(t, query(ownErrors, "min: 1")))
	sim.MustInject(simulator.Fault{Kind: simulator.Unready})
	expected{fail, model.CodeNotReady, "the rest could not be read"}.in(t, sites["civo"].read(t, objects("kind: Pod")))
}

func TestACivoClusterThatIsNotReadyHasNoWayIn(t *testing.T) {
	sim, sites := simulate(t, clouds())
	require.NoError(t, sim.SetClusterState("civo", "BUILDING"))
	expected{unknown, model.CodeNoAccess, "until it is ready"}.in(t, sites["civo"].read(t, gateway))
}

func TestAVersionThatTheCloudCallsNormalFailsItsChecks(t *testing.T) {
	sim, sites := simulate(t, clouds())
	iks := sites["iks"]
	works.in(t, iks.read(t, query("sum(rate("+ownErrors+"[2m]))", "max: 1")))
	require.NoError(t, iks.account.Client.Update(t.Context(), iks.cluster, provider.AddonWrite{Wish: fleet.Addon{Name: "mesh", Version: "1.1"}}))

	assert.Equal(t, simulator.Normal, sim.Cluster("iks").Addon("mesh").Health)
	assert.False(t, sim.Works("iks"))
	expected{fail, model.CodeNotReady, "Deployment shop/gateway is not ready"}.in(t, iks.read(t, gateway))
	expected{fail, model.CodeOutOfBounds, "is 5"}.in(t, iks.read(t, query(ownErrors, "max: 1")))

	sim.MustInject(simulator.Fault{Kind: simulator.Flapping, Cluster: "iks-2"})
	assert.True(t, sim.Works("iks-2"))
	for _, want := range []model.CheckVerdict{fail, pass, fail} {
		assert.Equal(t, want, sites["iks-2"].read(t, gateway).Verdict)
	}
	var healthy []bool
	for _, read := range sim.Reads("") {
		healthy = append(healthy, read.Healthy)
	}
	assert.Equal(t, []bool{true, false, false, false, true, false}, healthy)
}

func TestNodesAreVerifiedOnEveryCloud(t *testing.T) {
	sim, sites := simulate(t, clouds())
	wish := fleet.Pool{Name: "edge", Labels: map[string]string{"tier": "edge"}, RemoveLabels: []string{"old"}, Verify: fleet.VerifyNodes}
	for _, name := range everyCloud {
		s := sites[name]
		verify := func(wishes ...fleet.Pool) model.Reading {
			readings := checks.Pools(t.Context(), s.account, s.cluster, wishes)
			require.Len(t, readings, 1)
			return readings[0]
		}
		assert.Equal(t, []string{name + "-edge-1", name + "-edge-2"}, verify(wish).Objects)
		expected{fail, model.CodeMissing, "no such pool"}.in(t, verify(fleet.Pool{Name: "x", Verify: fleet.VerifyNodes}), name)
		assert.Empty(t, checks.Pools(t.Context(), s.account, s.cluster, []fleet.Pool{wish, {Name: "*"}}), "the later wish wins")

		pools, err := s.account.Client.Pools(t.Context(), s.cluster)
		require.NoError(t, err)
		write := model.PoolWrite{Current: pools[0], Labels: wish.Labels, DropLabels: wish.RemoveLabels}
		require.NoError(t, s.account.Client.SetPool(t.Context(), s.cluster, write))
		if name != "rancher" {
			sim.MustInject(simulator.Fault{Kind: simulator.StaleNode, Times: 1})
			expected{fail, model.CodeNodesDiffer, "1 of 2 nodes: " + name + "-edge-1"}.in(t, verify(wish), name)
		}
		require.NoError(t, sim.SetPool(name, simulator.Pool{Name: "edge"}), "the nodes catch up")
		works.in(t, verify(wish), name)
	}
}
