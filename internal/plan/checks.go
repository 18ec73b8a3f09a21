package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

const (
	defaultCheckInterval = 15 * time.Second
	defaultCheckPasses   = 2
	defaultCheckTimeout  = 10 * time.Minute
)

// CheckRules is what a check says of when it is read and how it is judged, with the defaults applied.
type CheckRules struct {
	Interval, Delay, Timeout time.Duration
	Passes                   int
	// Before says that it has to pass once before the cluster's first write.
	Before  bool
	IfEmpty model.CheckVerdict
}

// RulesOf applies a check's defaults.
func RulesOf(check fleet.Check) CheckRules {
	return CheckRules{
		Interval: cmp.Or(time.Duration(check.Interval), defaultCheckInterval),
		Delay:    time.Duration(check.Delay),
		Timeout:  cmp.Or(time.Duration(check.Timeout), defaultCheckTimeout),
		Passes:   cmp.Or(check.Passes, defaultCheckPasses),
		Before:   check.Before != "skip",
		IfEmpty:  cmp.Or(model.CheckVerdict(check.IfEmpty), model.CheckUnknown),
	}
}

// ChecksBefore picks the checks that have to pass before a cluster's first write.
func ChecksBefore(checks []fleet.Check) []fleet.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(check fleet.Check) bool { return !RulesOf(check).Before })
}

// Worst is the reading that stands for them all: the first fail, else the first final unknown, else the
// first unknown. With no readings, nothing was asked for, and that passes.
func Worst(readings ...model.Reading) model.Reading {
	if len(readings) == 0 {
		return model.Reading{Verdict: model.CheckPass}
	}
	return slices.MaxFunc(readings, func(a, b model.Reading) int { return cmp.Compare(gravity(a), gravity(b)) })
}

func gravity(r model.Reading) int {
	switch {
	case r.Verdict == model.CheckFail:
		return 3
	case r.Passed():
		return 0
	case r.Final:
		return 2
	}
	return 1
}

// Extend adds a reading to a streak.
func Extend(streak model.Streak, next model.Reading) model.Streak {
	if next.Verdict == streak.Last.Verdict {
		return model.Streak{Last: next, Count: streak.Count + 1}
	}
	return model.Streak{Last: next, Count: 1}
}

// Concluded reports whether the reads since a change have a result, which is then the streak's last reading.
// elapsed counts from the end of the delay. A run of passes that is under way at the timeout may finish,
// so that a short timeout cannot rule it out.
func (r CheckRules) Concluded(streak model.Streak, elapsed time.Duration) bool {
	if streak.Last.Passed() {
		return streak.Count >= r.Passes
	}
	return streak.Last.Final || streak.Count > 0 && elapsed >= r.Timeout
}

// InSoak adds a soak's reading to the streak of a check that is in doubt, or to the zero
// streak. Once in doubt, it takes Passes reads in a row to pass again, as it does to fail.
func (r CheckRules) InSoak(streak model.Streak, next model.Reading) (model.Streak, model.CheckVerdict) {
	doubted := streak.Count > 0
	switch streak = Extend(streak, next); {
	case next.Passed() && (!doubted || streak.Count >= r.Passes):
		return model.Streak{}, model.CheckPass
	case next.Verdict == model.CheckFail && streak.Count >= r.Passes:
		return streak, model.CheckFail
	}
	return streak, model.CheckUnknown
}

// Longest is the most time that a check can take after a change, its reads apart.
func (r CheckRules) Longest() time.Duration {
	return r.Delay + r.Timeout + time.Duration(r.Passes)*r.Interval
}
