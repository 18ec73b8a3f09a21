package rancher

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
)

var oldRedis = fleet.Addon{Name: "redis", Version: "7.0.0", Repo: "partners"}

func (b bench) resize(times int) {
	for size := range times {
		wish := oldRedis
		wish.Settings = model.Settings{"size": json.RawMessage(strconv.Itoa(size))}
		require.NoError(b, b.write(wish))
		b.settle()
	}
}

func (b bench) changedSince(then model.Addon) ([]string, error) {
	return b.Provider.(provider.SettingsHistorian).ChangedSettings(b.Context(), b.cluster, then, b.read(oldRedis))
}

func (b bench) revert(then model.Addon) error {
	return b.Provider.(provider.Reverter).Revert(b.Context(), b.cluster, provider.AddonWrite{Wish: oldRedis, Current: b.read(oldRedis)}, then.Revision)
}

func TestRevertRestoresTheOldestRevisionThatIsKept(t *testing.T) {
	for name, server := range map[string]simulator.Rancher{"today's server": {}, "an older server": {ValuesInApps: true}} {
		t.Run(name, func(t *testing.T) {
			b := start(t, server, shop())
			require.NoError(t, b.write(oldRedis))
			b.settle()
			then, values := b.read(oldRedis), b.sim.Cluster("shop").Addon("redis").Values
			b.resize(keptRevisions - 1)
			keys, err := b.changedSince(then)
			require.NoError(t, err)
			assert.Equal(t, []string{"size"}, keys)

			require.NoError(t, b.revert(then))
			b.settle()
			assert.Equal(t, values, b.sim.Cluster("shop").Addon("redis").Values)
			keys, err = b.changedSince(then)
			require.NoError(t, err, "the write pruned the revision")
			assert.Empty(t, keys)
		})
	}
}

func TestRevertToNoValuesResetsThem(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "redis", Version: "7.0.0", Repo: "partners"}))
	require.NoError(t, b.Provider.(*client).api.Send(b.Context(), "POST", inCluster(b.cluster, reposType, "partners"), map[string][]string{"action": {"upgrade"}}, upgradeAction{
		Namespace: b.read(oldRedis).Namespace, Charts: []chartUpgrade{{Chart: "redis", Release: "redis", Version: "7.0.0", ResetValues: true}},
	}))
	b.settle()
	then := b.read(oldRedis)
	b.resize(1)
	require.NoError(t, b.revert(then))
	b.settle()
	assert.Empty(t, b.sim.Cluster("shop").Addon("redis").Values)
}

func TestARevisionThatIsGoneIsNeverTakenForNoValues(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "redis", Version: "7.0.0", Repo: "partners"}))
	then := b.read(oldRedis)
	b.resize(1)
	_, err := b.changedSince(model.Addon{Version: "6.0.0", Revision: then.Revision})
	requireKind(t, provider.NotFound, err, "with the values of 6.0.0")

	b.resize(keptRevisions)
	written := len(b.sim.Writes("shop"))
	_, err = b.changedSince(then)
	requireKind(t, provider.NotFound, err, "no longer has revision 1")
	requireKind(t, provider.NotFound, b.revert(then), "no longer has revision 1")
	assert.Len(t, b.sim.Writes("shop"), written)
}

func TestEarlierValuesAreHiddenInAFailedOperationsLog(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop(simulator.Addon{Name: "redis", Version: "7.0.0", Repo: "partners", Values: document{"size": "old-secret"}}))
	b.resize(1)
	cloud, now := b.Provider.(*client), b.read(oldRedis)
	installed, err := cloud.occupant(b.Context(), b.cluster, release{now.Namespace, now.Release}, "redis", false)
	require.NoError(t, err)
	blank, err := cloud.blankerFor(b.Context(), b.cluster, installed)
	require.NoError(t, err)
	assert.Equal(t, "bad size [hidden]", blank.Replace("bad size old-secret"))
}
