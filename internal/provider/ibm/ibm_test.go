package ibm

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
	"github.com/refit/refit/internal/simulator"
)

const template = "kind: ConfigMap\ndata:\n  size: 512Gi\n  count: 1.10\n"

func start(t *testing.T, config Config) (*simulator.Simulator, provider.Provider, model.Cluster) {
	sim, url := simulator.Start(t, simulator.World{IBM: simulator.IBM{
		APIKey: "the-key", ProfileID: "Profile-1", CRToken: "the-cr-token",
		Catalog: []simulator.Release{
			{Name: "storage", Version: "1.0", Options: template, OCPRange: ">=4.16.0"},
			{Name: "istio", Version: "1.23"},
			{Name: "istio-extras", Version: "1.23", Needs: []string{"istio"}},
		},
		Clusters: []simulator.Cluster{
			{Name: "shop", Kind: "classic", OpenShift: true, KubeVersion: "4.16.20"},
			{Name: "vpc"}, {Name: "far", Kind: "satellite"},
		},
	}})
	env, httpClient := sim.Env(url), transport.NewClient(transport.Options{})
	config.URL, config.IAMURL, config.SearchURL = env["IBMCLOUD_CS_API_ENDPOINT"], env["IBMCLOUD_IAM_API_ENDPOINT"], env["IBMCLOUD_GS_API_ENDPOINT"]
	config.HTTP, config.IAMHTTP, config.SearchHTTP = httpClient, httpClient, httpClient
	p := New(config)
	clusters, err := p.Clusters(t.Context(), false)
	require.NoError(t, err)
	require.Len(t, clusters, 3)
	require.Equal(t, []string{"shop", openshift, "4.16.20"}, []string{clusters[0].Name, clusters[0].Platform, clusters[0].Version})
	require.Zero(t, sim.Counts().ByOperation[simulator.OpSearch])
	return sim, p, clusters[0]
}

func enable(name, version string) provider.AddonWrite {
	return provider.AddonWrite{Wish: fleet.Addon{Name: name, Version: version}}
}

func TestEveryCredentialSurvivesAnExpiredToken(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte("the-cr-token"), 0o600))
	for name, config := range map[string]Config{
		"key":        {APIKey: "the-key"},
		"assume":     {APIKey: "the-key", ProfileID: "Profile-1"},
		"token":      {CRToken: "the-cr-token", ProfileID: "Profile-1"},
		"token file": {CRTokenFile: file, ProfileID: "Profile-1"},
	} {
		t.Run(name, func(t *testing.T) {
			sim, p, shop := start(t, config)
			sim.ResetCounts()
			_, err := p.Addons(t.Context(), shop, nil)
			require.NoError(t, err)
			assert.Equal(t, 1, sim.Counts().Total)
			sim.ExpireTokens()
			require.NoError(t, p.Enable(t.Context(), shop, enable("istio", "1.23")))
			assert.Equal(t, simulator.Normal, sim.Cluster("shop").Addon("istio").Health)
		})
	}
}

func TestSigningInDoesNotCommitToAWrite(t *testing.T) {
	sim, p, shop := start(t, Config{APIKey: "the-key"})
	sim.ExpireTokens()
	sim.ResetCounts()
	signedIn := func() bool { return sim.Counts().ByOperation[simulator.OpToken] > 0 }
	abortedMeanwhile := transport.WithConfirm(t.Context(), func() bool { return !signedIn() })
	require.ErrorContains(t, p.Enable(abortedMeanwhile, shop, enable("istio", "1.23")), "no longer wanted")
	assert.True(t, signedIn())
	assert.Equal(t, simulator.Absent, sim.Cluster("shop").Addon("istio").Health)
}

func TestStalledIAMEndsWithTheCaller(t *testing.T) {
	sim, p, shop := start(t, Config{APIKey: "the-key"})
	sim.ExpireTokens()
	sim.MustInject(simulator.Fault{Kind: simulator.Delay, Operation: simulator.OpToken, Delay: 20 * time.Second})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	assert.ErrorContains(t, p.Enable(ctx, shop, enable("istio", "1.23")), "in time")
	assert.Equal(t, simulator.Absent, sim.Cluster("shop").Addon("istio").Health)
}

func TestOptions(t *testing.T) {
	const saved = "# mine\ndata:   {size: 1Ti, count: 1.10}\n"
	for name, tc := range map[string]struct{ saved, count, want string }{
		"none":         {},
		"saved":        {saved: saved, want: saved},
		"already met":  {saved: saved, count: "1.10", want: saved},
		"on the saved": {saved: "data:\n  size: 1Ti\n", count: "3", want: "data:\n  size: 1Ti\n  count: \"3\"\n"},
		"on no data":   {saved: "kind: ConfigMap\n", count: `"a\nb: c"`, want: "kind: ConfigMap\ndata:\n  count: \"a\\nb: c\"\n"},
		"the template": {count: "true", want: "kind: ConfigMap\ndata:\n  size: 512Gi\n  count: \"true\"\n"},
	} {
		t.Run(name, func(t *testing.T) {
			sim, p, shop := start(t, Config{APIKey: "the-key"})
			write := enable("storage", "1.0")
			if write.Options = tc.saved; tc.count != "" {
				write.Wish.Settings = map[string]json.RawMessage{"count": json.RawMessage(tc.count)}
			}
			require.NoError(t, p.Enable(t.Context(), shop, write))
			assert.Equal(t, tc.want, sim.Writes("shop")[0].Options)
			assert.Empty(t, unmet(tc.want, write.Wish.Settings))

			other := fleet.Addon{Name: "storage", Settings: map[string]json.RawMessage{"count": json.RawMessage("1.1")}}
			listed, err := p.Addons(t.Context(), shop, []fleet.Addon{other})
			require.NoError(t, err)
			assert.Equal(t, []string{"count"}, listed[0].UnmetSettings)
		})
	}
}

