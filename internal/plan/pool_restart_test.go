package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func planPools(wish fleet.Pool, pools ...model.Pool) model.Plan {
	return For(model.Wishes{Pools: []fleet.Pool{wish}}, Facts{Traits: model.Traits{Pools: model.PoolTraits{KubeletLabels: true}}, Pools: pools})
}

func TestLabelsThatStopTheKubeletAreRefused(t *testing.T) {
	for key, refused := range map[string]bool{
		"node-role.kubernetes.io/gpu": true, "node-restriction.kubernetes.io/a": true, "k8s.io/a": true, "a.b.k8s.io/a": true,
		"kubernetes.io/role": true, "topology.kubernetes.io/rack": true, "mynode.kubernetes.io/a": true,
		"x-k8s.io/a": false, "k8s.io": false, "kubernetes.io.example.com/a": false, "topology.kubernetes.io/zone": false,
		"node.kubernetes.io/a": false, "a.kubelet.kubernetes.io/b": false,
	} {
		p := planPools(fleet.Pool{Name: "p", Labels: map[string]string{key: "1"}}, model.Pool{Name: "p"})
		assert.Equal(t, refused, len(p.Refusals) == 1, key)
		assert.Equal(t, refused, len(p.Pools) == 0, key)
	}
	broken := model.Pool{Name: "p", Labels: map[string]string{"k8s.io/a": "1"}}
	assert.Len(t, planPools(fleet.Pool{Name: "p", Labels: map[string]string{}}, broken).Pools, 1, "it can be taken off")
	assert.Len(t, planPools(fleet.Pool{Name: "p", Taints: []fleet.Taint{{Key: "t", Effect: "NoSchedule"}}}, broken).Refusals, 1, "no node is restarted with it")
}

func TestAPoolChangeEndsWhenItsNodesHaveRestartedWithIt(t *testing.T) {
	labels, taint := map[string]string{"a": "1"}, fleet.Taint{Key: "t", Value: "1", Effect: "NoSchedule"}
	taints, other := []fleet.Taint{taint}, fleet.Taint{Key: "other", Effect: "NoExecute"}
	wish := fleet.Pool{Name: "p", Labels: labels, Taints: taints, RemoveLabels: []string{"gone"}, RemoveTaints: []fleet.Taint{{Key: "gone"}}}
	for name, test := range map[string]struct {
		started *model.NodeConfig
		want    model.Verdict
	}{
		"restarted":          {&model.NodeConfig{Labels: map[string]string{"a": "1", "other": "1"}, Taints: []fleet.Taint{other, taint}}, model.Reached},
		"it does not tell":   {nil, model.Reached},
		"without the label":  {&model.NodeConfig{Taints: taints}, model.Underway},
		"without the taint":  {&model.NodeConfig{Labels: labels}, model.Underway},
		"an old taint value": {&model.NodeConfig{Labels: labels, Taints: []fleet.Taint{{Key: "t", Effect: "NoSchedule"}}}, model.Underway},
		"a removed label":    {&model.NodeConfig{Labels: map[string]string{"a": "1", "gone": ""}, Taints: taints}, model.Underway},
		"a removed taint":    {&model.NodeConfig{Labels: labels, Taints: []fleet.Taint{taint, {Key: "gone", Effect: "NoExecute"}}}, model.Underway},
	} {
		pool := model.Pool{Name: "p", Labels: labels, Taints: taints, Nodes: []model.Node{{Name: "n", Labels: labels, Taints: taints, Started: test.started}}}
		verdict, _ := JudgePool(DiffPool(wish, pool, model.PoolTraits{}))
		assert.Equal(t, test.want, verdict, name)
		verdict, _ = JudgeSoak(model.Wishes{Pools: []fleet.Pool{wish}}, Facts{Pools: []model.Pool{pool}})
		assert.Equal(t, test.want, verdict, name)
		assert.Equal(t, test.want == model.Underway, planPools(wish, pool).HasChanges(), "%s: a rerun resumes the wait", name)
	}
}

func TestASoakDoesNotPassWhileTheClusterIsUpdating(t *testing.T) {
	verdict, reason := JudgeSoak(model.Wishes{Addons: []fleet.Addon{{Name: "a"}}},
		Facts{Cluster: model.Cluster{Busy: "its state is updating"}, Addons: []model.Addon{{Name: "a", Health: model.Healthy}}})
	assert.Equal(t, model.Underway, verdict)
	assert.Contains(t, reason, "updating")
}

func TestAPoolsTimeLimitGrowsWithItsRestarts(t *testing.T) {
	wish := fleet.Pool{Name: "*", Labels: map[string]string{"a": "1"}}
	for restart, want := range map[time.Duration]time.Duration{0: 0, 20 * time.Minute: 30 * time.Minute, time.Hour: 2 * time.Hour, 100 * time.Hour: 128 * time.Hour} {
		assert.Equal(t, want, planPools(wish, model.Pool{Name: "p", RestartTime: restart}).Pools[0].Timeout)
	}
	both := []model.Pool{{Name: "p", RestartTime: 20 * time.Minute}, {Name: "q", RestartTime: 20 * time.Minute}}
	assert.Equal(t, time.Hour, planPools(wish, both...).Pools[1].Timeout, "pools take turns")
	wish.Timeout = fleet.Duration(time.Minute)
	assert.Equal(t, time.Minute, planPools(wish, both...).Pools[1].Timeout)
}

func TestALabelOfTheCloudsOwnCanStopTheKubeletToo(t *testing.T) {
	for key, refusal := range map[string]string{"kubernetes.io/role": "cannot remove", "kubernetes.io/os": "", "cattle.io/os": ""} {
		facts := Facts{Pools: []model.Pool{{Name: "web", CloudLabels: map[string]string{key: "x"}}}}
		facts.Traits.Pools.KubeletLabels = true
		assertRemark(t, refusal, For(model.Wishes{Pools: []fleet.Pool{{Name: "web", Labels: map[string]string{"a": "1"}}}}, facts).Refusals)
	}
}
