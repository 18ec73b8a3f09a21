package calendar_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/plan/calendar"
)

func utc(t *testing.T, text string) time.Time {
	t.Helper()
	if text == "never" {
		return time.Time{}
	}
	parsed, err := time.Parse("2006-01-02 15:04", text)
	require.NoError(t, err)
	return parsed
}

func berlin(from, to string, days ...string) []fleet.Window {
	return []fleet.Window{{Days: days, From: from, To: to, Timezone: "Europe/Berlin"}}
}

func TestAt(t *testing.T) {
	const outside = "outside the window"
	weekend := berlin("22:00", "05:00", "sat", "sun")
	holidays := []fleet.Freeze{{From: "2026-12-20", To: "2027-01-04", Timezone: "Europe/Berlin"}}
	// Berlin's clocks go forward on 2026-03-29 and back on 2026-10-25, both at 01:00 UTC.
	for name, c := range map[string]struct {
		windows            []fleet.Window
		freezes            []fleet.Freeze
		now, until, reason string
	}{
		"no rules":                 {now: "2026-06-06 12:00", until: "never"},
		"before a window":          {windows: weekend, now: "2026-06-06 12:00", until: "2026-06-06 20:00", reason: outside},
		"as it opens":              {windows: weekend, now: "2026-06-06 20:00", until: "2026-06-07 03:00"},
		"past midnight, on Monday": {windows: weekend, now: "2026-06-08 01:00", until: "2026-06-08 03:00"},
		"early on Saturday":        {windows: weekend, now: "2026-06-06 01:00", until: "2026-06-06 20:00", reason: outside},
		"as it closes":             {windows: weekend, now: "2026-06-08 03:00", until: "2026-06-13 20:00", reason: outside},
		"the short night":          {windows: weekend, now: "2026-03-28 21:00", until: "2026-03-29 03:00"},
		"the long night":           {windows: weekend, now: "2026-10-24 20:00", until: "2026-10-25 04:00"},
		"opens in a skipped hour":  {windows: berlin("02:30", "04:00"), now: "2026-03-29 00:00", until: "2026-03-29 01:00", reason: outside},
		"closes in a skipped hour": {windows: berlin("01:00", "02:30"), now: "2026-03-29 00:00", until: "2026-03-29 01:00"},
		"skipped whole":            {windows: berlin("02:00", "03:00", "sun"), now: "2026-03-29 00:00", until: "2026-04-05 00:00", reason: outside},
		"a repeated hour":          {windows: berlin("02:00", "03:00"), now: "2026-10-25 00:00", until: "2026-10-25 02:00"},
		"repeated in part":         {windows: berlin("02:00", "02:30"), now: "2026-10-25 00:30", until: "2026-10-25 01:00", reason: outside},
		"whole days adjoin":        {windows: berlin("00:00", "24:00", "sat", "sun"), now: "2026-06-06 12:00", until: "2026-06-07 22:00"},
		"always open":              {windows: berlin("00:00", "24:00"), now: "2026-06-06 12:00", until: "never"},
		"a leap year's last day":   {windows: weekend, now: "2040-12-31 12:00", until: "2041-01-05 21:00", reason: outside},
		"a freeze far ahead":       {windows: berlin("00:00", "24:00"), freezes: holidays, now: "2020-06-06 12:00", until: "2026-12-19 23:00"},
		"a freeze cuts a window":   {windows: weekend, freezes: holidays, now: "2026-12-19 22:00", until: "2026-12-19 23:00"},
		"a freeze's last minute":   {freezes: holidays, now: "2027-01-04 22:59", until: "2027-01-04 23:00", reason: "frozen through 2027-01-04"},
		"after a freeze":           {freezes: holidays, now: "2027-01-04 23:00", until: "never"},
		"a freeze, then a wait":    {windows: weekend, freezes: holidays, now: "2026-12-25 12:00", until: "2027-01-09 21:00", reason: "frozen through 2027-01-04"},
		"the next window is frozen": {
			windows: berlin("22:00", "05:00", "sun"), freezes: holidays,
			now: "2026-12-18 12:00", until: "2027-01-10 21:00", reason: outside,
		},
		"freezes adjoin": {
			freezes: []fleet.Freeze{{From: "2026-06-08", To: "2026-06-09"}, {From: "2026-06-01", To: "2026-06-07"}},
			now:     "2026-06-06 12:00", until: "2026-06-10 00:00", reason: "frozen through 2026-06-09",
		},
		"frozen for good": {
			windows: weekend, freezes: []fleet.Freeze{{From: "2026-01-01", To: "9999-12-31", Timezone: "Asia/Tokyo"}},
			now: "2026-06-06 12:00", until: "never", reason: "frozen through 9999-12-31",
		},
		"an unknown zone": {
			windows: []fleet.Window{{From: "00:00", To: "24:00", Timezone: "Mars/Olympus"}},
			now:     "2026-06-06 12:00", until: "never", reason: "a window cannot be read: unknown time zone Mars/Olympus",
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := calendar.Gate{Open: c.reason == "", Until: utc(t, c.until), Reason: c.reason}
			assert.Equal(t, want, calendar.At(c.windows, c.freezes, utc(t, c.now)))
		})
	}
}

