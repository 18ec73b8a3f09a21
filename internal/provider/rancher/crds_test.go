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
	"github.com/refit/refit/internal/simulator"
)

func TestWhichCRDChartsAWriteSends(t *testing.T) {
	const old, next = "1.0.0", "2.0.0+up4"
	planned := func(from, to string, level bool) []model.CRDWrite {
		return []model.CRDWrite{{Chart: "logging-crd", Release: "logging-crd", From: from, To: to, Level: level}}
	}
	for name, test := range map[string]struct {
		chart, crds string
		wish        fleet.Addon
		planned     []model.CRDWrite
		want        string
	}{
		"as planned":                {old, old, fleet.Addon{Version: next}, planned(old, next, false), next},
		"none were planned":         {old, old, fleet.Addon{Version: next}, []model.CRDWrite{}, ""},
		"a retry finds it in place": {old, next, fleet.Addon{Version: next}, planned(old, next, false), ""},
		"someone moved it further":  {old, "9.0.0", fleet.Addon{Version: next}, planned(old, next, false), ""},
		"a step on the way":         {old, old, fleet.Addon{Version: next}, planned(old, "9.0.0", true), next},
		"ahead of this step":        {old, "8.0.0", fleet.Addon{Version: next}, planned("8.0.0", "9.0.0", true), ""},
		"planned to go back":        {next, next, fleet.Addon{Version: old}, planned(next, old, false), old},
		"unplanned":                 {old, old, fleet.Addon{Version: next}, nil, next},
		"unplanned and newer":       {old, next, fleet.Addon{Version: old, Downgrade: fleet.Allow}, nil, ""},
		"unplanned, both go back":   {next, next, fleet.Addon{Version: old, Downgrade: fleet.Allow}, nil, old},
	} {
		b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "logging", Version: test.chart}, simulator.Addon{Name: "logging-crd", Version: test.crds, Release: "own"}))
		test.wish.Name = "logging"
		require.NoError(t, b.Update(t.Context(), b.cluster, provider.AddonWrite{Wish: test.wish, Current: b.read(test.wish), CRDs: test.planned}), name)
		writes := b.sim.Log()
		if test.want == "" {
			assert.Len(t, writes, 1, name)
			continue
		}
		require.Len(t, writes, 2, name)
		assert.Equal(t, []string{test.want, "own"}, []string{writes[0].After.Version, writes[0].Release}, name)
	}
}

func TestAFirstInstallSendsWhatTheDashboardDoes(t *testing.T) {
	for own, want := range map[string]string{"": "server.example.com", "own.example.com": "own.example.com"} {
		b := start(t, simulator.Rancher{Registry: "server.example.com"}, simulator.Cluster{Name: "shop", ID: "c-1", Registry: own})
		require.NoError(t, b.write(fleet.Addon{Name: "logging", Version: "1.0.0", Timeout: fleet.Duration(3 * time.Hour), Settings: settings("global", `{"cattle":{"url":"mine"}}`)}))
		require.Len(t, b.sim.Log(), 2)
		for _, write := range b.sim.Log() {
			sent, err := json.Marshal(write.Values)
			require.NoError(t, err)
			assert.JSONEq(t, `{"global":{"systemDefaultRegistry":"`+want+`","cattle":{"systemDefaultRegistry":"`+want+`",
				"clusterId":"c-1","clusterName":"shop","url":"mine","systemProjectId":"p-system"}}}`, string(sent))
			assert.Contains(t, write.Body, `"timeout":"25m0s"`, "two charts share Rancher's hour")
		}
	}
}

func TestACRDChartKeepsItsValuesAndGetsTheGlobalOnes(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(
		simulator.Addon{Name: "logging", Version: "1.0.0", Values: document{"replicas": 2, "global": document{"zone": "a"}}},
		simulator.Addon{Name: "logging-crd", Version: "1.0.0", Values: document{"job": "mine"}}))
	require.NoError(t, b.write(fleet.Addon{Name: "logging", Version: "2.0.0+up4"}))
	values := b.sim.Log()[0].After.Values
	delete(values, simulator.PlantedKey)
	assert.Equal(t, document{"job": "mine", "global": document{"zone": "a"}}, values)
}

func TestAWriteWithoutSettingsNeedsNoRightToSecrets(t *testing.T) {
	crds := simulator.Addon{Name: "logging-crd", Version: "1.0.0"}
	for _, cluster := range []simulator.Cluster{shop(crds), shop(crds, simulator.Addon{Name: "logging", Version: "1.0.0"})} {
		b := start(t, simulator.Rancher{}, cluster)
		b.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpValues, Status: 403})
		require.NoError(t, b.write(fleet.Addon{Name: "logging", Version: "2.0.0+up4"}))
		require.Len(t, b.sim.Log(), 2)
		assert.Equal(t, b.sim.Log()[0].Before.Values, b.sim.Log()[0].After.Values)
	}
}

func TestAChartWaitsForAnOperationOnItsCRDs(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "logging-crd", Version: "1.0.0", BusyFor: time.Minute}))
	requireKind(t, provider.Busy, b.write(fleet.Addon{Name: "logging", Version: "1.0.0"}), "is running")
	assert.Empty(t, b.sim.Log())
}

func TestEveryFormOfAutoInstall(t *testing.T) {
	listed := parse[index](t, `{"entries":{
		"a-crd":[{"version":"2.0.0","annotations":{"catalog.cattle.io/release-name":"a-crds"}}],
		"c-crd":[{"version":"1.0.0+v9"},{"version":"1.0.0+v10"}]}}`)
	main := parse[chart](t, `{"name":"a","version":"2.0.0","annotations":{"catalog.cattle.io/auto-install":"a-crd=match, b-crd=1.2.0,c-crd"}}`)
	assert.Equal(t, []model.CRDChart{
		{Name: "a-crd", Version: "2.0.0", Release: "a-crds"},
		{Name: "b-crd", Version: "1.2.0", Release: "b-crd", Missing: true},
		{Name: "c-crd", Version: "1.0.0+v10", Release: "c-crd"},
	}, listed.crdsOf(main))
}

func TestAnAppNamesItsCRDCharts(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "logging", Version: "1.0.0"}, simulator.Addon{Name: "logging-crd", Version: "1.0.0"}))
	assert.Equal(t, []string{"logging-crd"}, b.read(fleet.Addon{Name: "logging"}).CRDCharts)
	assert.Empty(t, b.read(fleet.Addon{Name: "logging-crd"}).CRDCharts)
}

func TestACRDChartsOwnSettingsGoOverTheGlobalOnes(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(
		simulator.Addon{Name: "logging", Version: "1.0.0"}, simulator.Addon{Name: "logging-crd", Version: "1.0.0", Values: document{"job": "mine"}}))
	wish := fleet.Addon{Name: "logging", Version: "1.0.0", Settings: settings("global", `{"zone":"a","registry":"r"}`)}
	crds := model.CRDWrite{Chart: "logging-crd", Release: "logging-crd", From: "1.0.0", To: "1.0.0", Settings: settings("global", `{"zone":"b"}`)}
	require.NoError(t, b.Update(t.Context(), b.cluster, provider.AddonWrite{Wish: wish, Current: b.read(wish), CRDs: []model.CRDWrite{crds}}))
	values := b.sim.Log()[0].After.Values
	delete(values, simulator.PlantedKey)
	assert.Equal(t, document{"job": "mine", "global": document{"zone": "b", "registry": "r"}}, values)
}
