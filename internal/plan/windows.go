package plan

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
)

// NeedsTags reports whether a wave or a window goes by the clusters' tags.
func NeedsTags(rollout fleet.Rollout) bool {
	byTags := func(w fleet.Window) bool { return len(w.Select.Tags) > 0 }
	return slices.ContainsFunc(rollout.Windows, byTags) ||
		slices.ContainsFunc(rollout.Waves, func(w fleet.Wave) bool { return len(w.Select.Tags) > 0 || slices.ContainsFunc(w.Windows, byTags) })
}

// markWindows works out which windows hold for each cluster, if any window has a select.
func markWindows(s *model.Selection, rollout fleet.Rollout) {
	waves := Waves(rollout)
	if !slices.ContainsFunc(waves, func(w fleet.Wave) bool { return slices.ContainsFunc(calendar.Windows(rollout, w), calendar.Selects) }) {
		return
	}
	shared, byWave := selectedBy(s, rollout.Windows), make([][]uint64, len(waves))
	for w, wave := range waves {
		if byWave[w] = shared; len(wave.Windows) > 0 {
			byWave[w] = selectedBy(s, wave.Windows)
		}
	}
	known := map[string]int{}
	for i := range s.Clusters {
		coverage := make([]uint64, len(waves))
		for w := range waves {
			coverage[w] = byWave[w][i]
		}
		key := fmt.Sprint(coverage)
		if _, found := known[key]; !found {
			known[key], s.Coverage = len(s.Coverage), append(s.Coverage, coverage)
		}
		s.Clusters[i].Coverage = known[key]
	}
	markUncovered(s, rollout, waves)
}

// selectedBy has, for each cluster, a bit for each window whose select takes it.
func selectedBy(s *model.Selection, windows []fleet.Window) []uint64 {
	masks := make([]uint64, len(s.Clusters))
	for n, window := range windows {
		if !calendar.Selects(window) {
			continue
		}
		selector, used := newMatcher(window.Select), false
		for i, selected := range s.Clusters {
			if selector.matches(selected.Cluster) {
				masks[i] |= 1 << n
				used = true
			}
		}
		if !used && len(s.Clusters) > 0 {
			s.Warnings = append(s.Warnings, fmt.Sprintf("the window %s, matches no cluster", calendar.Describe(window)))
		}
	}
	return masks
}

// markUncovered keeps a cluster from being a canary where it has no window. One that has none in its own wave gets wishes that say so.
func markUncovered(s *model.Selection, rollout fleet.Rollout, waves []fleet.Wave) {
	type variant struct{ wishes, wave int }
	known, counted := map[variant]int{}, countedWaves(waves)
	for i := range s.Clusters {
		selected := &s.Clusters[i]
		var uncovered uint64
		for w, wave := range waves {
			if windows := calendar.Windows(rollout, wave); len(windows) > 0 && calendar.Covering(windows, s.Coverage.Of(*selected, w)) == nil {
				uncovered |= 1 << w
			}
		}
		selected.Waves &^= uncovered & counted
		home := bits.TrailingZeros64(selected.Waves &^ counted)
		if uncovered&(1<<home) == 0 {
			continue
		}
		key := variant{selected.Wishes, home}
		if _, found := known[key]; !found {
			wishes := s.Wishes[selected.Wishes]
			wishes.NoWindowIn = waves[home].Name
			known[key], s.Wishes = len(s.Wishes), append(s.Wishes, wishes)
		}
		selected.Wishes, selected.Waves = known[key], selected.Waves&^counted
	}
}

// heedWindows refuses all that is planned for a cluster that could never start.
func (p *builder) heedWindows(wishes model.Wishes) {
	if wishes.NoWindowIn != "" && (p.HasChanges() || len(p.Refusals) > 0) {
		p.Addons, p.Pools, p.Wait = nil, nil, ""
		p.refuse(clusterSubject, fmt.Sprintf("no window covers it in wave %s; add a window whose `select` takes it, or one with no `select`", wishes.NoWindowIn))
	}
}

// Delays gives Candidate.Delays, by Selected.Coverage.
func Delays(rollout fleet.Rollout, coverage model.Coverage, now time.Time) map[int][]time.Duration {
	waves, delays := Waves(rollout), map[int][]time.Duration{}
	for c, selected := range coverage {
		delays[c] = make([]time.Duration, len(waves))
		for w, wave := range waves {
			if wave.Count.Value > 0 {
				delays[c][w] = delayOf(calendar.For(calendar.Windows(rollout, wave), selected[w], rollout.Freezes, now), now)
			}
		}
	}
	return delays
}

func delayOf(gate calendar.Gate, now time.Time) time.Duration {
	switch {
	case gate.Open:
		return 0
	case gate.Until.IsZero():
		return math.MaxInt64
	}
	return gate.Until.Sub(now)
}
