package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestAClustersStateCounts(t *testing.T) {
	upgrade := model.Wishes{Addons: []fleet.Addon{wishFor("mesh", "1.11")}}
	asItIs := model.Wishes{Addons: []fleet.Addon{wishFor("mesh", "1.10")}}
	label := func(pool string) model.Wishes {
		return model.Wishes{Pools: []fleet.Pool{{Name: pool, Labels: map[string]string{"a": "1"}}}}
	}
	for name, tc := range map[string]struct {
		cluster             model.Cluster
		wishes              model.Wishes
		changes             bool
		wait, refusal, note string
	}{
		"busy":                     {cluster: model.Cluster{Busy: "updating"}, wishes: upgrade, changes: true, wait: "updating"},
		"busy, with nothing to do": {cluster: model.Cluster{Busy: "updating"}, wishes: asItIs},
		"busy, and no pool yet":    {cluster: model.Cluster{Busy: "deploying"}, wishes: label("new"), wait: "deploying", refusal: "no such pool"},
		"unfit":                    {cluster: model.Cluster{Unfit: "failed"}, wishes: upgrade, refusal: "failed"},
		"unfit explains the rest":  {cluster: model.Cluster{Unfit: "failed"}, wishes: label("new"), refusal: "failed"},
		"unfit, and as asked":      {cluster: model.Cluster{Unfit: "failed"}, wishes: asItIs, note: "failed"},
		"restarting, for an app":   {cluster: model.Cluster{Busy: "restarting", Updating: true}, wishes: upgrade, changes: true, wait: "restarting"},
		"a leaving pool, by name":  {wishes: label("old"), refusal: "leaving"},
		"a leaving pool, matched":  {wishes: label("*"), changes: true, note: "left out: leaving"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := factsOf(stepwise, at("mesh", "1.10", "1.11"))
			facts.Cluster, facts.Pools = tc.cluster, []model.Pool{{Name: "edge"}, {Name: "old", Unfit: "leaving"}}
			p := For(tc.wishes, facts)
			assert.Equal(t, tc.changes, p.HasChanges())
			assert.Equal(t, tc.wait, p.Wait)
			assertRemark(t, tc.refusal, p.Refusals)
			assertRemark(t, tc.note, p.Notes)
		})
	}
}

func TestASuspectStaysOneWhateverItsState(t *testing.T) {
	labelled := model.Pool{Name: "edge", Labels: map[string]string{"a": "1"}}
	applying := labelled
	applying.Applying = "a node has yet to restart"
	addon := func(version string, health model.Health, unfit string) model.Addon {
		return model.Addon{Name: "mesh", Version: version, Health: health, Upgrades: []string{"1.11"}, Unfit: unfit}
	}
	wishes := model.Wishes{Addons: []fleet.Addon{wishFor("mesh", "1.11")}, Pools: []fleet.Pool{{Name: "edge", Labels: labelled.Labels}}}
	for name, tc := range map[string]struct {
		addon   model.Addon
		pool    model.Pool
		suspect bool
	}{
		"as wished":                {addon("1.11", model.Healthy, ""), labelled, false},
		"ill at its version":       {addon("1.11", model.Degraded, ""), labelled, true},
		"ill, and refused for it":  {addon("1.11", model.Progressing, "its installer has died"), labelled, true},
		"ill before the change":    {addon("1.10", model.Degraded, ""), labelled, false},
		"a pool still applying":    {addon("1.11", model.Healthy, ""), applying, true},
		"a pool busy with another": {addon("1.11", model.Healthy, ""), model.Pool{Name: "edge", Applying: "resizing"}, false},
	} {
		for _, cluster := range []model.Cluster{
			{}, {Busy: "unavailable"}, {Busy: "updating", Updating: true}, {Unfit: "critical"},
			{Busy: "deploying", OutOfService: true}, {Unfit: "deleting", OutOfService: true},
		} {
			facts := factsOf(stepwise, tc.addon)
			facts.Cluster, facts.Pools = cluster, []model.Pool{tc.pool}
			p, want := For(wishes, facts), tc.suspect && !cluster.OutOfService
			assert.Equal(t, want, p.Suspect, "%s on %+v", name, cluster)
			assert.Equal(t, want, Within(p, model.Consent{}).Suspect, "%s on %+v, unconfirmed", name, cluster)
		}
	}
}

func TestAClusterThatIsNotReadyOnlyTakesAPoolChangeBack(t *testing.T) {
	old := fleet.Taint{Key: "old", Effect: "NoSchedule"}
	pool := model.Pool{Name: "edge", Labels: map[string]string{"a": "bad"}, Applying: "restarting", Nodes: []model.Node{{
		Name: "n1", Labels: map[string]string{"a": "bad"}, Started: &model.NodeConfig{Labels: map[string]string{"a": "good"}, Taints: []fleet.Taint{old}},
	}}}
	clusters := []model.Cluster{
		{Busy: "updating", Updating: true}, {Busy: "unavailable", Faltering: true}, {Unfit: "error", Faltering: true}, {Busy: "provisioning"}, {Unfit: "removing"},
	}
	for name, tc := range map[string]struct {
		wish fleet.Pool
		want string
	}{
		"a removal":          {fleet.Pool{RemoveLabels: []string{"a"}}, "go go go wait refuse"},
		"a former value":     {fleet.Pool{Labels: map[string]string{"a": "good"}}, "go go go wait refuse"},
		"a former taint":     {fleet.Pool{Taints: []fleet.Taint{old}}, "go go go wait refuse"},
		"the same again":     {fleet.Pool{Labels: pool.Labels}, "go wait refuse wait refuse"},
		"a new value":        {fleet.Pool{Labels: map[string]string{"a": "new"}}, "wait wait refuse wait refuse"},
		"a new taint":        {fleet.Pool{Taints: []fleet.Taint{{Key: "old", Effect: "NoExecute"}}}, "wait wait refuse wait refuse"},
		"a removal and more": {fleet.Pool{Labels: map[string]string{"b": "good"}}, "wait wait refuse wait refuse"},
	} {
		tc.wish.Name = pool.Name
		var got []string
		for _, cluster := range clusters {
			switch p := For(model.Wishes{Pools: []fleet.Pool{tc.wish}}, Facts{Cluster: cluster, Pools: []model.Pool{pool}}); {
			case p.Wait != "":
				got = append(got, "wait")
			case len(p.Refusals) > 0:
				got = append(got, "refuse")
			case p.HasChanges():
				got = append(got, "go")
			}
		}
		assert.Equal(t, tc.want, strings.Join(got, " "), name)
	}
}
