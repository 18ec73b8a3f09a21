package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestRanges(t *testing.T) {
	on := func(version string) Facts { return factsOf(helm, at("mesh", version)) }
	attended := factsOf(stepping(helm, model.StepRules{EveryMinor: true, Attended: true}), at("mesh", "1.9"))
	charts := offering(on("103.0.0+up1.5.0"), "103.1.0+up1.6.0", "104.0.0+up1.7.0")

	checkRoutes(t, map[string]routeCase{
		"tilde":                   {wish: mesh("~1.11"), facts: on("1.9"), summary: "update in place 1.9 → 1.11"},
		"wildcard":                {wish: mesh("1.x"), facts: on("1.9"), summary: "update in place 1.9 → 1.12"},
		"bounds":                  {wish: mesh(">=1.9 <1.11"), facts: factsOf(helm), summary: "install 1.10"},
		"through what is below":   {wish: mesh("~1.11"), facts: factsOf(stepwise, at("mesh", "1.9", "1.10")), summary: "update in place 1.9 → 1.11 through 1.10"},
		"the chart's own version": {wish: mesh("103.x"), facts: charts, summary: "update in place 103.0.0+up1.5.0 → 103.1.0+up1.6.0"},
		"not the product's":       {wish: mesh("~1.6"), facts: charts, note: "above the range"},
		"at its top":              {wish: mesh("~1.11"), facts: on("1.11")},
		"in it, none offered":     {wish: mesh("0.x"), facts: on("0.3")},
		"above it":                {wish: mesh("~1.10"), facts: on("1.11"), note: "1.11 is above the range ~1.10"},
		"above it, none offered":  {wish: mesh("0.x"), facts: on("1.11"), note: "above the range"},
		"below it, none offered":  {wish: mesh("2.x"), facts: on("1.11"), refusal: "a stable version in the range 2.x is not offered for this cluster; choose from"},
		"only a pre-release":      {wish: mesh("~1.13"), facts: factsOf(helm), refusal: "not offered"},
		"only an older product":   {wish: mesh("104.x"), facts: offering(on("103.4.0+up1.7.1"), "104.1.1+up1.6.3"), note: "outside the range"},
		"one attended step":       {wish: mesh("~1.11"), facts: attended, summary: "update in place 1.9 → 1.10", note: "short of 1.11;"},
		"all of it banned":        {wish: mesh("~1.11"), facts: under(on("1.9"), "mesh", "1.11"), note: whoWhenWhy},
		"the cloud's own text":    {wish: mesh("2.x"), facts: offering(factsOf(installOnly), "2.x"), summary: "install 2.x"},
		"the cloud chooses":       {wish: mesh("~1.10"), facts: factsOf(installOnly), refusal: "the cloud chooses the version"},
		"what was confirmed":      {wish: mesh("1.x"), facts: pinning(on("1.9"), "1.11"), summary: "update in place 1.9 → 1.11"},
		"no range":                {wish: mesh("~one"), facts: on("1.9"), refusal: "is not a range"},
	})
}

func TestOnlyAWideRangeKeepsAScheduleStepping(t *testing.T) {
	traits := map[string]model.Traits{"cloud": stepping(helm, model.StepRules{Attended: true})}
	for version, warnings := range map[string]int{"1.x": 1, ">=1.9": 1, "~1.9": 0, "1.9": 0} {
		assert.Len(t, ScheduleWarnings(fleet.Fleet{Targets: []fleet.Target{{Addons: []fleet.Addon{mesh(version)}}}}, traits), warnings, version)
	}
}

func TestARangeIsNeverPassedAndNeverGoesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts, on := drawLadder(t)
		low := rapid.IntRange(0, len(ladder)-1).Draw(t, "low")
		high := rapid.IntRange(low, len(ladder)-1).Draw(t, "high")
		p := For(model.Wishes{Addons: []fleet.Addon{mesh(">=" + ladder[low] + " <=" + ladder[high])}}, facts)

		installed := slices.Index(ladder, model.FindAddon(facts.Addons, "mesh").Version)
		for _, version := range writesOf(p, facts, on) {
			require.GreaterOrEqual(t, slices.Index(ladder, version), installed)
			require.LessOrEqual(t, slices.Index(ladder, version), max(high, installed))
		}
		end := installed
		if len(p.Addons) > 0 {
			end = slices.Index(ladder, p.Addons[0].Wish.Version)
		}
		if end < low || end > high {
			require.NotEmpty(t, slices.Concat(p.Notes, p.Refusals), "left outside the range without a word")
		}
	})
}
