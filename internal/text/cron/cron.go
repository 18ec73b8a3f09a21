// Package cron reads the cron lines that Temporal and cron understand alike.
package cron

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/refit/refit/internal/text/yamldoc"
)

var shortcuts = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// The fields, in the order in which they are written.
const (
	minute = iota
	hour
	dayOfMonth
	month
	dayOfWeek
)

// Line holds the values that each field matches.
type Line struct{ values [][]int }

type fieldRule struct {
	name      string
	low, high int
	// words name the values from low on, in full or by their first three letters.
	words []string
}

var fields = []fieldRule{
	{name: "minute", low: 0, high: 59},
	{name: "hour", low: 0, high: 23},
	{name: "day of the month", low: 1, high: 31},
	{name: "month", low: 1, high: 12, words: strings.Fields("january february march april may june july august september october november december")},
	{name: "day of the week", low: 0, high: 7, words: strings.Fields("sunday monday tuesday wednesday thursday friday saturday")},
}

// Parse accepts the lines that fire at some time, and that Temporal reads as cron does.
func Parse(line string) (Line, error) {
	texts := strings.Fields(line)
	switch {
	case shortcuts[line] != "":
		return Parse(shortcuts[line])
	case strings.HasPrefix(line, "@"):
		return Line{}, errors.New("unknown shortcut; " + yamldoc.Suggest(line, slices.Sorted(maps.Keys(shortcuts))))
	case strings.Contains(strings.ToLower(line), "tz="):
		return Line{}, errors.New(`put the time zone under "timezone"`)
	case len(texts) != len(fields):
		return Line{}, fmt.Errorf("it needs 5 fields (minute, hour, day of the month, month, day of the week), not %d", len(texts))
	}
	values := make([][]int, len(fields))
	for i, field := range fields {
		for part := range strings.SplitSeq(texts[i], ",") {
			matched, err := field.expand(part)
			if err != nil {
				return Line{}, fmt.Errorf("the %s: %w", field.name, err)
			}
			values[i] = append(values[i], matched...)
		}
	}
	if texts[dayOfMonth] != "*" && texts[dayOfWeek] != "*" {
		return Line{}, errors.New("set the day of the month or the day of the week to *; with both given, cron fires when either matches, and Temporal only when both do")
	}
	firstDay := slices.Min(values[dayOfMonth])
	if !slices.ContainsFunc(values[month], func(m int) bool { return firstDay <= longestMonth(m) }) {
		return Line{}, fmt.Errorf("it never fires, because none of its months has a day %d", firstDay)
	}
	return Line{values}, nil
}

// Next is the first firing after t, by the clock of t's time zone.
func (l Line) Next(t time.Time) time.Time {
	has := func(field, value int) bool { return slices.Contains(l.values[field], value) }
	for t = t.Truncate(time.Minute).Add(time.Minute); ; {
		weekday := has(dayOfWeek, int(t.Weekday())) || t.Weekday() == time.Sunday && has(dayOfWeek, 7)
		switch {
		case !weekday || !has(month, int(t.Month())) || !has(dayOfMonth, t.Day()) || !has(hour, t.Hour()):
			t = t.Add(time.Duration(60-t.Minute()) * time.Minute)
		case !has(minute, t.Minute()):
			t = t.Add(time.Minute)
		default:
			return t
		}
	}
}

func longestMonth(number int) int {
	const leapYear = 2000
	return time.Date(leapYear, time.Month(number+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

// expand lists the values of "*", "a" or "a-b", each with an optional "/step".
func (f fieldRule) expand(part string) ([]int, error) {
	span, stepText, stepped := strings.Cut(part, "/")
	step := 1
	if stepped {
		var err error
		if step, err = strconv.Atoi(stepText); err != nil || step < 1 || step > f.high {
			return nil, fmt.Errorf("the step %s is not from 1 to %d", yamldoc.Quote(stepText), f.high)
		}
	}
	first, last, err := f.bounds(span, stepped)
	switch {
	case err != nil:
		return nil, err
	case last < first:
		return nil, fmt.Errorf("the range %s runs backwards; list its values with commas", yamldoc.Quote(span))
	case f.high == 7 && first == 1 && last == 7 && step == 1:
		return nil, fmt.Errorf("write * for every day, because Temporal leaves Sunday out of %s", yamldoc.Quote(part))
	}
	var values []int
	for value := first; value <= last; value += step {
		values = append(values, value)
	}
	return values, nil
}

func (f fieldRule) bounds(span string, stepped bool) (first, last int, err error) {
	if span == "*" {
		return f.low, f.high, nil
	}
	from, to, ranged := strings.Cut(span, "-")
	first, err = f.value(from)
	switch {
	case err != nil:
	case ranged:
		last, err = f.value(to)
	case stepped:
		last = f.high
	default:
		last = first
	}
	return first, last, err
}

func (f fieldRule) value(text string) (int, error) {
	for i, word := range f.words {
		if strings.EqualFold(text, word) || strings.EqualFold(text, word[:3]) {
			return f.low + i, nil
		}
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < f.low || value > f.high {
		return 0, fmt.Errorf("%s is not from %d to %d", yamldoc.Quote(text), f.low, f.high)
	}
	return value, nil
}
