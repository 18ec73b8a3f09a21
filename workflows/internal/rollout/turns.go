package rollout

import (
	"cmp"
	"iter"
	"slices"

	"github.com/refit/refit/internal/model"
)

// turns is the order in which members are offered a start, with their indexes. Where windows
// have a select, the clusters of each take turns, so that none waits out another's whole night.
func (r *Roster) turns() iter.Seq2[int, *member] {
	if len(r.Coverage) < 2 {
		return slices.All(r.Members)
	}
	// By coverage: `ahead` counts the clusters that are running or come earlier, and `had` those that have had their turn.
	ahead, had := make([]int, len(r.Coverage)), make([]int, len(r.Coverage))
	for _, m := range r.Members {
		if m.State == model.Running {
			ahead[m.Coverage]++
		} else if m.Touched && m.Wave == r.Wave {
			had[m.Coverage]++
		}
	}
	type turn struct{ index, ahead, had int }
	var turns []turn
	for i, m := range r.Members {
		if m.Wave <= r.Wave && m.waiting() {
			turns = append(turns, turn{i, ahead[m.Coverage], had[m.Coverage]})
			ahead[m.Coverage]++
		}
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Or(a.ahead-b.ahead, a.had-b.had, a.index-b.index) })
	return func(yield func(int, *member) bool) {
		for _, t := range turns {
			if !yield(t.index, r.Members[t.index]) {
				return
			}
		}
	}
}
