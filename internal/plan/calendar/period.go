package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
)

const day = 24 * 60 * 60

// period is a window or a freeze.
type period struct {
	zone *time.Location
	// onClock takes the zone's clock as if it showed UTC. It says whether that
	// reading is inside, and for how many seconds of the clock that is sure to hold.
	onClock func(clock int64) (inside bool, holds int64)
	lastDay string // of a freeze
}

// at says whether t is inside, and gives a later moment before which that cannot change.
func (p period) at(t int64) (inside bool, recheck int64) {
	local := time.Unix(t, 0).In(p.zone)
	_, offset := local.Zone()
	inside, holds := p.onClock(t + int64(offset))
	if holds > 3*day {
		return inside, t + holds - 2*day // no clock has been moved by more than a day
	}
	if _, moved := local.ZoneBounds(); moved.After(local) {
		return inside, min(t+holds, moved.Unix())
	}
	return inside, t + holds
}

type periods []period

func (ps periods) cover(t int64) bool {
	covered, _ := ps.at(t)
	return covered
}

func (ps periods) at(t int64) (covered bool, recheck int64) {
	recheck = endOfTime
	for _, p := range ps {
		inside, next := p.at(t)
		covered, recheck = covered || inside, min(recheck, next)
	}
	return covered, recheck
}

// change returns the first moment after t at which cover differs, or endOfTime
// if there is none before the limit.
func (ps periods) change(t, limit int64) int64 {
	was, next := ps.at(t)
	for next < min(limit, endOfTime) {
		is, later := ps.at(next)
		if is != was {
			return next
		}
		next = later
	}
	return endOfTime
}

func windowPeriod(w fleet.Window) (period, error) {
	zone, zoneErr := time.LoadLocation(w.Timezone)
	from, fromErr := secondOfDay(w.From)
	to, toErr := secondOfDay(w.To)
	if err := cmp.Or(zoneErr, fromErr, toErr); err != nil {
		return period{}, fmt.Errorf("a window cannot be read: %w", err)
	}
	opensOn := func(clock int64) bool {
		weekday := time.Unix(clock, 0).UTC().Weekday().String()
		return len(w.Days) == 0 || slices.Contains(w.Days, strings.ToLower(weekday[:3]))
	}
	length := to - from
	if to < from {
		length += day
	}
	return period{zone: zone, onClock: func(clock int64) (bool, int64) {
		sinceFrom := ((clock-from)%day + day) % day
		if sinceFrom < length && opensOn(clock-sinceFrom) {
			return true, length - sinceFrom
		}
		return false, day - sinceFrom
	}}, nil
}

func secondOfDay(text string) (int64, error) {
	if text == "24:00" {
		return day, nil
	}
	clock, err := time.Parse("15:04", text)
	return int64(clock.Hour()*60+clock.Minute()) * 60, err
}

func freezePeriod(f fleet.Freeze) (period, error) {
	zone, zoneErr := time.LoadLocation(f.Timezone)
	first, firstErr := time.Parse(time.DateOnly, f.From)
	last, lastErr := time.Parse(time.DateOnly, f.To)
	if err := cmp.Or(zoneErr, firstErr, lastErr); err != nil {
		return period{}, fmt.Errorf("a freeze cannot be read: %w", err)
	}
	if last.Before(first) {
		return period{}, errors.New("a freeze ends before it starts")
	}
	start, end := first.Unix(), last.Unix()+day
	return period{zone: zone, lastDay: f.To, onClock: func(clock int64) (bool, int64) {
		switch {
		case clock < start:
			return false, start - clock
		case clock < end:
			return true, end - clock
		case clock < end+day:
			return false, day // the clock may yet be put back into the last day
		default:
			return false, 2 * endOfTime
		}
	}}, nil
}
