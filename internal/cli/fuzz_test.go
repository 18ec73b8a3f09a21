package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func FuzzEachLabelOrTaintGivenIsKeptOrRefused(f *testing.F) {
	for _, seed := range []string{"tier=edge old-", "a=1 a-", "spot=yes:NoSchedule spot:NoExecute-", "= - :"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		if pool, err := parseLabels(args); err == nil {
			assert.Len(t, args, len(pool.Labels)+len(pool.RemoveLabels))
		}
		if pool, err := parseTaints(args); err == nil {
			assert.Len(t, args, len(pool.Taints)+len(pool.RemoveTaints))
		}
	})
}

func FuzzATimeThatIsAcceptedIsWithinBounds(f *testing.F) {
	now := time.Date(2026, time.October, 23, 12, 0, 0, 0, time.UTC)
	for _, seed := range []string{"7d", "4h", "2027-01-04", "9999-12-31T23:59:59-23:00", "65535d", "-1h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if at, err := futureTime("--until", value, now, 24*time.Hour); err == nil && value != "" {
			assert.WithinDuration(t, now, at, furthestFreeze)
		}
		if start, end, err := readPast("since", value, now); err == nil && value != "" {
			for _, at := range []time.Time{start, end} {
				assert.True(t, time.Unix(0, at.UnixNano()).Equal(at), "Temporal cannot hold %s", at)
			}
		}
	})
}
