package fleet

import (
	"strconv"
	"strings"
	"time"

	"github.com/refit/refit/internal/text/yamldoc"
)

func readRollout(v *yamldoc.Value) Rollout {
	v.Fields("concurrency", "maxFailures", "retryFor", "waves", "windows", "freezes", "onFailure")
	rollout := Rollout{
		Concurrency: readSize(v.Get("concurrency")),
		MaxFailures: readAmount(v.Get("maxFailures")),
		RetryFor:    readTimeLimit(v.Get("retryFor")),
		Windows:     readEach(v.Get("windows").List(), readWindow),
		Freezes:     readEach(v.Get("freezes").List(), readFreeze),
		OnFailure:   readChoice(v.Get("onFailure"), OnFailureHalt),
	}
	if waves := v.Get("waves"); !waves.IsNull() {
		rollout.Waves = append([]Wave{}, readEach(waves.List(), readWave)...)
	}
	return rollout
}

// readChoice reads one of a few fixed words, and the default as if it were not written.
func readChoice(v *yamldoc.Value, byDefault string) string {
	return unlessDefault(strings.ToLower(readUnlessBlank(v)), byDefault)
}

func readWave(v *yamldoc.Value) Wave {
	v.Fields("name", "count", "select", "soak", "approval", "secondPerson", "concurrency", "windows")
	wave := Wave{
		Name:         v.Require("name").Text(),
		Count:        readSize(v.Get("count")),
		Select:       readSelector(v.Get("select")),
		Soak:         readDuration(v.Get("soak")),
		Approval:     v.Get("approval").Bool(),
		SecondPerson: v.Get("secondPerson").Bool(),
		Concurrency:  readSize(v.Get("concurrency")),
		Windows:      readEach(v.Get("windows").List(), readWindow),
	}
	if approval := v.Get("approval"); wave.SecondPerson && approval.Written() && !wave.Approval {
		approval.Errorf(`"secondPerson" asks for an approval, so "approval" cannot be false; leave one of them out`)
	}
	if selector := v.Get("select"); selector.Written() && len(selector.Entries()) == 0 {
		selector.Errorf(`"select" is empty; say which clusters the wave takes, or leave the key out`)
	}
	if windows := v.Get("windows"); windows.Written() && wave.Windows == nil {
		windows.Errorf(`"windows" is empty; leave the key out to use the rollout's, or write {from: "00:00", to: "24:00"} for any time`)
	}
	return wave
}

func readWindow(v *yamldoc.Value) Window {
	v.Fields("days", "from", "to", "timezone", "select")
	days := v.Get("days")
	window := Window{
		Days:     readEach(days.List(), readDay),
		From:     readClock(v.Require("from")),
		To:       readClock(v.Require("to")),
		Timezone: readTimezone(v.Get("timezone")),
		Select:   readSelector(v.Get("select")),
	}
	if selector := v.Get("select"); selector.Written() && len(selector.Entries()) == 0 {
		selector.Errorf(`"select" is empty; say which clusters the window is for, or leave the key out for all of them`)
	}
	if days.Written() && window.Days == nil {
		days.Errorf(`a window with no "days" never opens; list some, or leave the key out for every day`)
	}
	return window
}

func readDay(v *yamldoc.Value) string {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(v.Text(), day.String()) {
			return dayNames[day]
		}
	}
	return strings.ToLower(v.Text())
}

// readClock turns 5:00 and 05:00:00 into 05:00.
func readClock(v *yamldoc.Value) string {
	for _, layout := range []string{clockLayout, clockLayout + ":00"} {
		if clock, err := time.Parse(layout, v.Text()); err == nil {
			return clock.Format(clockLayout)
		}
	}
	return v.Text()
}

func readTimezone(v *yamldoc.Value) string {
	if strings.EqualFold(v.Text(), "UTC") {
		return "UTC"
	}
	return v.Text()
}

func readFreeze(v *yamldoc.Value) Freeze {
	v.Fields("from", "to", "timezone")
	return Freeze{From: v.Require("from").Text(), To: v.Require("to").Text(), Timezone: readTimezone(v.Get("timezone"))}
}

func readSchedule(v *yamldoc.Value) Schedule {
	if !v.Written() {
		return Schedule{}
	}
	v.Fields("cron", "timezone", "mode")
	return Schedule{
		Cron:     strings.ToLower(strings.Join(strings.Fields(v.Require("cron").Text()), " ")),
		Timezone: readTimezone(v.Get("timezone")),
		Mode:     readChoice(v.Get("mode"), ModeApply),
	}
}

func readAmount(v *yamldoc.Value) Amount {
	if !v.Written() {
		return Amount{}
	}
	digits, percent := strings.CutSuffix(v.Text(), "%")
	value, err := strconv.Atoi(strings.TrimSpace(digits))
	if err != nil {
		v.Errorf("%q must be a whole number or percentage, such as 5 or 10%%, not %s", v.Key(), quote(v.Text()))
	}
	return Amount{Value: value, Percent: percent}
}

// readSize refuses a zero, which once stored would mean the default.
func readSize(v *yamldoc.Value) Amount {
	amount := readAmount(v)
	if v.Written() && amount == (Amount{}) {
		v.Errorf("%q must be at least 1", v.Key())
	}
	return amount
}

func readDuration(v *yamldoc.Value) Duration {
	if !v.Written() {
		return 0
	}
	duration, err := time.ParseDuration(strings.ToLower(v.Text()))
	if err != nil {
		v.Errorf("%q must be a duration in h, m and s, such as 45m, 1h30m or 48h, not %s", v.Key(), quote(v.Text()))
	}
	return Duration(duration)
}

// readTimeLimit refuses a zero, which once stored would mean the default.
func readTimeLimit(v *yamldoc.Value) Duration {
	duration := readDuration(v)
	if v.Written() && duration == 0 {
		v.Errorf("%q must be longer than zero", v.Key())
	}
	return duration
}
