package observe

import (
	"context"
	"sync"
	"time"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/wait"
)

const (
	readTimeout = time.Minute
	// Two quick retries ride out a blip. A longer outage is the caller's to report or wait for.
	readTries  = 3
	retryDelay = 500 * time.Millisecond
)

// persist reads until it gets an answer. Being throttled costs no try.
func persist[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	for tries := 0; ; {
		attempt, cancel := context.WithTimeout(ctx, readTimeout)
		value, err := read(attempt)
		timedOut := attempt.Err() != nil
		cancel()
		if err == nil {
			return value, nil
		}
		failure := provider.Classify(err)
		if failure.Kind != provider.Throttled {
			tries++
		}
		if !failure.Kind.Transient() || tries == readTries || timedOut {
			return value, err
		}
		if wait.For(ctx, max(failure.RetryAfter, retryDelay<<tries/2)) != nil {
			return value, err
		}
	}
}

// Each calls read for 0 to n-1, at most limit at a time.
func Each(n, limit int, read func(i int)) {
	var reads sync.WaitGroup
	slots := make(chan struct{}, limit)
	for i := range n {
		slots <- struct{}{}
		reads.Go(func() {
			defer func() { <-slots }()
			read(i)
		})
	}
	reads.Wait()
}
