package plan

import (
	"cmp"
	"math/bits"
	"reflect"
	"slices"
	"time"

	"github.com/refit/refit/fleet"
)

// Candidate is a cluster as AssignWaves sees it.
type Candidate struct {
	// Matches is Selected.Waves.
	Matches uint64
	// Trials is what the cluster is to try, or has proved. It is empty for one that
	// is no use as a canary: it needs no change, or was blocked, skipped or failed.
	Trials []string
	// Unread says that nobody knows yet what it needs. It is a canary only for lack of another.
	Unread bool
	// Needy says that the survey found it in need of a change.
	Needy bool
	// Rank orders the candidates for a wave with a count, lowest first.
	Rank int64
	// Placed says that Wave is final, since the cluster has been touched.
	Placed bool
	Wave   int
	// Delays is, by wave, how long it would wait for its window. It is nil unless windows have a select.
	Delays []time.Duration
}

func (c *Candidate) delay(w int) time.Duration {
	if c.Delays == nil || c.Placed {
		return 0
	}
	return c.Delays[w]
}

// countedWaves has a bit set for each wave with a count.
func countedWaves(waves []fleet.Wave) (counted uint64) {
	for w, wave := range waves {
		if wave.Count.Value > 0 {
			counted |= 1 << w
		}
	}
	return counted
}

// AssignWaves sets the Wave of each candidate that is not yet placed. Waves
// before current are over: they take no new canaries.
func AssignWaves(waves []fleet.Wave, candidates []Candidate, current int) {
	counted := countedWaves(waves)
	for i, c := range candidates {
		if !c.Placed {
			candidates[i].Wave = bits.TrailingZeros64(c.Matches &^ counted)
		}
	}
	for w := current; w < len(waves); w++ {
		if waves[w].Count.Value > 0 {
			fillWave(w, waves[w].Count, firstGuarded(waves, w), candidates)
		}
	}
}

// firstGuarded is the first wave after w that has an approval, a soak or other
// windows in front of it. The soak of w itself does not count: it is what a canary is for.
func firstGuarded(waves []fleet.Wave, w int) int {
	for later := w + 1; later < len(waves); later++ {
		wave := waves[later]
		otherWindows := len(wave.Windows)+len(waves[w].Windows) > 0 && !reflect.DeepEqual(wave.Windows, waves[w].Windows)
		if wave.Approval || otherWindows || later-1 > w && waves[later-1].Soak > 0 {
			return later
		}
	}
	return len(waves)
}

// fillWave takes count clusters, and more until each distinct change has been
// tried. Those extra canaries never come from the wave guarded, or a later one. It takes
// the clusters whose windows open first, and no extra one that would keep the others waiting.
func fillWave(w int, count fleet.Amount, guarded int, candidates []Candidate) {
	var (
		free         []*Candidate
		total, taken int
		tried        = trialSet{}
		longest      time.Duration
	)
	take := func(c *Candidate) {
		c.Wave = w
		taken, longest = taken+1, max(longest, c.delay(w))
		tried.add(c.Trials)
	}
	for i := range candidates {
		c := &candidates[i]
		if len(c.Trials) == 0 && !c.Unread || c.Matches&(1<<w) == 0 {
			continue
		}
		total++
		if c.Placed && c.Wave == w {
			take(c)
		} else if !c.Placed && c.Wave > w {
			free = append(free, c)
		}
	}
	// A canary that failed has used up its place, so the next comes from behind a gate only for lack of another.
	replacing := slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Placed && c.Wave == w && len(c.Trials) == 0 })
	risk := func(c *Candidate) int {
		if replacing && c.Wave >= guarded {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(free, func(a, b *Candidate) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(risk(a), risk(b)), cmp.Compare(a.delay(w), b.delay(w)))
	})
	wanted := RoundUp(count, total)
	for _, c := range free {
		if taken < wanted || c.Wave < guarded && c.delay(w) <= longest && !tried.has(c.Trials) {
			take(c)
		}
	}
}

// Leaders picks, of assigned candidates, those that will go first and alone in
// their waves: each is the first with a change that no earlier wave could try.
func Leaders(waves []fleet.Wave, candidates []Candidate) (leaders []int) {
	tried := trialSet{}
	for w := range waves {
		for i, c := range candidates {
			if c.Wave != w || tried.has(c.Trials) {
				continue
			}
			tried.add(c.Trials)
			if w > 0 {
				leaders = append(leaders, i)
			}
		}
	}
	return leaders
}

type trialSet map[string]bool

func (s trialSet) add(trials []string) {
	for _, trial := range trials {
		s[trial] = true
	}
}

func (s trialSet) has(trials []string) bool {
	return !slices.ContainsFunc(trials, func(trial string) bool { return !s[trial] })
}
