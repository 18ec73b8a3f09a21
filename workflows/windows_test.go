package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// Tests start at noon, so the west's window opens after an hour, and the east's after five.
const (
	westNight = `{from: "13:00", to: "15:00", select: {regions: [west]}}`
	eastNight = `{from: "17:00", to: "19:00", select: {tags: ["side:east"]}}`
	twoNights = "windows: [" + westNight + ", " + eastNight + "]"
)

func twoRegions() []simulator.Cluster {
	east := []string{"side:east"}
	return []simulator.Cluster{{Name: "a", Region: "east", Tags: east}, {Name: "b", Region: "east", Tags: east}, {Name: "y", Region: "west"}, {Name: "z", Region: "west"}}
}

func TestRegionsKeepTheirOwnNights(t *testing.T) {
	for name, tc := range map[string]struct {
		rollout string
		want    starts
	}{
		"a shut window takes no place":   {"concurrency: 1, waves: [], " + twoNights, starts{"y": 60, "z": 61, "a": 300, "b": 301}},
		"the first night has the canary": {twoNights, starts{"y": 60, "z": 62, "a": 300, "b": 300}},
		"a wave's windows replace the rollout's": {
			`windows: [{from: "12:00", to: "24:00"}], waves: [{name: all, ` + twoNights + "}]", starts{"y": 60, "z": 60, "a": 300, "b": 300},
		},
		"a window with no select is for all": {`waves: [], windows: [` + westNight + `, {from: "16:00", to: "17:00"}]`, starts{"y": 60, "z": 60, "a": 240, "b": 240}},
		"nights that overlap take turns": {
			`concurrency: 1, waves: [], windows: [` + westNight + `, {from: "13:00", to: "19:00", select: {regions: [east]}}]`, starts{"a": 60, "y": 61, "b": 62, "z": 63},
		},
		"a canary needs a window in its wave": {"waves: [{name: canary, count: 1, windows: [" + westNight + "]}]", starts{"y": 60, "z": 61, "a": 61, "b": 61}},
	} {
		t.Run(name, func(t *testing.T) {
			forRule(t, twoRegions(), func(t *testing.T, s *fleetStage) {
				assert.Equal(t, model.Succeeded, s.upgrade("{"+tc.rollout+"}").Progress.Phase)
				assert.Equal(t, tc.want, s.starts())
			})
		})
	}
}

func TestACanaryThatMissedItsNightIsReplaced(t *testing.T) {
	forRule(t, twoRegions(), func(t *testing.T, s *fleetStage) {
		s.at(4*time.Hour, s.sends(model.Approve, "canary", "approved"))
		s.upgrade("{waves: [{name: canary, count: 1, approval: true}], " + twoNights + "}")
		assert.Equal(t, starts{"a": 300, "b": 301, "y": 25 * 60, "z": 25 * 60}, s.starts())
	})
}

func TestAChangeOfOneRegionIsTriedInItsOwnNight(t *testing.T) {
	forRule(t, twoRegions(), func(t *testing.T, s *fleetStage) {
		s.applyFile(`targets:
- {provider: ibm, select: {names: ["*"]}, addons: {istio: "1.11"}}
- {provider: ibm, select: {regions: [east]}, addons: {base: present}}
rollout: {` + twoNights + "}")
		assert.Equal(t, starts{"y": 60, "z": 62, "a": 300, "b": 301}, s.starts())
	})
}

func TestALaterNightBeginsOnFreshEvidence(t *testing.T) {
	forRule(t, twoRegions(), func(t *testing.T, s *fleetStage) {
		s.at(3*time.Hour, func() {
			assert.NoError(t, s.sim.SetAddon("y", simulator.Addon{Name: "istio", Health: simulator.Critical}))
		})
		s.assertHalted(s.upgrade("{"+twoNights+"}"), model.CodeSoakFailed)
		assert.Equal(t, starts{"y": 60, "z": 62}, s.starts())
	})
}

func TestAWaitNamesTheWindowThatOpensFirst(t *testing.T) {
	forRule(t, twoRegions(), func(t *testing.T, s *fleetStage) {
		shown := s.publications()
		s.at(30*time.Minute, func() {
			want := model.Wait{Code: model.CodeCalendar, Reason: "wave rest: outside the window for regions west", Until: friday.Add(time.Hour)}
			assert.Equal(t, want, shown.last().Waiting)
		})
		s.upgrade("{waves: [], " + twoNights + "}")
	})
}
