package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Waves lists a rollout's waves, with Approval set where it is implied. The last one takes every cluster that is left.
func Waves(rollout fleet.Rollout) []fleet.Wave {
	waves := slices.Clone(rollout.Waves)
	if rollout.Waves == nil {
		waves = []fleet.Wave{{Name: "canary", Count: fleet.Amount{Value: 1}, Soak: fleet.Duration(time.Minute)}}
	}
	for w, wave := range waves {
		waves[w].Approval = wave.Approval || wave.SecondPerson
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

// RoundUp is the amount as a number of clusters, out of total.
func RoundUp(amount fleet.Amount, total int) int {
	if amount.Percent {
		return (amount.Value*total + 99) / 100
	}
	return amount.Value
}

// RoundDown is RoundUp for a budget, where less is the safe side.
func RoundDown(amount fleet.Amount, total int) int {
	if amount.Percent {
		return amount.Value * total / 100
	}
	return amount.Value
}

const (
	defaultConcurrency = 10
	// mostRunning stays well under Temporal's limit on a run's open children.
	mostRunning     = 1000
	defaultRetryFor = time.Hour
)

// RetryFor is how long a rollout waits for a cluster, or for evidence.
func RetryFor(rollout fleet.Rollout) time.Duration {
	return cmp.Or(time.Duration(rollout.RetryFor), defaultRetryFor)
}

// Stage assigns the candidates to waves, and turns the rollout's percentages into numbers.
func Stage(rollout fleet.Rollout, waves []fleet.Wave, candidates []Candidate, current int) model.Staging {
	assigned := slices.Clone(candidates)
	AssignWaves(waves, assigned, current)

	staging := model.Staging{Moves: make([][]int, len(waves))}
	needy, needyByWave := 0, make([]int, len(waves))
	for i, c := range assigned {
		if c.Wave != candidates[i].Wave {
			staging.Moves[c.Wave] = append(staging.Moves[c.Wave], i)
		}
		if c.Needy {
			needy++
			needyByWave[c.Wave]++
		}
	}
	staging.MaxFailures = RoundDown(rollout.MaxFailures, needy)
	for w, wave := range waves {
		limit := RoundUp(cmp.Or(rollout.Concurrency, fleet.Amount{Value: defaultConcurrency}), needy)
		if wave.Concurrency.Value > 0 {
			limit = RoundUp(wave.Concurrency, needyByWave[w])
		}
		staging.Concurrency = append(staging.Concurrency, min(max(limit, 1), mostRunning))
	}
	return staging
}
