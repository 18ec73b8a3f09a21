package observe

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/budget"
)

// These tests run on synctest's clock, so their times are exact.

func failing(failure *provider.Error, tries *int) func(context.Context) (int, error) {
	return func(context.Context) (int, error) {
		*tries++
		return 0, failure
	}
}

func TestWhenAReadGivesUp(t *testing.T) {
	for name, c := range map[string]struct {
		failure provider.Error
		tries   int
		after   time.Duration
	}{
		"denied":               {provider.Error{Kind: provider.Denied}, 1, 0},
		"unavailable":          {provider.Error{Kind: provider.Unavailable}, 3, 1500 * time.Millisecond},
		"throttled":            {provider.Error{Kind: provider.Throttled, RetryAfter: 10 * time.Second}, 13, budget.Patience},
		"told to stay away":    {provider.Error{Kind: provider.Throttled, RetryAfter: 10 * time.Minute}, 2, budget.Patience},
		"throttled since long": {provider.Error{Kind: provider.Throttled, Lasting: true}, 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, tries := time.Now(), 0
			_, err := persist(t.Context(), failing(&c.failure, &tries))
			assert.Equal(t, &c.failure, err, name)
			assert.Equal(t, c.tries, tries, name)
			assert.Equal(t, c.after, time.Since(start), name)
		})
	}
}

func TestAThrottledReadEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		start, tries := time.Now(), 0
		_, err := persist(ctx, failing(&provider.Error{Kind: provider.Throttled, RetryAfter: time.Minute}, &tries))
		assert.Error(t, err)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

// readFleet makes reads of five requests each, 32 at a time, and counts them by how they ended.
func readFleet(t *testing.T, clusters int, spend *budget.Budget, refuses func() bool) map[provider.Kind]int {
	errs := make([]error, clusters)
	Each(clusters, 32, func(i int) {
		_, errs[i] = persist(t.Context(), func(ctx context.Context) (int, error) {
			for range 5 {
				if err := spend.Wait(ctx); err != nil {
					return 0, err
				}
				spend.Done()
				if refuses() {
					spend.Throttle(0)
					return 0, &provider.Error{Kind: provider.Throttled}
				}
				spend.Served()
			}
			return 0, nil
		})
	})
	kinds := map[provider.Kind]int{}
	for _, err := range errs {
		if err == nil {
			kinds[""]++
		} else {
			kinds[provider.Classify(err).Kind]++
		}
	}
	return kinds
}

func TestConstant429sEndAWholeFleetsReadsAndARecoveryIsSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, spend := time.Now(), budget.New(19)
		assert.Equal(t, map[provider.Kind]int{provider.Throttled: 1000}, readFleet(t, 1000, spend, func() bool { return true }))
		assert.WithinRange(t, time.Now(), start.Add(budget.Patience), start.Add(budget.Patience+time.Minute))

		time.Sleep(30 * time.Second)
		assert.Equal(t, map[provider.Kind]int{"": 50}, readFleet(t, 50, spend, func() bool { return false }))
	})
}

func TestASlowBudgetGetsThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		assert.Equal(t, map[provider.Kind]int{"": 10}, readFleet(t, 10, budget.New(0.05), func() bool { return false }))
		assert.Greater(t, time.Since(start), 5*budget.Patience)
	})
}
