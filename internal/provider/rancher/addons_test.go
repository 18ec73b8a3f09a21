package rancher

import (
	"encoding/json"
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

const token = "token-abcde:secret-key"

func connect(url string) provider.Provider {
	return New(Config{URL: url + "/v3", Token: token, HTTP: transport.NewClient(transport.Options{})})
}

// bench is a simulated server, and the first of its clusters.
type bench struct {
	*testing.T
	provider.Provider
	sim     *simulator.Simulator
	cluster model.Cluster
}

func start(t *testing.T, server simulator.Rancher, clusters ...simulator.Cluster) bench {
	server.Token, server.Clusters = token, clusters
	server.Catalog = append([]simulator.Release{
		{Name: "logging", Version: "1.0.0", Namespace: "logs", CRD: "logging-crd"},
		{Name: "logging", Version: "2.0.0+up4", Namespace: "logs", CRD: "logging-crd"},
		{Name: "logging", Version: "3.0.0", Namespace: "logs", KubeRange: ">=9.0.0"},
		{Name: "redis", Version: "7.0.0", Repo: "partners"},
	}, server.Catalog...)
	sim, url := simulator.Start(t, simulator.World{Rancher: server, Timings: simulator.Timings{Upgrade: time.Minute, PoolLag: time.Minute}})
	cloud := connect(url)
	listed, err := cloud.Clusters(t.Context(), true)
	require.NoError(t, err)
	return bench{t, cloud, sim, listed[0]}
}

func shop(apps ...simulator.Addon) simulator.Cluster {
	return simulator.Cluster{Name: "shop", Addons: apps}
}

func (b bench) read(wish fleet.Addon) model.Addon {
	addons, err := b.Addons(b.Context(), b.cluster, []fleet.Addon{wish})
	require.NoError(b, err)
	return model.FindAddon(addons, wish.Name)
}

func (b bench) write(wish fleet.Addon) error {
	return b.Update(b.Context(), b.cluster, provider.AddonWrite{Wish: wish, Current: b.read(wish)})
}

func (b bench) settle() { b.sim.Advance(5 * time.Minute) }

func requireKind(t *testing.T, want provider.Kind, err error, words string) {
	t.Helper()
	require.ErrorContains(t, err, words)
	require.Equal(t, want, provider.Classify(err).Kind)
}

func TestInstallPutsCRDsFirstAndUninstallLeavesThem(t *testing.T) {
	b := start(t, simulator.Rancher{PageSize: 1}, shop())
	wish := fleet.Addon{Name: "logging", Version: "2.0.0+up4"}
	require.NoError(t, b.write(wish))
	writes := b.sim.Log()
	require.Len(t, writes, 2)
	assert.Equal(t, []string{"logging-crd", "logging", "logs"}, []string{writes[0].Addon, writes[1].Addon, writes[1].Namespace})
	assert.Equal(t, model.Progressing, b.read(wish).Health)
	requireKind(t, provider.Busy, b.write(wish), "pending-install")

	b.settle()
	installed := b.read(wish)
	assert.Equal(t, model.Healthy, installed.Health)
	assert.False(t, installed.NamedOnly)

	require.NoError(t, b.Disable(t.Context(), b.cluster, provider.AddonWrite{Wish: wish, Current: installed}))
	b.settle()
	assert.Equal(t, model.Absent, b.read(wish).Health)
	assert.True(t, b.read(fleet.Addon{Name: "logging-crd"}).NamedOnly)
}

func TestHandSetValuesSurvive(t *testing.T) {
	for settings, want := range map[string]string{
		"":            `{"adminPassword":"hunter22","fluentd":{"replicas":2}}`,
		`{"log":"x"}`: `{"adminPassword":"hunter22","fluentd":{"replicas":2,"log":"x"}}`,
	} {
		b := start(t, simulator.Rancher{PullSecrets: true}, shop(simulator.Addon{
			Name: "logging", Version: "1.0.0", Namespace: "mine", Release: "own",
			Values: document{"adminPassword": "hunter22", "fluentd": document{"replicas": 2}},
		}))
		wish := fleet.Addon{Name: "logging", Version: "2.0.0+up4"}
		if settings != "" {
			wish.Settings = map[string]json.RawMessage{"fluentd": json.RawMessage(settings)}
			assert.Equal(t, []string{"fluentd"}, b.read(wish).UnmetSettings)
		}
		require.NoError(t, b.write(wish))
		b.settle()
		after := b.read(wish)
		assert.Equal(t, []string{"2.0.0+up4", "mine", "own"}, []string{after.Version, after.Namespace, after.Release})
		assert.Empty(t, after.UnmetSettings)
		values, err := json.Marshal(b.sim.Log()[1].After.Values)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(values))
	}
}

