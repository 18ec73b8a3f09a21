package cron

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNext(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	friday := time.Date(2026, time.March, 27, 22, 0, 30, 0, berlin)
	for line, want := range map[string]string{
		"0 22 * * sat":    "2026-03-28 22:00:00",
		"0 22 * * friday": "2026-04-03 22:00:00",
		"*/20 * * * *":    "2026-03-27 22:20:00",
		"5 4 * * 7":       "2026-03-29 04:05:00",
		"30 2 * * sun":    "2026-04-05 02:30:00", // the clocks skip that time on 29 March
		"0 0 29 feb *":    "2028-02-29 00:00:00",
		"@weekly":         "2026-03-29 00:00:00",
		"@monthly":        "2026-04-01 00:00:00",
	} {
		parsed, err := Parse(line)
		require.NoError(t, err, line)
		assert.Equal(t, want, parsed.Next(friday).Format(time.DateTime), line)
	}
}
