package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

type labels = map[string]string

var poolTraits = model.PoolTraits{OwnPrefixes: []string{"cloud.io/"}, Borrowed: []string{"dns"}, OneEffectPerKey: true}

func TestPools(t *testing.T) {
	dedicated := fleet.Taint{Key: "dedicated", Value: "edge", Effect: "NoSchedule"}
	edge := model.Pool{ID: "p1", Name: "edge", Labels: labels{"a": "1", "team.io/x": "y", "cloud.io/dns": "true"}, Taints: []fleet.Taint{dedicated}}

	for name, tc := range map[string]struct {
		wish                   fleet.Pool
		summary, refusal, note string
	}{
		"unmanaged":      {wish: fleet.Pool{Name: "edge"}},
		"as asked":       {wish: fleet.Pool{Name: "p1", Labels: edge.Labels, Taints: edge.Taints}},
		"whole set":      {wish: fleet.Pool{Name: "e*", Labels: labels{"a": "2", "b": ""}}, summary: "change label a=1 → a=2, add label b=, remove label team.io/x=y"},
		"none":           {wish: fleet.Pool{Name: "edge", Labels: labels{}, Taints: []fleet.Taint{}}, summary: "remove label a=1, remove label team.io/x=y, remove taint dedicated=edge:NoSchedule"},
		"keep":           {wish: fleet.Pool{Name: "edge", Labels: labels{}, Keep: []string{"team*"}}, summary: "remove label a=1"},
		"removed anyway": {wish: fleet.Pool{Name: "edge", Labels: labels{}, Keep: []string{"*"}, RemoveLabels: []string{"cloud.io/dns", "z"}}, summary: "remove label cloud.io/dns=true"},
		"taint by key":   {wish: fleet.Pool{Name: "edge", Keep: []string{"*"}, RemoveTaints: []fleet.Taint{{Key: "dedicated"}}}, summary: "remove taint dedicated=edge:NoSchedule"},
		"other effect": {
			wish:    fleet.Pool{Name: "edge", Keep: []string{"*"}, Taints: []fleet.Taint{{Key: "dedicated", Effect: "NoExecute"}}},
			summary: "add taint dedicated:NoExecute, remove taint dedicated=edge:NoSchedule"},
		"the cloud's own": {wish: fleet.Pool{Name: "edge", Labels: labels{"cloud.io/id": "7"}}, refusal: "the cloud's own"},
		"two effects":     {wish: fleet.Pool{Name: "edge", Taints: []fleet.Taint{dedicated, {Key: "dedicated", Effect: "NoExecute"}}}, refusal: "one effect"},
		"no such pool":    {wish: fleet.Pool{Name: "Edge", Labels: labels{}}, refusal: "it has edge"},
		"idle glob":       {wish: fleet.Pool{Name: "gpu-*", Labels: labels{}}, note: "matches no pool"},
	} {
		t.Run(name, func(t *testing.T) {
			p := For(model.Wishes{Pools: []fleet.Pool{tc.wish}}, Facts{Traits: model.Traits{Pools: poolTraits}, Pools: []model.Pool{edge}})
			assertRemark(t, tc.refusal, p.Refusals)
			assertRemark(t, tc.note, p.Notes)
			if tc.summary == "" {
				assert.Empty(t, p.Pools)
			} else if assert.Len(t, p.Pools, 1) {
				assert.Equal(t, tc.summary, p.Pools[0].Summary())
			}
		})
	}
}

func TestNodesAreJudgedAfterThePoolHasChanged(t *testing.T) {
	pool := model.Pool{Name: "web", Labels: labels{"old": "1"}, Nodes: []model.Node{
		{Name: "n1", Labels: labels{"old": "1", "kubernetes.io/os": "linux"}}, {Name: "n2"},
	}}
	p := For(model.Wishes{Pools: []fleet.Pool{{Name: "web", Labels: labels{}}}}, Facts{Pools: []model.Pool{pool}})
	require.Len(t, p.Pools, 1)
	assert.Equal(t, "n1", p.Pools[0].Nodes)

	pool.Labels = nil
	verdict, reason := JudgePool(DiffPool(p.Pools[0].Wish, pool, model.PoolTraits{}))
	assert.Equal(t, model.Doubtful, verdict)
	assert.Contains(t, reason, "n1")
}