func TestUnreadableValuesStopTheWrite(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "logging", Version: "1.0.0"}))
	b.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpValues, Status: 403})
	wish := fleet.Addon{Name: "logging", Version: "1.0.0", Settings: map[string]json.RawMessage{"a": []byte("1")}}
	requireKind(t, provider.Denied, b.Update(t.Context(), b.cluster, provider.AddonWrite{Wish: wish}), "Helm's secret")
	assert.Empty(t, b.sim.Log())
}

func TestFailedUpgradeGivesHelmsReasonWithoutValues(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		// The simulated Helm's reason is "context deadline exceeded".
		b := start(t, simulator.Rancher{HideFailures: hidden}, shop(simulator.Addon{Name: "logging", Version: "1.0.0", Values: document{"key": "deadline"}}))
		b.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Addon: "logging", Times: 1})
		wish := fleet.Addon{Name: "logging", Version: "2.0.0+up4"}
		require.NoError(t, b.write(wish))
		b.settle()
		failed := b.read(wish)
		assert.Equal(t, model.Broken, failed.Health)
		assert.Contains(t, failed.Status, "context [hidden] exceeded")
		if !hidden {
			assert.Contains(t, failed.OperationError, "UPGRADE FAILED: context [hidden] exceeded")
		}

		require.NoError(t, b.write(wish))
		b.settle()
		mended := b.read(wish)
		assert.Equal(t, model.Healthy, mended.Health)
		assert.NotEqual(t, failed.Operation, mended.Operation)
		assert.Empty(t, mended.OperationError)
	}
}

func TestHelmsReasonIsWithheldWhereValuesCannotBeHidden(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "logging", Version: "1.0.0", Health: simulator.Critical}))
	b.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpValues, Status: 403})
	failed := b.read(fleet.Addon{Name: "logging"})
	assert.Equal(t, model.Broken, failed.Health)
	assert.Contains(t, failed.Status, "see Rancher")
	assert.NotContains(t, failed.Status, "deadline")
}

func TestCatalogAndRefusals(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "other", Version: "1.0.0", Namespace: "logs", Release: "logging"}))
	catalog, err := b.Catalog(t.Context(), b.cluster, []fleet.Addon{
		{Name: "logging"}, {Name: "redis", Repo: "partners"}, {Name: "old", Repo: "gone", Version: fleet.Absent},
	})
	require.NoError(t, err)
	logging := func(version string) model.Offer {
		return model.Offer{Name: "logging", Version: version, Namespace: "logs", CRDs: []model.CRDChart{{Name: "logging-crd", Version: version, Release: "logging-crd"}}}
	}
	assert.ElementsMatch(t, model.Catalog{
		logging("1.0.0"), logging("2.0.0+up4"), {Name: "redis", Version: "7.0.0", Namespace: "default"},
	}, catalog)

	_, err = b.Catalog(t.Context(), b.cluster, []fleet.Addon{{Name: "redis", Repo: "gone"}})
	requireKind(t, provider.Rejected, err, `no chart repository "gone"`)
	requireKind(t, provider.Rejected, b.write(fleet.Addon{Name: "logging", Version: "3.0.0"}), "does not offer logging 3.0.0")
	requireKind(t, provider.Rejected, b.write(fleet.Addon{Name: "logging", Version: "1.0.0"}), "belongs to the chart other")
	assert.Empty(t, b.sim.Log())
}

