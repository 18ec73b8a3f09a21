package workflows

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// noise is text that no compression shrinks much.
func noise(bytes int) string {
	raw := make([]byte, bytes*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(raw)
	return base64.RawURLEncoding.EncodeToString(raw)
}

// Every cluster has wishes and a plan of its own, and all share one large setting.
func TestNoPayloadHoldsASettingTwice(t *testing.T) {
	const clusters = 30
	setting := noise(40 << 10)
	world := shopWorld()
	world.IBM.Catalog = []simulator.Release{{Name: "base", Version: "1.0", Options: options}}
	world.IBM.Clusters = []simulator.Cluster{{Name: "c", Count: clusters, Pools: []simulator.Pool{{Name: "edge"}}}}
	file := "rollout: {concurrency: 100%, waves: [{name: most, count: 90%, soak: 1m}]}\ntargets:\n" +
		"- {provider: ibm, select: {names: ['*']}, addons: {base: {version: '1.0', settings: {size: x" + setting + "}}}}\n"
	for i := 1; i <= clusters; i++ {
		file += fmt.Sprintf("- {provider: ibm, select: {names: [c-%05d]}, pools: {edge: {labels: {own: x%d}}}}\n", i, min(i, clusters-5))
	}
	s, checked := newStage(t, world), map[string]bool{}
	holdsOnce := func(what string, stored json.RawMessage) {
		checked[what] = true
		assert.LessOrEqual(t, strings.Count(string(stored), setting), 1, what)
	}
	s.prepare = func() {
		Register(s.env)
		s.env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, args converter.EncodedValues) {
			s.syncSimulator()
			var in json.RawMessage
			assert.NoError(t, args.Get(&in))
			holdsOnce(info.ActivityType.Name, in)
		})
		s.env.SetOnActivityCompletedListener(func(info *activity.Info, result converter.EncodedValue, _ error) {
			var out json.RawMessage
			if result != nil && result.HasValue() && assert.NoError(t, result.Get(&out)) {
				holdsOnce("the result of "+info.ActivityType.Name, out)
			}
		})
	}
	assert.Equal(t, model.Counts{Total: clusters, Changed: clusters}, s.applyFile(file).Progress.Counts)
	for _, what := range []string{"the result of ListClusters", "PlanClusters", "the result of PlanClusters", "ReadSoak"} {
		require.True(t, checked[what], what)
	}
	assert.Contains(t, s.sim.Cluster("c-00030").Addon("base").Options, setting)
}
