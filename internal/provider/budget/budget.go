// Package budget keeps the requests to one endpoint inside its rate limit.
//
// A rate is counted over a sliding ten seconds, so a small job goes out at
// once. A request leaves the count ten seconds after its reply, when it has
// surely arrived, so that jitter cannot push two bursts into one of the
// server's periods.
package budget

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/wait"
)

const (
	// ratePeriod is the sliding time over which requests are counted.
	ratePeriod = 10 * time.Second
	// maxTransit is when a request that has no reply yet is taken to have arrived.
	maxTransit = 2 * time.Second
	// margin is the time that a request should have left when its turn comes.
	margin = 2 * time.Second
	// shortWait is the longest wait that AwaitRoom accepts.
	shortWait = 500 * time.Millisecond
	// recheck bounds a sleep, because replies and new shares bring turns forward.
	recheck = 100 * time.Millisecond

	firstBackoff = time.Second
	maxBackoff   = 30 * time.Second
	maxPause     = 2 * time.Minute
	// After a 429, requests are spaced out by a gap that halves every halfLife.
	halfLife     = 5 * time.Second
	maxSlowdown  = 8
	unlimitedGap = 10 * time.Millisecond
)

// Patience is how long an API may answer only 429 before requests stop waiting for it.
const Patience = 2 * time.Minute

// Budget is one endpoint's request budget. It is safe for concurrent use.
type Budget struct {
	perSecond float64
	head      chan struct{} // held by the request that is first in line; a channel serves its waiters in order

	mu         sync.Mutex
	workers    int
	waiting    int
	arrivals   []time.Time // by when each recent request had arrived, in order
	unanswered int         // how many of the last arrivals are still estimates
	lastSent   time.Time

	refusedSince time.Time // the first of an unbroken run of 429s, or zero
	pausedUntil  time.Time
	backoff      time.Duration
	slowGap      time.Duration
	slowUntil    time.Time
}

// New returns a budget of perSecond requests a second. Zero is unlimited.
func New(perSecond float64) *Budget {
	return &Budget{perSecond: perSecond, workers: 1, head: make(chan struct{}, 1)}
}

// Wait blocks until a request may be sent; call Done when that request ends.
// If the turn would come too near ctx's deadline, it returns a Throttled error at once.
// So it does during a pause, once the API has served nothing for Patience.
func (b *Budget) Wait(ctx context.Context) error {
	ctx, cancel := withinPatience(ctx)
	defer cancel()
	b.mu.Lock()
	delay := b.delay(b.waiting)
	b.waiting++
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting--
	}()

	if err := inTime(ctx, delay); err != nil {
		return err
	}
	select {
	case b.head <- struct{}{}:
		defer func() { <-b.head }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for delay := b.take(); delay > 0; delay = b.take() {
		if err := cmp.Or(inTime(ctx, delay), b.lastingRefusal()); err != nil {
			return err
		}
		if err := wait.For(ctx, min(delay, recheck)); err != nil {
			return err
		}
	}
	return nil
}

// Done notes that a request has ended, with or without a reply.
func (b *Budget) Done() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unanswered == 0 {
		return
	}
	// Only the number of arrivals matters, so the oldest estimate is replaced, whichever request ended.
	if i, now := len(b.arrivals)-b.unanswered, time.Now(); i >= 0 && now.Before(b.arrivals[i]) {
		b.arrivals[i] = now
	}
	b.unanswered--
}

// Throttle answers a 429: it pauses the endpoint for retryAfter, or for a
// growing backoff if that is zero, and slows the requests that follow.
func (b *Budget) Throttle(retryAfter time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	// Requests that were in flight together are refused together, and count once.
	if !now.Before(b.pausedUntil) {
		if now.Sub(b.pausedUntil) > ratePeriod {
			b.backoff, b.refusedSince = 0, time.Time{}
		}
		b.backoff = min(max(2*b.backoff, firstBackoff), maxBackoff)
		b.slowGap = min(2*max(b.gap(now), b.evenGap()), maxSlowdown*b.evenGap())
	}
	if b.refusedSince.IsZero() {
		b.refusedSince = now
	}
	if retryAfter <= 0 {
		retryAfter = b.backoff
	}
	b.pausedUntil = later(b.pausedUntil, now.Add(min(retryAfter, maxPause)))
	b.slowUntil = later(b.slowUntil, b.pausedUntil)
}

