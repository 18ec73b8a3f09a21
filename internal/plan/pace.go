package plan

import (
	"cmp"
	"time"

	"github.com/refit/refit/internal/model"
)

// The bounds on the time between two reads of a changing add-on.
const (
	shortestGap = 2 * time.Second
	longestGap  = 30 * time.Second
	// However long the canary took, a failure or a quicker cluster is seen within this.
	longestSilence = time.Minute
)

// PollDelay is how long to wait before reading a change that has run for
// elapsed, when such changes have taken expected, or zero if nobody knows yet.
func PollDelay(elapsed, expected time.Duration) time.Duration {
	if expected == 0 {
		return min(max(elapsed/12, shortestGap), longestGap)
	}
	halfway, due := expected/2, expected*95/100
	switch {
	case elapsed+shortestGap < halfway && halfway > 20*time.Second:
		return min(halfway-elapsed, longestSilence)
	case elapsed+shortestGap < due:
		return min(due-elapsed, longestSilence)
	}
	// Most finish close to expected. The later one is, the less expected says about it.
	closely := max(shortestGap, min(expected/5, 5*time.Second), expected*9/100)
	return min(max(closely, (elapsed-expected)*4/5), longestGap)
}

// AddonPace paces an add-on's change. No read is made, let alone believed, while health may be stale.
func AddonPace(change model.AddonChange, settle, expected time.Duration) model.Pace {
	timeout := Timeout(change)
	return model.Pace{Timeout: timeout, Quiet: max(settle, min(PollDelay(0, expected), timeout))}
}

// PoolPace paces a pool's change. A pool too can look done before its cloud has begun.
func PoolPace(change model.PoolChange, settle time.Duration) model.Pace {
	return model.Pace{Timeout: cmp.Or(change.Timeout, defaultTimeout), Quiet: settle}
}
