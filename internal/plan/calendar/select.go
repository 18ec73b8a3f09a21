package calendar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/text"
)

// Windows lists those that a wave keeps to: its own, or else the rollout's.
func Windows(rollout fleet.Rollout, wave fleet.Wave) []fleet.Window {
	if len(wave.Windows) > 0 {
		return wave.Windows
	}
	return rollout.Windows
}

// Selects reports whether the window holds for some clusters alone.
func Selects(window fleet.Window) bool {
	s := window.Select
	return len(s.Names)+len(s.Regions)+len(s.Tags)+len(s.Exclude) > 0
}

// Covering lists the windows that hold for a cluster: those with no select, and those whose bit is set in selected.
func Covering(windows []fleet.Window, selected uint64) (covering []fleet.Window) {
	for i, window := range windows {
		if !Selects(window) || selected&(1<<i) != 0 {
			covering = append(covering, window)
		}
	}
	return covering
}

// For is At for one cluster. If there are windows and none covers it, its gate is closed for good.
func For(windows []fleet.Window, selected uint64, freezes []fleet.Freeze, now time.Time) Gate {
	covering := Covering(windows, selected)
	if len(covering) == 0 && len(windows) > 0 {
		return Gate{Reason: "no window covers some of its clusters; `starter skip` leaves one out"}
	}
	gate := At(covering, freezes, now)
	if i := slices.IndexFunc(covering, Selects); i >= 0 && gate.Reason == outsideTheWindow {
		gate.Reason += " for " + DescribeSelector(covering[i].Select)
	}
	return gate
}

// Describe writes a window on one line, as in "sat, sun 22:00-04:00 Europe/Berlin, for regions eu-de".
func Describe(window fleet.Window) string {
	line := cmp.Or(strings.Join(window.Days, ", "), "daily") + " " + window.From + "-" + window.To + " " + cmp.Or(window.Timezone, "UTC")
	if Selects(window) {
		line += ", for " + DescribeSelector(window.Select)
	}
	return line
}

// DescribeSelector writes a selector on one line, as in "regions eu-de; tags prod".
func DescribeSelector(s fleet.Selector) string {
	var parts []string
	add := func(title string, entries []string) {
		if len(entries) > 0 {
			parts = append(parts, title+" "+text.List(entries, 4))
		}
	}
	add("clusters", s.Names)
	add("regions", s.Regions)
	add("tags", s.Tags)
	add("all but", s.Exclude)
	return strings.Join(parts, "; ")
}
