package budget

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/provider"
)

// These tests run on synctest's clock, so their times are exact.

// send makes n requests, and returns how long that took.
func send(t *testing.T, b *Budget, n int) time.Duration {
	start := time.Now()
	for range n {
		require.NoError(t, b.Wait(t.Context()))
		b.Done()
		b.Served()
	}
	return time.Since(start)
}

func TestServerNeverSeesMoreThanTheRate(t *testing.T) {
	for name, tc := range map[string]struct {
		workers int
		jitter  time.Duration
		within  time.Duration
	}{
		"near":          {1, 50 * time.Millisecond, 52 * time.Second},
		"jittery":       {1, 1500 * time.Millisecond, 70 * time.Second},
		"three workers": {3, 200 * time.Millisecond, 60 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				budgets := make([]*Budget, tc.workers)
				for i := range budgets {
					budgets[i] = New(19)
					budgets[i].Share(tc.workers)
				}
				random, start := rand.New(rand.NewPCG(1, 2)), time.Now()
				arrivals := make([]time.Duration, 1004)
				var requests sync.WaitGroup
				for i := range arrivals {
					b, transit := budgets[i%tc.workers], time.Duration(random.Int64N(int64(tc.jitter)))
					requests.Go(func() {
						assert.NoError(t, b.Wait(t.Context()))
						time.Sleep(transit)
						arrivals[i] = time.Since(start)
						b.Done()
					})
				}
				requests.Wait()
				slices.Sort(arrivals)
				for i := 190; i < len(arrivals); i++ {
					require.GreaterOrEqual(t, arrivals[i]-arrivals[i-190], ratePeriod)
				}
				assert.Less(t, time.Since(start), tc.within)
			})
		})
	}
}

func TestSpentBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := New(2), time.Now()
		assert.Zero(t, send(t, b, 20), "the first burst")

		ctx, cancel := context.WithTimeout(t.Context(), 11*time.Second)
		defer cancel()
		refusal := provider.Classify(b.Wait(ctx))
		assert.Equal(t, provider.Throttled, refusal.Kind)
		assert.Equal(t, ratePeriod, refusal.RetryAfter)
		assert.Zero(t, time.Since(start))

		require.NoError(t, b.AwaitRoom(t.Context()))
		assert.InDelta(t, 9.75, time.Since(start).Seconds(), 0.25)
	})
}

// overdue is a context whose timer has yet to fire, as after a stall.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Now().Add(-time.Millisecond), true }

func TestADeadlineThatHasPassedIsNotBlamedOnTheRateLimit(t *testing.T) {
	assert.ErrorIs(t, New(2).Wait(overdue{t.Context()}), context.DeadlineExceeded)
}

func TestThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(0)
		for _, step := range []struct{ asked, pause time.Duration }{
			{0, time.Second}, {0, 2 * time.Second}, {7 * time.Second, 7 * time.Second}, {time.Hour, maxPause},
		} {
			b.Throttle(step.asked)
			b.Throttle(step.asked) // another request of the same flight
			assert.Equal(t, step.pause, send(t, b, 1))
		}
		assert.Greater(t, send(t, b, 10), 500*time.Millisecond, "slower afterwards")
		time.Sleep(time.Minute)
		assert.Zero(t, send(t, b, 1000), "recovered")
	})
}

func TestRateBelowOneRequestInAPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, 40*time.Second, send(t, New(0.05), 3))
	})
}
