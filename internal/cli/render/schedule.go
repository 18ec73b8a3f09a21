package render

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

// ScheduleShown is the result of `schedule show`, with the stored file last.
func ScheduleShown(s remote.Schedule, history remote.ScheduleHistory) console.Page {
	return paged(func(p *page) {
		does := "applies its file"
		if s.Checks() {
			does = "checks for drift"
		}
		p.line(0, strong, "Schedule %s %s on %q in %s.", s.Name, does, s.Cron, s.Timezone)
		p.editedZone(s)
		p.line(0, plain, "Set by %s, and last updated %s.", cmp.Or(s.Request.By, "someone unknown (an earlier release did not record it)"), firing(s, s.UpdatedAt))
		if s.Request.Reason != "" {
			p.line(0, plain, "Reason: %s", s.Request.Reason)
		}
		if s.Paused {
			p.line(0, caution, "It is paused (%s) until `starter schedule resume %s`.", s.Note, s.Name)
		}
		p.firings(s, history.Firings)
		if history.Drift != nil {
			p.drift(s, *history.Drift)
		}
		p.gap()
		p.line(0, strong, "The stored file")
		p.width = 0 // a wrapped line would not be the file's
		for line := range strings.Lines(fileOf(s.Fleet)) {
			p.line(2, plain, "%s", strings.TrimSuffix(line, "\n"))
		}
	})
}

func (p *page) editedZone(s remote.Schedule) {
	if written := cmp.Or(s.Fleet.Schedule.Timezone, "UTC"); written != s.Timezone {
		p.line(0, caution, "Its time zone was changed in Temporal to %s, and the stored file says %s. `starter schedule set` will use the file's time zone.", s.Timezone, written)
	}
}

func (p *page) firings(s remote.Schedule, last []remote.Firing) {
	p.gap()
	p.line(0, strong, "Last firings")
	for _, f := range last {
		p.line(2, plain, "%s: %s", firing(s, f.At), f.Outcome)
	}
	if len(last) == 0 {
		p.line(2, plain, "none yet")
	}
	p.line(0, strong, "Next firings")
	if s.Paused {
		p.line(2, plain, "none while it is paused")
		return
	}
	p.nextFirings(s)
}

func (p *page) nextFirings(s remote.Schedule) {
	for _, at := range s.Next[:min(len(s.Next), 3)] {
		p.line(2, plain, "%s", firing(s, at))
	}
}

func (p *page) drift(s remote.Schedule, found model.Drift) {
	style := bad
	if found.Verdict() == model.VerdictClean {
		style = good
	}
	p.gap()
	p.line(0, style.Bold(true), "Last check, %s: %s.", firing(s, found.CheckedAt), found.Summary())
	counted := 0
	for _, state := range model.DriftStates {
		counted += found.Counts[state]
	}
	for _, finding := range found.Findings {
		p.line(2, plain, "%s", finding)
	}
	if more := counted - len(found.Findings); more > 0 {
		p.line(2, plain, "and %d more, which `starter plan` and `starter check` show", more)
	}
	p.outages(found.Outages)
}

// ScheduleDifference is what `schedule set` would change in the stored file.
func ScheduleDifference(stored remote.Schedule, f fleet.Fleet) console.Page {
	return paged(func(p *page) {
		p.editedZone(stored)
		difference := udiff.Unified("stored", "new", fileOf(stored.Fleet), fileOf(f))
		if difference == "" {
			p.line(0, plain, "The stored file is the same as this one.")
			return
		}
		p.line(0, strong, "The difference from the stored file:")
		p.width = 0
		for line := range strings.Lines(difference) {
			style := plain
			switch line[0] {
			case '+':
				style = good
			case '-':
				style = bad
			}
			p.line(2, style, "%s", strings.TrimSuffix(line, "\n"))
		}
		switch checks := f.Schedule.Mode == fleet.ModeCheck; {
		case stored.Checks() && !checks:
			p.line(0, caution, "Warning: this schedule has only checked for drift, and will now change clusters. To go on only checking, add `mode: check` to its `schedule`.")
		case checks && !stored.Checks():
			p.line(0, caution, "Warning: this schedule has applied its file, and will now only check for drift. To have both, give this file another `name`.")
		}
	})
}

