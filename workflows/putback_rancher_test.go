package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

func TestAPoolThatHangsItsClusterGoesBackAndThenTheChart(t *testing.T) {
	world := worldToPutBack("rancher")
	world.Rancher.HangsOn, world.Rancher.RestartTime, world.Rancher.AdditionsReachNodes = "fatal", time.Minute, true
	a := newArchived(t, world)
	a.open(friday, "start")
	start := a.shop()
	changes := a.forward("rancher", "addons: {logging: 2.0.0}, pools: {edge: {labels: {fatal: 'yes'}, keep: ['*'], timeout: 10m}}")
	a.site.Cluster.Busy = "not known" // so that each plan reads its state

	for _, refusals := range []int{1, 0} {
		planned := a.wayBack(changes, anything)
		require.Empty(t, planned.Wait)
		assert.Len(t, planned.Refusals, refusals)
		result := a.carryOut(planned)
		require.Equal(t, model.Changed, result.State, result.Reason)
	}
	assert.Equal(t, start, a.shop())
}

func TestAFailedCRDChartIsNotSaidToBeBack(t *testing.T) {
	a := newArchived(t, worldToPutBack("rancher"))
	a.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Addon: "logging-crd"})
	report := a.applyFile("targets: [{provider: rancher, select: {names: [shop]}, addons: {logging-crd: 2.0.0}}]\nrollout: {" + rollsBack + ", maxFailures: 1}")
	assert.Equal(t, model.NotBack, report.Clusters[0].PutBack.State)
	assert.Contains(t, report.Clusters[0].PutBack.Reason, "taking CRDs back")
}
