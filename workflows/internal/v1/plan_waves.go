package v1

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// wavesOf lists a rollout's waves. The last one takes every cluster that is left.
func wavesOf(rollout fleet.Rollout) []fleet.Wave {
	waves := slices.Clone(rollout.Waves)
	if rollout.Waves == nil {
		waves = []fleet.Wave{{Name: "canary", Count: fleet.Amount{Value: 1}, Soak: fleet.Duration(time.Minute)}}
	}
	if len(waves) > 0 && takesAll(waves[len(waves)-1]) {
		return waves
	}
	return append(waves, fleet.Wave{Name: fleet.RestWave})
}

func takesAll(wave fleet.Wave) bool {
	s := wave.Select
	return wave.Count.Value == 0 && len(s.Names)+len(s.Regions)+len(s.Tags)+len(s.Exclude) == 0
}

// roundUp is the amount as a number of clusters, out of total.
func roundUp(amount fleet.Amount, total int) int {
	if amount.Percent {
		return (amount.Value*total + 99) / 100
	}
	return amount.Value
}

// roundDown is roundUp for a budget, where less is the safe side.
func roundDown(amount fleet.Amount, total int) int {
	if amount.Percent {
		return amount.Value * total / 100
	}
	return amount.Value
}

// candidate is a cluster as assignWaves sees it.
type candidate struct {
	// Matches is Selected.Waves.
	Matches uint64
	// Trials is trialsOf, or nothing for a cluster that is no use as a
	// canary: it needs no change, or was blocked or skipped without one.
	Trials []string
	// Rank orders the candidates for a wave with a count, lowest first.
	Rank int64
	// Placed says that Wave is final, since the cluster has been touched.
	Placed bool
	Wave   int
}

// assignWaves sets the Wave of each candidate that is not yet placed. Waves
// before current are over: they take no new canaries.
func assignWaves(waves []fleet.Wave, candidates []candidate, current int) {
	var counted uint64
	for w, wave := range waves {
		if wave.Count.Value > 0 {
			counted |= 1 << w
		}
	}
	order := make([]*candidate, len(candidates))
	for i := range candidates {
		order[i] = &candidates[i]
		if !order[i].Placed {
			order[i].Wave = bits.TrailingZeros64(order[i].Matches &^ counted)
		}
	}
	slices.SortStableFunc(order, func(a, b *candidate) int { return cmp.Compare(a.Rank, b.Rank) })
	for w := current; w < len(waves); w++ {
		if waves[w].Count.Value > 0 {
			fillWave(w, waves[w].Count, order)
		}
	}
}

// fillWave takes count clusters, and more until each distinct change has been tried.
func fillWave(w int, count fleet.Amount, order []*candidate) {
	var (
		free         []*candidate
		total, taken int
		tried        = map[string]bool{}
	)
	take := func(c *candidate) {
		c.Wave = w
		taken++
		for _, trial := range c.Trials {
			tried[trial] = true
		}
	}
	for _, c := range order {
		if len(c.Trials) == 0 || c.Matches&(1<<w) == 0 {
			continue
		}
		total++
		if c.Placed && c.Wave == w {
			take(c)
		} else if !c.Placed && c.Wave > w {
			free = append(free, c)
		}
	}
	wanted := roundUp(count, total)
	for _, c := range free {
		if taken < wanted || slices.ContainsFunc(c.Trials, func(trial string) bool { return !tried[trial] }) {
			take(c)
		}
	}
}

// isSuspect reports whether an add-on already has its wanted version but is not
// healthy, as a failed or unfinished run leaves it.
func isSuspect(p model.Plan) bool {
	return slices.ContainsFunc(p.Addons, func(c model.AddonChange) bool {
		return c.Observed.Version == c.Wish.Version && c.Observed.Health != model.Healthy
	})
}

// reinstallsIn counts the add-ons that the plan disables for a while.
func reinstallsIn(p model.Plan) int {
	count := 0
	for _, change := range p.Addons {
		if change.Route == model.Reinstall {
			count++
		}
	}
	return count
}

// trialsOf names each distinct thing that a canary has to have tried.
func trialsOf(p model.Plan) []string {
	var trials []string
	for _, change := range p.Addons {
		trials = append(trials, change.Wish.Name+"@"+change.Wish.Version)
	}
	for _, change := range p.Pools {
		trials = append(trials, fmt.Sprint(change.Edits))
	}
	return trials
}
