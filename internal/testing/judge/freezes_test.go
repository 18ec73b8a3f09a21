package judge_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/testing/judge"
)

func (s *staged) freeze(lag time.Duration, clusters ...string) *staged {
	s.Advance(time.Millisecond)
	s.Freezes = append(s.Freezes, judge.Freeze{From: s.Now(), Lag: lag, Clusters: clusters})
	return s
}

func TestNoChangeStartsInsideAFreeze(t *testing.T) {
	for name, tc := range map[string]struct {
		script  func(*staged)
		started bool
	}{
		"inside":          {func(s *staged) { s.wish(istio2).freeze(0).upgrade("a") }, true},
		"a covered pool":  {func(s *staged) { s.wish(newTier).freeze(0, "a").relabel("a") }, true},
		"after the lag":   {func(s *staged) { s.wish(istio2).freeze(time.Minute).wait(); s.upgrade("a") }, true},
		"a run within it": {func(s *staged) { s.wish(istio2).freeze(time.Hour).wait(); s.From = s.Now(); s.upgrade("a") }, true},

		"within the lag": {func(s *staged) { s.wish(istio2).freeze(time.Minute).upgrade("a") }, false},
		"not covered":    {func(s *staged) { s.wish(istio2).freeze(0, "b").upgrade("a") }, false},
		"after its end":  {func(s *staged) { s.wish(istio2).freeze(0).wait(); s.Freezes[0].Until = s.Now(); s.upgrade("a") }, false},
		"a reinstall finishes": {func(s *staged) {
			s.wish(driver2).on("a").disable()
			s.freeze(0).wait().enable("driver", "2", saved)
		}, false},
		"a disabled add-on is brought back": {func(s *staged) {
			s.wish(driver2).on("a").disable().wait()
			s.freeze(0).From = s.Now()
			s.enable("driver", "2", saved)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStaged(t)
			tc.script(s)
			violations := s.verdict()
			if !tc.started {
				assert.Empty(t, violations)
				return
			}
			require.Len(t, violations, 1)
			assert.Equal(t, judge.GatesFailClosed, violations[0].Promise)
			assert.Contains(t, violations[0].Detail, "into a freeze")
		})
	}
}
