package draft_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/plan/draft"
)

var (
	istio = fleet.Addon{Name: "istio", Version: "1.10"}
	route = fleet.Addon{Name: "static-route", Version: "1.0.0"}
	edge  = fleet.Taint{Key: "dedicated", Value: "edge", Effect: "NoSchedule"}
	spot  = fleet.Taint{Key: "spot", Effect: "NoExecute"}
)

func TestClustersWithTheSameWishesShareATarget(t *testing.T) {
	clusters := []draft.Cluster{
		{Provider: "ibm", ID: "c2", Name: "shop-b", Addons: []fleet.Addon{route, istio}, Pools: []fleet.Pool{
			{Name: "edge", Labels: map[string]string{}, Taints: []fleet.Taint{spot, edge}},
			{Name: "default", Labels: map[string]string{}, Taints: []fleet.Taint{}},
		}},
		{Provider: "ibm", Account: "default", ID: "c1", Name: "shop-a", Addons: []fleet.Addon{istio, route}, Pools: []fleet.Pool{
			{Name: "edge", Taints: []fleet.Taint{edge, spot}},
		}},
		{Provider: "ibm", Account: "lab", ID: "c3", Name: "shop-a", Addons: []fleet.Addon{istio}},
		{Provider: "ibm", ID: "c4", Name: "bare"},
	}
	for range 2 {
		f, warnings, err := draft.Fleet("platform", clusters)
		require.NoError(t, err)
		assert.Empty(t, warnings)
		file, err := fleet.Marshal(f)
		require.NoError(t, err)
		assert.Equal(t, `version: 1
name: platform
targets:
  - provider: ibm
    select: {names: [shop-a, shop-b]}
    addons:
      istio: "1.10"
      static-route: "1.0.0"
    pools:
      edge:
        taints: ["dedicated=edge:NoSchedule", "spot:NoExecute"]
  - provider: ibm
    account: lab
    select: {names: [shop-a]}
    addons:
      istio: "1.10"
`, string(file))
		slices.Reverse(clusters)
	}
}

func TestANameThatWouldSelectOthersGivesWayToTheID(t *testing.T) {
	wish := []fleet.Addon{istio}
	f, warnings, err := draft.Fleet("f", []draft.Cluster{
		{Provider: "ibm", ID: "c1", Name: "twin", Addons: wish},
		{Provider: "ibm", ID: "c2", Name: "twin"},
		{Provider: "ibm", ID: "c3", Name: "shop-*", Addons: wish},
		{Provider: "ibm", ID: "c4", Name: "c2", Addons: wish},
		{Provider: "ibm", ID: "c5", Addons: wish},
		{Provider: "ibm", ID: "c6", Name: "two\nlines", Addons: wish},
		{Provider: "ibm", ID: "local", Name: "local", Addons: wish},
		{Provider: "ibm", Name: "twin", Addons: wish},
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"c1", "c3", "c4", "c5", "c6", "local"}, f.Targets[0].Select.Names)
	assert.Equal(t, []string{`ibm cluster "twin": skipped it: neither its name nor its ID selects it alone`}, warnings)
}

func TestWhatAFileCannotSayCostsOnlyItself(t *testing.T) {
	blue := fleet.Addon{Name: "redis", Version: "1.0.0", Namespace: "blue", Release: "cache"}
	green := fleet.Addon{Name: "redis", Version: "2.0.0", Namespace: "green", Release: "cache"}
	f, warnings, err := draft.Fleet("f", []draft.Cluster{{
		Provider: "rancher", Name: "shop",
		Addons: []fleet.Addon{green, blue, {Name: "odd", Version: "(default)"}, {Name: "*", Version: fleet.Latest}},
		Pools: []fleet.Pool{
			{Name: "web", Labels: map[string]string{"good": "a", "bad key": "b"}, Taints: []fleet.Taint{edge}},
			{Name: "twin", Taints: []fleet.Taint{edge}},
			{Name: "twin"},
		},
	}})
	require.NoError(t, err)
	assert.Equal(t, []fleet.Addon{blue}, f.Targets[0].Addons)
	assert.Equal(t, []fleet.Pool{{Name: "web", Taints: []fleet.Taint{edge}}}, f.Targets[0].Pools)
	want := []string{
		`skipped add-on "*": its name would be read as a glob`,
		`skipped add-on "odd": "(default)" is not an exact version`,
		`skipped add-on "redis" (release "green/cache"): a fleet file lists an add-on once`,
		`skipped pool "twin": another pool has the same name`,
		`skipped the labels of pool "web": label "bad key"`,
	}
	require.Len(t, warnings, len(want))
	for i := range want {
		assert.Contains(t, warnings[i], want[i])
	}
}

func TestNothingToWrite(t *testing.T) {
	_, _, err := draft.Fleet("f", []draft.Cluster{{Provider: "civo", Name: "shop", Pools: []fleet.Pool{{Name: "web"}}}})
	assert.ErrorIs(t, err, draft.ErrNothing)
}
