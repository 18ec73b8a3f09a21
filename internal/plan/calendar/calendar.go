// Package calendar says whether a rollout's windows and freezes let clusters
// start to change.
//
// Both go by what the clock of their zone shows. So an hour that daylight
// saving skips is lost to a window, and one that it repeats counts twice.
package calendar

import (
	"time"

	"github.com/refit/refit/fleet"
)

// Gate is whether clusters may start at some moment.
type Gate struct {
	Open bool `json:"open"`
	// Until is when Open next changes, in UTC, or zero if it never does.
	Until time.Time `json:"until,omitzero"`
	// Reason says why the gate is closed.
	Reason string `json:"reason,omitempty"`
}

const outsideTheWindow = "outside the window"

// lookahead covers every daylight-saving change. Windows that stay open so
// long never close.
const lookahead = 400 * day

// endOfTime is where the dates that JSON can hold run out.
var endOfTime = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC).Unix()

// At returns the gate at now. Having no windows is being always inside one.
// A window or freeze that cannot be read closes the gate for good.
func At(windows []fleet.Window, freezes []fleet.Freeze, now time.Time) Gate {
	c, err := newCalendar(windows, freezes)
	if err != nil {
		return Gate{Reason: err.Error()}
	}
	t := now.Unix()
	switch {
	case c.freezes.cover(t):
		return Gate{Until: moment(c.opening(t)), Reason: "frozen through " + c.lastFrozenDay(t)}
	case c.outside(t):
		return Gate{Until: moment(c.opening(t)), Reason: outsideTheWindow}
	default:
		return Gate{Open: true, Until: moment(min(c.freezes.change(t, endOfTime), c.windows.change(t, t+lookahead)))}
	}
}

func moment(t int64) time.Time {
	if t >= endOfTime {
		return time.Time{}
	}
	return time.Unix(t, 0).UTC()
}

// calendar works in Unix seconds.
type calendar struct{ windows, freezes periods }

func newCalendar(windows []fleet.Window, freezes []fleet.Freeze) (calendar, error) {
	var c calendar
	for _, window := range windows {
		p, err := windowPeriod(window)
		if err != nil {
			return calendar{}, err
		}
		c.windows = append(c.windows, p)
	}
	for _, freeze := range freezes {
		p, err := freezePeriod(freeze)
		if err != nil {
			return calendar{}, err
		}
		c.freezes = append(c.freezes, p)
	}
	return c, nil
}

func (c calendar) outside(t int64) bool { return len(c.windows) > 0 && !c.windows.cover(t) }

// opening returns the first moment from t on that is in a window and in no freeze.
func (c calendar) opening(t int64) int64 {
	for t < endOfTime {
		switch {
		case c.freezes.cover(t):
			t = c.freezes.change(t, endOfTime)
		case c.outside(t):
			t = c.windows.change(t, t+lookahead)
		default:
			return t
		}
	}
	return endOfTime
}

// lastFrozenDay follows freezes that overlap or adjoin to the end of the last.
func (c calendar) lastFrozenDay(t int64) string {
	last := c.freezes.change(t, endOfTime) - 1
	var date string
	for _, freeze := range c.freezes {
		if inside, _ := freeze.at(last); inside {
			date = max(date, freeze.lastDay)
		}
	}
	return date
}
