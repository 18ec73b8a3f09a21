package fleet

import (
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a worker's image may have no zone files

	"github.com/refit/refit/internal/text/cron"
)

const (
	maxWaves       = 50
	maxConcurrency = 1000
	maxWindows     = 50
	maxFreezes     = 200

	clockLayout = "15:04"
	endOfDay    = "24:00"
)

// dayNames is indexed by time.Weekday.
var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func (v *validator) rollout(at path, r Rollout) {
	v.concurrency(at.key("concurrency"), r.Concurrency)
	v.amount(at.key("maxFailures"), r.MaxFailures, 0)
	v.duration(at.key("retryFor"), r.RetryFor)
	v.windows(at.key("windows"), r.Windows)
	if r.OnFailure != "" {
		v.oneOf(at.key("onFailure"), `"onFailure"`, r.OnFailure, []string{OnFailureHalt, OnFailureRollback})
	}

	v.atMost(at.key("freezes"), len(r.Freezes), maxFreezes)
	for i, freeze := range r.Freezes {
		v.freeze(at.key("freezes").index(i), freeze)
	}

	v.atMost(at.key("waves"), len(r.Waves), maxWaves)
	seen := map[string]bool{}
	for i, wave := range r.Waves {
		waveAt := at.key("waves").index(i)
		v.once(waveAt.key("name"), "the wave name", strings.ToLower(wave.Name), seen)
		v.wave(waveAt, wave, i == len(r.Waves)-1)
	}
}

func (v *validator) wave(at path, w Wave, last bool) {
	v.name(at.key("name"), w.Name)
	narrowed := w.Count != Amount{} || len(w.Select.Names)+len(w.Select.Regions)+len(w.Select.Tags)+len(w.Select.Exclude) > 0
	if strings.EqualFold(w.Name, RestWave) && (!last || narrowed) {
		v.fail(at.key("name"), `the name %q is reserved for a last wave with no "count" or "select"; rename this wave`, RestWave)
	}
	v.amount(at.key("count"), w.Count, 1)
	v.selector(at.key("select"), w.Select)
	v.duration(at.key("soak"), w.Soak)
	v.concurrency(at.key("concurrency"), w.Concurrency)
	v.windows(at.key("windows"), w.Windows)
}

func (v *validator) atMost(at path, count, limit int) {
	if count > limit {
		v.fail(at, "there are %d %s; the limit is %d", count, at.last(), limit)
	}
}

func (v *validator) amount(at path, a Amount, least int) {
	switch {
	case a == Amount{}:
	case a.Percent && (a.Value < least || a.Value > 100):
		v.fail(at, "%q must be from %d%% to 100%%, not %d%%", at.last(), least, a.Value)
	case a.Value < least:
		v.fail(at, "%q must be at least %d", at.last(), least)
	}
}

func (v *validator) concurrency(at path, a Amount) {
	v.amount(at, a, 1)
	if !a.Percent && a.Value > maxConcurrency {
		v.fail(at, `"concurrency" is %d; the limit is %d`, a.Value, maxConcurrency)
	}
}

func (v *validator) windows(at path, windows []Window) {
	v.atMost(at, len(windows), maxWindows)
	for i, window := range windows {
		v.window(at.index(i), window)
	}
}

func (v *validator) window(at path, w Window) {
	for i, day := range w.Days {
		v.oneOf(at.key("days").index(i), "a day", day, dayNames)
	}
	opens := v.clock(at.key("from"), w.From)
	closes := w.To == endOfDay || v.clock(at.key("to"), w.To)
	if opens && closes && w.From == w.To {
		v.fail(at.key("to"), `a window from %s to %s never opens; a whole day is from "00:00" to %q`, w.From, w.To, endOfDay)
	}
	v.timezone(at.key("timezone"), w.Timezone)
	v.selector(at.key("select"), w.Select)
}

func (v *validator) clock(at path, text string) bool {
	return v.moment(at, text, clockLayout, `a time on the 24-hour clock, such as "22:00"`)
}

func (v *validator) freeze(at path, f Freeze) {
	const date = "a date that exists, such as 2026-12-20"
	starts := v.moment(at.key("from"), f.From, time.DateOnly, date)
	ends := v.moment(at.key("to"), f.To, time.DateOnly, date)
	if starts && ends && f.To < f.From {
		v.fail(at.key("to"), "the freeze ends on %s, before it starts on %s", f.To, f.From)
	}
	v.timezone(at.key("timezone"), f.Timezone)
}

func (v *validator) moment(at path, text, layout, what string) bool {
	parsed, err := time.Parse(layout, text)
	valid := err == nil && parsed.Format(layout) == text
	if !valid {
		v.fail(at, "%q must be %s, not %s", at.last(), what, quote(text))
	}
	return valid
}

// zoneSyntax keeps out what only some machines can load, such as "localtime"
// and, where file names ignore letter case, "europe/berlin".
var zoneSyntax = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

func (v *validator) timezone(at path, name string) {
	if name == "" {
		return
	}
	if strings.EqualFold(name, "Local") {
		v.fail(at, "the time zone %q differs from one machine to the next; name one, such as Europe/Berlin or UTC", name)
	} else if _, err := time.LoadLocation(name); err != nil || !zoneSyntax.MatchString(name) {
		v.fail(at, "unknown time zone %s; write an IANA name with its capitals, such as Europe/Berlin or UTC", quote(name))
	}
}

func (v *validator) schedule(at path, s Schedule) {
	if s == (Schedule{}) {
		return
	}
	if _, err := cron.Parse(s.Cron); err != nil {
		v.fail(at.key("cron"), "cron %s: %v", quote(s.Cron), err)
	}
	v.timezone(at.key("timezone"), s.Timezone)
	if s.Mode != "" {
		v.oneOf(at.key("mode"), `"mode"`, s.Mode, []string{ModeApply, ModeCheck})
	}
}
