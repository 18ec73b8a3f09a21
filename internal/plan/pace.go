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
	longestSilence = 2 * time.Minute
)

// PollDelay is how long to wait before reading a change that has run for
// elapsed, when such changes have taken expected, or zero if nobody knows yet.
func PollDelay(elapsed, expected time.Duration) time.Duration {
	if expected == 0 {
		return min(max(elapsed/20, shortestGap), longestGap)
	}
	// A read that comes too early only spends the rate limit, so the first comes when most are done.
	if due := expected * 112 / 100; elapsed+shortestGap < due {
		return min(due-elapsed, longestSilence)
	}
	// The later a change is, the less expected says about it.
	return min(max(shortestGap, expected/16, (elapsed-expected)*2/5), longestGap)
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
