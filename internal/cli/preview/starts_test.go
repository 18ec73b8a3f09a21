package preview

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
)

var (
	noon       = time.Date(2026, time.October, 23, 12, 0, 0, 0, time.UTC)
	east, west = model.Cluster{Provider: "ibm", ID: "e", Name: "east", Region: "east"}, model.Cluster{Provider: "ibm", ID: "w", Name: "west", Region: "west"}
)

const (
	westNight = `{from: "13:00", to: "15:00", select: {regions: [west]}}`
	twoNights = `windows: [` + westNight + `, {from: "17:00", to: "19:00", select: {regions: [east]}}]`
)

// planLabels plans, at noon, a label that neither cluster has.
func planLabels(t *testing.T, rollout string) Plan {
	f, err := fleet.Read("f.yaml", strings.NewReader(`{version: 1, name: f, rollout: {`+rollout+`},
		targets: [{provider: ibm, select: {names: ["*"]}, pools: {edge: {labels: {tier: web}}}}]}`))
	require.NoError(t, err)
	selection, err := plan.Select(f, []plan.Listing{{Provider: "ibm", Account: fleet.DefaultAccount, Clusters: []model.Cluster{east, west}}})
	require.NoError(t, err)
	var readings []Reading
	for _, selected := range selection.Clusters {
		facts := plan.Facts{Cluster: selected.Cluster, Pools: []model.Pool{{Name: "edge"}}}
		readings = append(readings, Reading{Facts: facts})
	}
	return Assemble(f, model.Inventory{Selection: selection}, readings, noon)
}

func TestTheEarliestStartOfEachWave(t *testing.T) {
	after := func(d time.Duration) Start { return Start{At: noon.Add(d)} }
	frozen := func(until time.Time, clusters ...model.Cluster) PlannedRules {
		return PlannedRules{Freezes: []PlannedFreeze{{Freeze: model.Freeze{Name: "incident", Until: until}, Covered: clusters}}}
	}
	passed := frozen(time.Time{}, east, west)
	passed.Emergency, passed.Freezes[0].Passed = "outage", true
	for name, tc := range map[string]struct {
		rollout      string
		rules        PlannedRules
		canary, rest Start
	}{
		"no calendar":                    {"", PlannedRules{}, after(0), after(time.Minute)},
		"the first night has the canary": {twoNights, PlannedRules{}, after(time.Hour), after(5 * time.Hour)},
		"the file's freeze":              {twoNights + ", freezes: [{from: 2026-10-23, to: 2026-10-23}]", PlannedRules{}, after(25 * time.Hour), after(29 * time.Hour)},
		"a shared freeze costs a night":  {twoNights, frozen(noon.Add(8*time.Hour), east), after(time.Hour), after(29 * time.Hour)},
		"one with no end":                {"", frozen(time.Time{}, east), Start{HeldBy: "incident"}, Start{HeldBy: "incident"}},
		"an emergency":                   {twoNights, passed, after(0), after(time.Minute)},
	} {
		p := planLabels(t, tc.rollout)
		p.Rules = tc.rules
		assert.Equal(t, map[string]Start{"canary": tc.canary, "rest": tc.rest}, p.Starts(), name)
		assert.Equal(t, tc.canary, p.EarliestStart(), name)
	}
}

func TestAClusterThatNoWindowCoversIsRefused(t *testing.T) {
	p := planLabels(t, `windows: [`+westNight+`, {from: "01:00", to: "02:00", select: {regions: [north]}}]`)
	assert.Equal(t, Tally{Total: 2, Changing: 1, Refused: 1}, p.Tally())
	assert.Equal(t, "east", p.Groups[1].Members[0].Cluster.Name)
	assert.Contains(t, p.Groups[1].Plan.Refusals[0].Text, "no window covers it in wave rest")
	assert.Equal(t, []string{"the window daily 01:00-02:00 UTC, for regions north, matches no cluster"}, p.Warnings)
}