func TestSeveralReleasesOfOneChart(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(
		simulator.Addon{Name: "redis", Version: "6.0.0", Namespace: "a"}, simulator.Addon{Name: "redis", Version: "7.0.0", Namespace: "b"}))
	_, err := b.Addons(t.Context(), b.cluster, []fleet.Addon{{Name: "redis"}})
	requireKind(t, provider.Rejected, err, "a/redis, b/redis")
	assert.Equal(t, "7.0.0", b.read(fleet.Addon{Name: "redis", Namespace: "b"}).Version)
	assert.Equal(t, model.Absent, b.read(fleet.Addon{Name: "redis", Namespace: "c"}).Health)

	all, err := b.Addons(t.Context(), b.cluster, []fleet.Addon{{Name: fleet.Every}})
	require.NoError(t, err)
	require.Len(t, all, 1)
	assert.True(t, all[0].NamedOnly)
}

func settings(key, value string) map[string]json.RawMessage {
	return map[string]json.RawMessage{key: json.RawMessage(value)}
}

func TestValuesSurviveOnOlderServers(t *testing.T) {
	b := start(t, simulator.Rancher{ValuesInApps: true}, shop(simulator.Addon{Name: "redis", Version: "7.0.0", Values: document{"kept": "yes"}}))
	denied := b.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpValues, Status: 403})
	b.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Times: 1})
	require.NoError(t, b.write(fleet.Addon{Name: "redis", Version: "7.0.0", Settings: settings("bad", "1")}), "the app shows them, so no secret is read")
	b.settle()

	// The app now shows the failed revision's values. Those in force are in the one before.
	b.sim.Clear(denied)
	require.NoError(t, b.write(fleet.Addon{Name: "redis", Version: "7.0.0", Settings: settings("good", "1")}))
	values := b.sim.Log()[1].After.Values
	assert.Equal(t, "yes", values["kept"])
	assert.Contains(t, values, "good")
	assert.NotContains(t, values, "bad")
}

func TestWhoLooksAfterAnApp(t *testing.T) {
	for text, want := range map[string]string{
		`{"annotations":{"fleet.cattle.io/bundle-id":"b"}}`:       "Fleet",
		`{"annotations":{"catalog.cattle.io/managed":"true"}}`:    "Rancher",
		`{"annotations":{"catalog.cattle.io/managed":"turtles"}}`: "turtles",
		`{"name":"rancher-webhook"}`:                              "Rancher",
		`{"annotations":{"catalog.cattle.io/managed":"false"}}`:   "",
	} {
		addon := parse[app](t, `{"metadata":{"labels":{"catalog.cattle.io/cluster-repo-name":"r"}},"spec":{"chart":{"metadata":`+text+`}}}`).addon()
		assert.Equal(t, want, addon.Manager, text)
		assert.Equal(t, want != "", addon.NamedOnly, text)
	}
}

func TestAPendingReleaseComesWithItsRemedy(t *testing.T) {
	for age, dead := range map[time.Duration]bool{time.Minute: false, 2 * time.Hour: true} {
		addon := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "logging", Version: "1.0.0", Health: simulator.Updating, Age: age})).read(fleet.Addon{Name: "logging"})
		assert.Contains(t, addon.Status, "kubectl delete secret sh.helm.release.v1.logging.v1 -n logs")
		assert.Equal(t, dead, addon.Unfit != "")
	}
}

func TestOnlyTheInstalledVersionIsFoundBeyondTheIndex(t *testing.T) {
	outgrown := simulator.Release{Name: "logging", Version: "0.9.0", Namespace: "logs", CRD: "logging-crd", KubeRange: "<1.0.0"}
	b := start(t, simulator.Rancher{ValuesInApps: true, Catalog: []simulator.Release{outgrown}}, shop(simulator.Addon{Name: "logging", Version: "0.9.0"}))
	wish := fleet.Addon{Name: "logging", Version: fleet.Present, Settings: settings("debug", "true")}
	catalog, err := b.Catalog(t.Context(), b.cluster, []fleet.Addon{wish})
	require.NoError(t, err)
	require.Len(t, catalog, 3)
	assert.Equal(t, []model.CRDChart{{Name: "logging-crd", Version: "0.9.0", Release: "logging-crd"}}, catalog[2].CRDs)

	wish.Version = "0.9.0"
	require.NoError(t, b.sim.Withdraw(simulator.CloudRancher, "logging", "0.9.0"))
	requireKind(t, provider.Rejected, b.write(wish), "does not offer logging 0.9.0")
	require.NoError(t, b.sim.Publish(simulator.CloudRancher, outgrown))
	require.NoError(t, b.write(wish))
}
