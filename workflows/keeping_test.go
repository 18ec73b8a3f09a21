package workflows

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/simulator"
)

func TestKeptLabelsGoToNoWorkerThatWouldRemoveThem(t *testing.T) {
	s := newStage(t, shopWorld())
	require.NoError(t, s.sim.SetPool("shop", simulator.Pool{Name: "edge", Labels: map[string]string{"gpu": "1", "old": "1"}, Taints: []string{"gpu:NoSchedule"}}))
	var called []string
	register := s.prepare
	s.prepare = func() {
		register()
		s.env.SetOnActivityCompletedListener(func(info *activity.Info, _ converter.EncodedValue, _ error) {
			called = append(called, info.ActivityType.Name)
		})
	}
	s.applyFile("targets: [{provider: ibm, select: {names: [shop]}, pools: {edge: {labels: {}, taints: [], keepLabels: [gpu]}}}]")

	edge := s.sim.Cluster("shop").Pools[0]
	assert.Equal(t, map[string]string{"gpu": "1"}, edge.Labels)
	assert.Empty(t, edge.Taints)
	assert.Subset(t, called, []string{"PlanClusters", "SetPoolKeeping"})
	assert.NotContains(t, called, "SetPool")
	assert.NotContains(t, called, "SurveyClusters")
}
