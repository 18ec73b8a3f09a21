package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/refit/refit/internal/text/yamldoc"
)

var cronShortcuts = []string{"@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"}

type cronField struct {
	name      string
	low, high int
	// words name the values from low on, in full or by their first three letters.
	words []string
}

var cronFields = []cronField{
	{name: "minute", low: 0, high: 59},
	{name: "hour", low: 0, high: 23},
	{name: "day of the month", low: 1, high: 31},
	{name: "month", low: 1, high: 12, words: strings.Fields("january february march april may june july august september october november december")},
	{name: "day of the week", low: 0, high: 7, words: strings.Fields("sunday monday tuesday wednesday thursday friday saturday")},
}

// checkCron accepts the lines that fire at some time, and that Temporal reads
// as cron does.
func checkCron(line string) error {
	const dayOfMonth, month, dayOfWeek = 2, 3, 4
	texts := strings.Fields(line)
	switch {
	case slices.Contains(cronShortcuts, line):
		return nil
	case strings.HasPrefix(line, "@"):
		return errors.New("unknown shortcut; " + yamldoc.Suggest(line, cronShortcuts))
	case strings.Contains(strings.ToLower(line), "tz="):
		return errors.New(`put the time zone under "timezone"`)
	case len(texts) != len(cronFields):
		return fmt.Errorf("it needs 5 fields (minute, hour, day of the month, month, day of the week), not %d", len(texts))
	}
	values := make([][]int, len(cronFields))
	for i, field := range cronFields {
		for part := range strings.SplitSeq(texts[i], ",") {
			matched, err := field.expand(part)
			if err != nil {
				return fmt.Errorf("the %s: %w", field.name, err)
			}
			values[i] = append(values[i], matched...)
		}
	}
	if texts[dayOfMonth] != "*" && texts[dayOfWeek] != "*" {
		return errors.New("make the day of the month or the day of the week *; given both, cron fires on either and Temporal only where they meet")
	}
	firstDay := slices.Min(values[dayOfMonth])
	if !slices.ContainsFunc(values[month], func(m int) bool { return firstDay <= longestMonth(m) }) {
		return fmt.Errorf("it never fires, because none of its months has a day %d", firstDay)
	}
	return nil
}

func longestMonth(month int) int {
	const leapYear = 2000
	return time.Date(leapYear, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

// expand lists the values of "*", "a" or "a-b", each with an optional "/step".
func (f cronField) expand(part string) ([]int, error) {
	span, stepText, stepped := strings.Cut(part, "/")
	step := 1
	if stepped {
		var err error
		if step, err = strconv.Atoi(stepText); err != nil || step < 1 || step > f.high {
			return nil, fmt.Errorf("the step %s is not from 1 to %d", quote(stepText), f.high)
		}
	}
	first, last, err := f.bounds(span, stepped)
	switch {
	case err != nil:
		return nil, err
	case last < first:
		return nil, fmt.Errorf("the range %s runs backwards; list its values with commas", quote(span))
	case f.high == 7 && first == 1 && last == 7 && step == 1:
		return nil, fmt.Errorf("write * for every day, because Temporal leaves Sunday out of %s", quote(part))
	}
	var values []int
	for value := first; value <= last; value += step {
		values = append(values, value)
	}
	return values, nil
}

func (f cronField) bounds(span string, stepped bool) (first, last int, err error) {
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

func (f cronField) value(text string) (int, error) {
	for i, word := range f.words {
		if strings.EqualFold(text, word) || strings.EqualFold(text, word[:3]) {
			return f.low + i, nil
		}
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < f.low || value > f.high {
		return 0, fmt.Errorf("%s is not from %d to %d", quote(text), f.low, f.high)
	}
	return value, nil
}
