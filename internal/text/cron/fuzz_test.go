package cron

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzWhatParseAcceptsFires(f *testing.F) {
	for _, seed := range []string{"0 22 * * sat", "@daily", "*/15 1-5,9 * jan-mar/2 *", "0 0 29 2 *", "0 0 31 2,4 *", "5/10 * * * 7", "TZ=UTC * * * * *"} {
		f.Add(seed)
	}
	from := time.Date(2027, time.December, 31, 23, 59, 30, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if line, err := Parse(text); err == nil {
			next := line.Next(from)
			require.WithinRange(t, next, from, from.AddDate(1, 0, 1))
			require.Equal(t, next, line.Next(next.Add(-time.Second)))
		}
	})
}
