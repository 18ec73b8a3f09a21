package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
)

// oneWayCharts is chartFacts where a and crd take one minor version at a time, and cannot go back.
func oneWayCharts(installed string) Facts {
	facts, row := chartFacts(strings.Split(installed, ",")...), model.AddonTraits{Steps: attended, OneWay: true}
	facts.Traits.Addons = map[string]model.AddonTraits{"a": row, "crd": row}
	return facts
}

func TestChartsThatCannotGoBack(t *testing.T) {
	hidden := func(f *Facts) {
		f.Catalog = slices.DeleteFunc(f.Catalog, func(o model.Offer) bool { return o.Version == "1.0" })
	}
	for name, tc := range map[string]struct {
		facts              Facts
		wishes, want, says string
		refused            bool
	}{
		"latest CRDs alone":           {oneWayCharts("a 1.0,crd 1.0"), "crd latest", "", "moves only with a", false},
		"latest CRDs catch up":        {oneWayCharts("a 1.1,crd 1.0"), "crd latest", "crd 1.1", "", false},
		"their chart is held back":    {oneWayCharts("a 1.0,crd 1.0").but(onSchedule), "* latest,crd latest", "", "moves only with a", false},
		"their chart is hidden":       {oneWayCharts("a 1.0,crd 1.0").but(hidden), "a present,crd latest", "", "moves only with a", false},
		"they have no chart":          {oneWayCharts("crd 1.0"), "crd latest", "crd 1.1", "", false},
		"ahead by number":             {oneWayCharts("a 1.0,crd 1.0"), "a 1.0,crd 1.1", "", "ahead of a at 1.0", true},
		"ahead of a chart that moves": {oneWayCharts("a 1.0,crd 1.0"), "a 1.1,crd 1.2", "", "ahead of a at 1.1", true},
		"ahead of a first install":    {oneWayCharts("crd 1.0"), "a 1.0,crd 1.1", "", "ahead of a at 1.0", true},
		"ahead of a refused chart":    {oneWayCharts("a 1.0,crd 1.0").but(func(f *Facts) { f.Addons[0].Unfit = "stuck" }), "a 1.1,crd 1.1", "", "ahead of a at 1.0", true},
		"ahead already, and mended":   {oneWayCharts("a 1.0,crd 1.1 failed"), "crd present", "crd 1.1", "", false},
		"a failed minor comes first":  {oneWayCharts("a 1.1 failed,crd 1.1"), "a latest", "a 1.1", "has to work before the next step", false},
		"on a schedule too":           {oneWayCharts("a 1.1 failed,crd 1.1").but(onSchedule), "a latest,crd latest", "a 1.1", "has to work", false},
		"its CRDs do not go ahead":    {oneWayCharts("a 1.1 failed,crd 1.1"), "a 1.2", "a 1.2 with crd 1.1>1.2", "Level:true", false},
		"a failed upgrade has a way":  {oneWayCharts("a 1.2 failed,crd 1.2"), "a 1.0", "", "`downgrade: allow`", true},
		"which latest names":          {oneWayCharts("a 1.2 failed,crd 1.2"), "a latest", "a 1.2", "`downgrade: allow`", false},
		"and which leaves the CRDs":   {oneWayCharts("a 1.2 failed,crd 1.2"), "a 1.0 back", "a 1.0", "never ran", false},
		"one that works has no way":   {oneWayCharts("a 1.2,crd 1.2"), "a 1.0 back", "", "no downgrade", true},
	} {
		t.Run(name, func(t *testing.T) {
			p := planCharts(tc.facts, strings.Split(tc.wishes, ",")...)
			assert.Equal(t, tc.want, outlineCharts(p))
			assert.Equal(t, tc.refused, len(p.Refusals) > 0, p.Refusals)
			says := fmt.Sprint(p)
			for _, change := range p.Addons {
				for _, write := range change.CRDs {
					says += fmt.Sprintf("%#v", write)
				}
			}
			assert.Contains(t, says, tc.says)
		})
	}
}

func TestAFailedUpgradeIsLeftOnlyWhileItShowsAsFailed(t *testing.T) {
	facts := oneWayCharts("a 1.2 failed,crd 1.2")
	change := planCharts(facts, "a 1.0 back").Addons[0]
	assert.Equal(t, model.Step{Action: model.DoUpdate, Version: "1.0"}, Next(change, facts.Addons[0]))
	assert.Equal(t, model.Refuse, Next(change, at("a", "1.2")).Action)
}