var days = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// openByTheClock states the rules directly, on clock readings as text.
func openByTheClock(zones map[string]*time.Location, windows []fleet.Window, freezes []fleet.Freeze, now time.Time) bool {
	for _, f := range freezes {
		if date := now.In(zones[f.Timezone]).Format(time.DateOnly); f.From <= date && date <= f.To {
			return false
		}
	}
	return len(windows) == 0 || slices.ContainsFunc(windows, func(w fleet.Window) bool {
		local := now.In(zones[w.Timezone])
		clock := local.Format("15:04")
		today := len(w.Days) == 0 || slices.Contains(w.Days, days[local.Weekday()])
		yesterday := len(w.Days) == 0 || slices.Contains(w.Days, days[(local.Weekday()+6)%7])
		if w.From < w.To {
			return today && w.From <= clock && clock < w.To
		}
		return today && w.From <= clock || yesterday && clock < w.To
	})
}

func TestAtAgreesWithWatchingTheClock(t *testing.T) {
	const tick = 15 * time.Minute
	// Santiago and Havana move their clocks at midnight, and Lord Howe by half an hour.
	names := []string{"Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu", ""}
	zones := map[string]*time.Location{}
	var changes []time.Time
	for _, name := range names {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		zones[name] = zone
		for _, month := range []time.Month{time.January, time.July} {
			if _, end := time.Date(2026, month, 1, 0, 0, 0, 0, zone).ZoneBounds(); end.Year() == 2026 {
				changes = append(changes, end)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		change := rapid.SampledFrom(changes).Draw(t, "change")
		now := change.Add(tick * time.Duration(rapid.IntRange(-200, 20).Draw(t, "ticks")))
		zone := rapid.OneOf(rapid.Just(change.Location().String()), rapid.SampledFrom(names))
		windows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) fleet.Window {
			from := rapid.IntRange(0, 95).Draw(t, "from")
			to := (from+rapid.IntRange(0, 94).Draw(t, "length"))%96 + 1
			clock := func(ticks int) string { return fmt.Sprintf("%02d:%02d", ticks/4, ticks%4*15) }
			return fleet.Window{Days: rapid.SliceOfN(rapid.SampledFrom(days), 0, 3).Draw(t, "days"), From: clock(from), To: clock(to), Timezone: zone.Draw(t, "zone")}
		}), 0, 3).Draw(t, "windows")
		freezes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) fleet.Freeze {
			first := change.AddDate(0, 0, rapid.IntRange(-4, 6).Draw(t, "first"))
			last := first.AddDate(0, 0, rapid.IntRange(0, 8).Draw(t, "more"))
			return fleet.Freeze{From: first.Format(time.DateOnly), To: last.Format(time.DateOnly), Timezone: zone.Draw(t, "zone")}
		}), 0, 2).Draw(t, "freezes")

		gate := calendar.At(windows, freezes, now)
		for at := now; at.Before(cmp.Or(gate.Until, now.AddDate(0, 1, 0))); at = at.Add(tick) {
			require.Equal(t, gate.Open, openByTheClock(zones, windows, freezes, at), "at %v, gate %+v", at, gate)
		}
		if !gate.Until.IsZero() {
			require.True(t, gate.Until.After(now))
			require.NotEqual(t, gate.Open, openByTheClock(zones, windows, freezes, gate.Until), "gate %+v", gate)
		}
	})
}
