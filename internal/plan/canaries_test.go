package plan

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestWhatMakesAChangeDistinct(t *testing.T) {
	addon := func(edit func(*model.AddonChange)) model.Plan {
		change := model.AddonChange{Wish: fleet.Addon{Name: "mesh", Version: "2"}, Route: model.Update, Observed: model.Addon{Version: "1"}}
		edit(&change)
		return model.Plan{Addons: []model.AddonChange{change}}
	}
	pool := func(edit func(*model.PoolChange)) model.Plan {
		change := model.PoolChange{Wish: fleet.Pool{Name: "edge", Labels: map[string]string{"a": "new"}}}
		edit(&change)
		return model.Plan{Pools: []model.PoolChange{change}}
	}
	usual := []string{WithTrials(addon(func(*model.AddonChange) {}), "x").Trials()[0], WithTrials(pool(func(*model.PoolChange) {}), "x").Trials()[0]}
	for name, tc := range map[string]struct {
		plan     model.Plan
		distinct bool
	}{
		"an old version": {addon(func(c *model.AddonChange) { c.Observed.Version = "0" }), false},
		"a target":       {addon(func(c *model.AddonChange) { c.Wish.Version = "3" }), true},
		"a route":        {addon(func(c *model.AddonChange) { c.Route = model.Reinstall }), true},
		"a setting":      {addon(func(c *model.AddonChange) { c.Wish.Settings = model.Settings{"a": []byte("1")} }), true},
		"an old label":   {pool(func(c *model.PoolChange) { c.Edits, c.Wish.RemoveLabels = []model.Edit{{From: "b=1"}}, []string{"b"} }), false},
		"a wanted label": {pool(func(c *model.PoolChange) { c.Wish.Labels = map[string]string{} }), true},
		"a wanted taint": {pool(func(c *model.PoolChange) { c.Wish.Taints = []fleet.Taint{} }), true},
		"a pool":         {pool(func(c *model.PoolChange) { c.Wish.Name = "db" }), true},
	} {
		assert.Equal(t, tc.distinct, !slices.Contains(usual, WithTrials(tc.plan, "x").Trials()[0]), name)
		assert.NotContains(t, usual, WithTrials(tc.plan, "y").Trials()[0], "another cloud's change is another change")
	}
}

func TestAFailedCanaryIsReplacedFromBeforeAnApprovalIfItCanBe(t *testing.T) {
	waves := []fleet.Wave{{Count: fleet.Amount{Value: 1}}, {}, {Approval: true}}
	candidates := []Candidate{{Matches: 0b101, Placed: true}, {Matches: 0b101, Trials: []string{"x"}}, {Matches: 0b111, Trials: []string{"x"}}}
	AssignWaves(waves, candidates, 0)
	assert.Equal(t, []int{0, 2, 0}, []int{candidates[0].Wave, candidates[1].Wave, candidates[2].Wave})
}

// However the changes differ, no more than the count pass a gate, and each change is first tried by one cluster.
func TestOnlyTheCountGoesAheadOfAGate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 3).Draw(t, "count")
		waves := []fleet.Wave{{Count: fleet.Amount{Value: count}}, {}, {}}
		switch rapid.IntRange(0, 2).Draw(t, "gate") {
		case 0:
			waves[2].Approval = true
		case 1:
			waves[2].Windows = []fleet.Window{{From: "01:00", To: "02:00"}}
		default:
			waves[1].Soak = fleet.Duration(time.Hour)
		}
		candidates := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Candidate {
			return Candidate{Matches: 0b100 | rapid.Uint64Range(0, 3).Draw(t, "matches"), Trials: []string{fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "trial"))}}
		}), 0, 20).Draw(t, "clusters")
		AssignWaves(waves, candidates, 0)

		ahead, tried := 0, trialSet{}
		for i, c := range candidates {
			if c.Wave == 0 && bits.TrailingZeros64(c.Matches&^1) == 2 {
				ahead++
			}
			if c.Wave == 0 || slices.Contains(Leaders(waves, candidates), i) {
				tried.add(c.Trials)
			}
		}
		assert.LessOrEqual(t, ahead, count)
		for _, c := range candidates {
			assert.True(t, tried.has(c.Trials))
		}
	})
}

func TestVouch(t *testing.T) {
	for name, tc := range map[string]struct {
		left string
		now  model.Addon
		want model.Verdict
	}{
		"as it was left":      {"1.0", model.Addon{Version: "1.0.0", Health: model.Healthy}, model.Reached},
		"put back":            {"1.1", model.Addon{Version: "1.0", Health: model.Healthy}, model.Lost},
		"being put back":      {"1.1", model.Addon{Version: "1.0", Health: model.Progressing}, model.Lost},
		"changing":            {"1.1", model.Addon{Version: "1.1", Health: model.Progressing}, model.Underway},
		"a setting put back":  {"1.1", model.Addon{Version: "1.1", Health: model.Healthy, UnmetSettings: []string{"a"}}, model.Lost},
		"still removed":       {fleet.Absent, model.Addon{Health: model.Absent}, model.Reached},
		"installed once more": {fleet.Absent, model.Addon{Version: "1.0", Health: model.Healthy}, model.Lost},
	} {
		tc.now.Name = "mesh"
		verdict, reason := Vouch(model.Wishes{Addons: []fleet.Addon{{Name: "mesh", Version: tc.left}}}, Facts{Addons: []model.Addon{tc.now}})
		assert.Equal(t, tc.want, verdict, "%s: %s", name, reason)
	}
}