func TestCatalog(t *testing.T) {
	_, p, shop := start(t, Config{APIKey: "the-key"})
	catalog, err := p.Catalog(t.Context(), shop, nil)
	require.NoError(t, err)
	assert.Contains(t, catalog, model.Offer{
		Name: "storage", Version: "1.0", Default: true,
		Ranges: map[string]string{openshift: ">=4.16.0"}, Settings: []string{"count", "size"},
	})
}

func TestDependencies(t *testing.T) {
	_, p, shop := start(t, Config{APIKey: "the-key"})
	istio, extras := enable("istio", "1.23"), enable("istio-extras", "1.23")
	blocked := provider.Classify(p.Enable(t.Context(), shop, extras))
	assert.Equal(t, provider.Dependency, blocked.Kind)
	assert.Equal(t, []string{"istio"}, blocked.Addons)
	require.NoError(t, p.Enable(t.Context(), shop, istio))
	require.NoError(t, p.Enable(t.Context(), shop, extras))
	assert.Equal(t, []string{"istio-extras"}, provider.Classify(p.Disable(t.Context(), shop, istio)).Addons)
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, text string
		kind       provider.Kind
	}{
		{400, `{"code":"E7b85","description":"Later.","incidentID":"i-1"}`, "IBM: Later. (HTTP 400, code E7b85, incident ID i-1)", provider.Busy},
		{400, `{"incidentID":"i-2","items":[{"code":"Ec98d","description":"No."}]}`, "No. (HTTP 400, code Ec98d, incident ID i-2)", provider.Rejected},
		{400, `{"missingDeps":[{"name":"istio"}]}`, "needs istio", provider.Dependency},
		{409, `{"code":"E4d8b"}`, "E4d8b", provider.Conflict},
		{404, `{"code":"G0004","description":"No such cluster."}`, "No such cluster.", provider.NotFound},
		{404, "404 page not found", "check the account's endpoint", provider.Rejected},
		{403, "", "Administrator", provider.Denied},
		{429, "slow down", "HTTP 429", provider.Throttled},
	} {
		failure := response{tc.status, http.Header{}, []byte(tc.body)}.refusal(service{name: "IBM"}, nil)
		assert.Equal(t, tc.kind, failure.Kind, tc.body)
		assert.Contains(t, failure.Message, tc.text)
	}
}

func TestHealth(t *testing.T) {
	for state, want := range map[[2]string]model.Health{
		{"normal", "Ready (H1500)"}:         model.Healthy,
		{"critical", "Unsupported (H1509)"}: model.Broken,
		{"critical", "Not Ready (H1502)"}:   model.Degraded,
		{"warning", ""}:                     model.Degraded,
		{"updating", ""}:                    model.Progressing,
		{"", "Enabling"}:                    model.Progressing,
	} {
		assert.Equal(t, want, addon{HealthState: state[0], HealthStatus: state[1]}.health(), state)
	}
}

func TestClusterStates(t *testing.T) {
	for body, want := range map[string][2]bool{
		`{"state":"normal","lifecycle":{"masterHealth":"normal"}}`: {false, false},
		`{"state":"warning"}`:     {false, false},
		`{"state":"pending"}`:     {true, false},
		`{"state":"hibernating"}`: {true, false},
		`{"state":"normal","masterKubeVersion":"1.31.4_1530 (pending)"}`: {true, false},
		`{"state":"warning","lifecycle":{"masterHealth":"unavailable"}}`: {true, false},
		`{"state":"critical","lifecycle":{"masterHealth":"error"}}`:      {false, true},
		`{"state":"unsupported"}`:                                        {false, true},
		`{"state":"delete_failed"}`:                                      {false, true},
	} {
		var read cluster
		require.NoError(t, json.Unmarshal([]byte(body), &read))
		observed := read.observed()
		assert.Equal(t, want, [2]bool{observed.Busy != "", observed.Unfit != ""}, body)
	}
}

func TestAListThatFailsOrHangsHidesNoOther(t *testing.T) {
	t.Parallel()
	for _, fault := range []simulator.Fault{{Kind: simulator.Error}, {Kind: simulator.Delay, Delay: time.Minute}} {
		sim, p, _ := start(t, Config{APIKey: "the-key"})
		fault.Route = "classic/getClusters"
		sim.MustInject(fault)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second) // the other lists have to fit in it, on a busy machine too
		clusters, err := p.Clusters(ctx, true)
		cancel()
		require.ErrorContains(t, err, "its classic clusters could not be listed")
		require.Len(t, clusters, 2)
		assert.Equal(t, []string{"vpc-gen2", "satellite"}, []string{clusters[0].Infrastructure, clusters[1].Infrastructure})
	}
}

func TestOnlyAClusterThatIsNotThereIsOutOfService(t *testing.T) {
	for state, want := range map[string]bool{
		"normal": false, "updating": false, "critical": false, "unsupported": false,
		"deploying": true, "deploy_failed": true, "aborted": true, "deleting": true, "deleted": true,
	} {
		assert.Equal(t, want, cluster{State: state}.observed().OutOfService, state)
	}
}