// Served notes a reply other than 429.
func (b *Budget) Served() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refusedSince = time.Time{}
}

// lastingRefusal lets requests through as a pause ends, so that a recovery is noticed.
func (b *Budget) lastingRefusal() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	pause := time.Until(b.pausedUntil)
	if b.refusedSince.IsZero() || time.Since(b.refusedSince) < Patience || pause <= shortWait {
		return nil
	}
	return &provider.Error{
		Kind:       provider.Throttled,
		Message:    "the API has answered every request with 429, too many requests, for over 2 minutes",
		RetryAfter: pause,
		Lasting:    true,
	}
}

// Share gives this process one part in workers of the rate.
func (b *Budget) Share(workers int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.workers
	b.workers = max(workers, 1)
	// The other workers may have just spent their larger shares, so send no burst for one period.
	if b.workers > before && b.perSecond > 0 {
		now := time.Now()
		b.slowGap = max(b.gap(now), b.evenGap())
		b.slowUntil = later(b.slowUntil, now.Add(ratePeriod))
	}
}

// AwaitRoom blocks until a new request would wait less than half a second.
// It reserves nothing.
func (b *Budget) AwaitRoom(ctx context.Context) error {
	for {
		b.mu.Lock()
		delay := b.delay(b.waiting)
		b.mu.Unlock()
		if delay < shortWait {
			return ctx.Err()
		}
		if err := wait.For(ctx, recheck); err != nil {
			return err
		}
	}
}

// take spends a turn if one is free, and otherwise says how long until one is.
func (b *Budget) take() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if delay := b.delay(0); delay > 0 {
		return delay
	}
	b.lastSent = time.Now()
	if b.perSecond > 0 {
		_, span := b.quota()
		for len(b.arrivals) > 0 && time.Since(b.arrivals[0]) > span {
			b.arrivals = b.arrivals[1:]
		}
		b.arrivals = append(b.arrivals, b.lastSent.Add(maxTransit))
		b.unanswered++
	}
	return 0
}

// delay estimates the wait of a request that has others ahead of it.
func (b *Budget) delay(ahead int) time.Duration {
	now := time.Now()
	gap := b.gap(now)
	turn := later(now, later(b.pausedUntil, b.lastSent.Add(gap))).Add(time.Duration(ahead) * gap)
	if b.perSecond > 0 {
		requests, span := b.quota()
		free := now
		if i := len(b.arrivals) + ahead%requests - requests; i >= 0 {
			free = later(now, b.arrivals[i].Add(span))
		}
		turn = later(turn, free.Add(time.Duration(ahead/requests)*span))
	}
	return turn.Sub(now)
}

// quota is how many requests this process may send in any span of time.
func (b *Budget) quota() (requests int, span time.Duration) {
	share := b.perSecond * ratePeriod.Seconds() / float64(b.workers)
	return int(min(max(share, 1), math.MaxInt32)), max(ratePeriod, b.evenGap())
}

// evenGap is the time between requests that spreads this process's share evenly.
func (b *Budget) evenGap() time.Duration {
	if b.perSecond == 0 {
		return unlimitedGap
	}
	return time.Duration(float64(b.workers) / b.perSecond * float64(time.Second))
}

// gap is the least time between two requests.
func (b *Budget) gap(now time.Time) time.Duration {
	halvings := max(now.Sub(b.slowUntil), 0).Seconds() / halfLife.Seconds()
	return time.Duration(float64(b.slowGap) / math.Exp2(halvings)).Truncate(time.Millisecond)
}

func inTime(ctx context.Context, delay time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	deadline, bounded := ctx.Deadline()
	switch left := time.Until(deadline); {
	case !bounded:
		return nil
	case left <= 0:
		return context.DeadlineExceeded // ctx learns of it a moment later
	case delay <= left-min(margin, left/2):
		return nil
	}
	return &provider.Error{
		Kind:       provider.Throttled,
		Message:    fmt.Sprintf("waiting for the API's rate limit: the next turn is in about %s", max(delay.Round(time.Second), time.Second)),
		RetryAfter: delay,
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