// fileOf writes the fleet as a file, or in its stored form if today's rules would refuse what an earlier release took.
func fileOf(f fleet.Fleet) string {
	content, err := fleet.Marshal(f)
	if err != nil {
		content, _ = json.MarshalIndent(f, "", "  ") // it came from JSON
		content = append(content, '\n')
	}
	return string(content)
}

type scheduleJSON struct {
	Name     string      `json:"name"`
	Cron     string      `json:"cron"`
	Timezone string      `json:"timezone"`
	Mode     string      `json:"mode"`
	Paused   bool        `json:"paused"`
	Note     string      `json:"note,omitempty"`
	Next     []time.Time `json:"next"`
}

func scheduleOf(s remote.Schedule) scheduleJSON {
	return scheduleJSON{s.Name, s.Cron, s.Timezone, s.Mode(), s.Paused, s.Note, each(s.Next, time.Time.UTC)}
}

// SchedulesJSON is the result of `schedule list` and `schedule set`.
func SchedulesJSON(schedules ...remote.Schedule) any {
	return struct {
		header
		Schedules []scheduleJSON `json:"schedules"`
	}{headed("schedules"), each(schedules, scheduleOf)}
}

// ScheduleJSON is the result of `schedule show`.
func ScheduleJSON(s remote.Schedule, history remote.ScheduleHistory) any {
	type firingJSON struct {
		At      time.Time `json:"at"`
		Open    bool      `json:"open"`
		Outcome string    `json:"outcome"`
	}
	return struct {
		header
		scheduleJSON
		By        string       `json:"by,omitempty"`
		Reason    string       `json:"reason,omitempty"`
		UpdatedAt time.Time    `json:"updatedAt"`
		Last      []firingJSON `json:"last"`
		Check     *driftJSON   `json:"check,omitempty"`
		File      string       `json:"file"`
	}{
		headed("schedule"), scheduleOf(s), s.Request.By, s.Request.Reason, s.UpdatedAt.UTC(),
		each(history.Firings, func(f remote.Firing) firingJSON { return firingJSON{f.At.UTC(), f.Open, f.Outcome} }),
		driftOf(history.Drift), fileOf(s.Fleet),
	}
}

type driftJSON struct {
	At       time.Time          `json:"at"`
	Verdict  model.DriftVerdict `json:"verdict"`
	Complete bool               `json:"complete"`
	Counts   map[string]int     `json:"counts"`
	Findings []findingJSON      `json:"findings"`
	Outages  []string           `json:"outages"`
}

type findingJSON struct {
	Cluster clusterJSON      `json:"cluster"`
	State   model.DriftState `json:"state"`
	Reason  string           `json:"reason"`
}

func driftOf(found *model.Drift) *driftJSON {
	if found == nil {
		return nil
	}
	counts := map[string]int{"total": found.Total}
	for _, state := range model.DriftStates {
		counts[string(state)] = found.Counts[state]
	}
	findings := each(found.Findings, func(f model.DriftFinding) findingJSON {
		return findingJSON{clusterOf(f.Cluster.Cluster()), f.State, f.Reason}
	})
	return &driftJSON{found.CheckedAt.UTC(), found.Verdict(), found.Complete(), counts, findings, texts(found.Outages)}
}

// Schedules is one row for each schedule.
func Schedules(schedules []remote.Schedule) console.Page {
	return paged(func(p *page) {
		rows := [][]string{{"ROLLOUT", "CRON", "ZONE", "MODE", "NEXT"}}
		for _, s := range schedules {
			next := none
			if s.Paused {
				next = "paused: " + s.Note
			} else if len(s.Next) > 0 {
				next = firing(s, s.Next[0])
			}
			rows = append(rows, []string{s.Name, s.Cron, s.Timezone, s.Mode(), next})
		}
		p.tableOr(rows, "No schedules.")
	})
}

// Schedule shows when a schedule fires, under a sentence.
func Schedule(sentence string, s remote.Schedule) console.Page {
	return paged(func(p *page) {
		p.line(0, strong, "%s", sentence)
		p.nextFirings(s)
		if s.Paused {
			p.line(0, caution, "It stays paused (%s) until `starter schedule resume %s`.", s.Note, s.Name)
		}
	})
}

func firing(s remote.Schedule, at time.Time) string {
	if zone, err := time.LoadLocation(s.Timezone); err == nil {
		at = at.In(zone)
	}
	return at.Format(dayAndTime)
}
