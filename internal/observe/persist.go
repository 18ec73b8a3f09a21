package observe

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/budget"
)

const (
	// Two quick retries ride out a blip. A longer outage is the caller's to report or wait for.
	readTries  = 3
	retryDelay = 500 * time.Millisecond
	// A read that took this long to fail is not tried again.
	slowFailure = time.Minute
)

// persist retries a read whose failure may pass, and returns its last result. Being
// throttled costs no try, and is borne for budget.Patience. It sets no deadline: each
// request has its own, which starts when the request budget lets it go.
func persist[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	var (
		last     error
		failures int
		giveUpAt time.Time
	)
	value, _ := backoff.Retry(ctx, func() (value T, _ error) {
		began := time.Now()
		if value, last = read(ctx); last == nil {
			return value, nil
		}
		if giveUpAt.IsZero() {
			giveUpAt = time.Now().Add(budget.Patience)
		}
		failure, left := provider.Classify(last), time.Until(giveUpAt)
		spent := failure.Lasting || left <= 0
		if failure.Kind != provider.Throttled {
			failures++
			spent = spent || failures == readTries || time.Since(began) >= slowFailure
		}
		switch {
		case spent || !failure.Kind.Transient():
			return value, backoff.Permanent(last)
		case failure.RetryAfter > 0:
			return value, &backoff.RetryAfterError{Duration: min(failure.RetryAfter, left)}
		}
		return value, last
	}, backoff.WithMaxElapsedTime(0), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: retryDelay, Multiplier: 2, MaxInterval: 4 * retryDelay,
	}))
	return value, last
}

// Each calls read for 0 to n-1, at most limit at a time.
func Each(n, limit int, read func(i int)) {
	var reads errgroup.Group
	reads.SetLimit(limit)
	for i := range n {
		reads.Go(func() error { read(i); return nil })
	}
	_ = reads.Wait() // a read keeps its own error, so that one failure stops no other
}
