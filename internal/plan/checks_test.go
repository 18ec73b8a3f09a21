package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
)

// readingsOf takes p for a pass, f for a fail, u for an unknown and U for a final one.
func readingsOf(letters string) []model.Reading {
	verdicts := map[rune]model.CheckVerdict{'p': model.CheckPass, 'f': model.CheckFail, 'u': model.CheckUnknown, 'U': model.CheckUnknown}
	var readings []model.Reading
	for _, letter := range letters {
		readings = append(readings, model.Reading{Subject: string(letter), Verdict: verdicts[letter], Final: letter == 'U'})
	}
	return readings
}

func TestACheckHasDefaults(t *testing.T) {
	assert.Equal(t,
		plan.CheckRules{Interval: 15 * time.Second, Timeout: 10 * time.Minute, Passes: 2, Before: true, IfEmpty: model.CheckUnknown},
		plan.RulesOf(fleet.Check{}))
	assert.Equal(t,
		plan.CheckRules{Interval: 1, Delay: 2, Timeout: 3, Passes: 4, IfEmpty: model.CheckFail},
		plan.RulesOf(fleet.Check{Interval: 1, Delay: 2, Timeout: 3, Passes: 4, Before: "skip", IfEmpty: "fail"}))
	checks := []fleet.Check{{Name: "a", Before: "skip"}, {Name: "b"}, {Name: "c", Before: "require"}}
	assert.Equal(t, checks[1:], plan.ChecksBefore(checks))
}

func TestAFailOutweighsAnUnknownWhichOutweighsAPass(t *testing.T) {
	for letters, want := range map[string]string{"pp": "p", "pup": "u", "uUp": "U", "Ufu": "f", "p?": "?"} {
		assert.Equal(t, want, plan.Worst(readingsOf(letters)...).Subject, letters)
	}
	assert.True(t, plan.Worst().Passed())
}

func TestStreaks(t *testing.T) {
	rules := plan.RulesOf(fleet.Check{})
	for letters, want := range map[string]struct {
		early, atTimeout bool
		inSoak           model.CheckVerdict
	}{
		"":    {false, false, model.CheckUnknown},
		"p":   {false, false, model.CheckPass},
		"fpp": {true, true, model.CheckPass},
		"pup": {false, false, model.CheckUnknown},
		"pfp": {false, false, model.CheckUnknown},
		"pf":  {false, true, model.CheckUnknown},
		"fuf": {false, true, model.CheckUnknown},
		"pff": {false, true, model.CheckFail},
		"uuu": {false, true, model.CheckUnknown},
		"U":   {true, true, model.CheckUnknown},
	} {
		var streak, soaking model.Streak
		inSoak := model.CheckUnknown
		for _, reading := range readingsOf(letters) {
			streak = plan.Extend(streak, reading)
			soaking, inSoak = rules.InSoak(soaking, reading)
		}
		assert.Equal(t, want.early, rules.Concluded(streak, rules.Timeout-1), letters)
		assert.Equal(t, want.atTimeout, rules.Concluded(streak, rules.Timeout), letters)
		assert.Equal(t, want.inSoak, inSoak, letters)
	}
}

func TestTheLaterCheckOfANameWins(t *testing.T) {
	selection, err := plan.Select(fleet.Fleet{Targets: []fleet.Target{
		{Select: fleet.Selector{Names: []string{"*"}}, Checks: []fleet.Check{{Name: "x", Passes: 1}, {Name: "y"}}},
		{Select: fleet.Selector{Names: []string{"b"}}, Checks: []fleet.Check{{Name: "x", Passes: 5}}},
	}}, []plan.Listing{{Account: fleet.DefaultAccount, Clusters: []model.Cluster{{ID: "1", Name: "a"}, {ID: "2", Name: "b"}}}})
	require.NoError(t, err)
	assert.Equal(t, []fleet.Check{{Name: "x", Passes: 1}, {Name: "y"}}, selection.Wishes[selection.Clusters[0].Wishes].Checks)
	assert.Equal(t, []fleet.Check{{Name: "y"}, {Name: "x", Passes: 5}}, selection.Wishes[selection.Clusters[1].Wishes].Checks)
}
