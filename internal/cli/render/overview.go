package render

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// closedShown is how many closed rollouts follow the open ones.
const closedShown = 15

// Overview is a bare `status`. Each part has a line even if it is empty, so that silence never means "unknown".
func Overview(o remote.Overview, now time.Time, verbose bool) console.Page {
	return paged(func(p *page) {
		showPart(p, "rollouts", o.Rollouts, func(rollouts []remote.Rollout) { p.rollouts(rollouts, now, verbose) })
		p.gap()
		showPart(p, "freezes and bans", o.Rules, func(rules model.Guardrails) { p.rules(rules, now) })
		showPart(p, "schedules", o.Paused, p.pausedSchedules)
		showPart(p, "stuck add-ons", o.Stranded, p.stranded)
		showPart(p, "workers", o.Workers, func(workers []remote.Worker) { p.workers(workers, now) })
	})
}

func showPart[T any](p *page, name string, part remote.Part[T], show func(T)) {
	if part.Err != nil {
		p.line(0, bad, "Could not read the %s: %v", name, part.Err)
		return
	}
	show(part.Value)
}

// rollouts takes the open ones first.
func (p *page) rollouts(rollouts []remote.Rollout, now time.Time, all bool) {
	shown := rollouts
	if closed := slices.IndexFunc(rollouts, func(r remote.Rollout) bool { return !r.Open }); closed >= 0 && !all {
		shown = rollouts[:min(closed+closedShown, len(rollouts))]
	}
	rows := [][]string{{"ROLLOUT", "PHASE", "STARTED", "CLUSTERS"}}
	for _, r := range shown {
		state := cmp.Or(countsOf(r.Counts, r.Open), none)
		if r.Open && r.Emergency != "" {
			state += "; with --emergency"
		}
		if r.Open && r.Waiting.Reason != "" {
			state += "; " + waitText(r.Waiting, now)
		}
		rows = append(rows, []string{r.Name, string(r.Phase), span(now.Sub(r.StartedAt)) + " ago", state})
	}
	p.tableOr(rows, "No rollouts.")
	if more := len(rollouts) - len(shown); more > 0 {
		p.line(0, faint, "and %d that closed earlier; --verbose lists them", more)
	}
}

// waitText says on one line what a run waits for, and until when.
func waitText(wait model.Wait, now time.Time) string {
	line := wait.Reason + until(wait, now)
	if wait.HaltsAt.After(now) {
		line += "; if nothing changes, it halts at " + moment(wait.HaltsAt, now)
	}
	return line
}

func (p *page) rules(rules model.Guardrails, now time.Time) {
	p.heading("Freezes", len(rules.Freezes))
	for _, freeze := range rules.Freezes {
		if freeze.InForce(now) {
			p.line(2, caution, "in force: %s", freeze)
		} else {
			p.line(2, plain, "to come: %s", freeze)
		}
	}
	p.heading("Bans", len(rules.Bans))
	p.bans(2, rules.Bans)
}

func (p *page) heading(title string, items int) {
	if items == 0 {
		p.line(0, plain, "%s: none", title)
	} else {
		p.line(0, strong, "%s:", title)
	}
}

func (p *page) pausedSchedules(paused []remote.Schedule) {
	p.heading("Paused schedules", len(paused))
	for _, s := range paused {
		p.line(2, caution, "%s (%s); go on with `starter schedule resume %[1]s`", s.Name, cmp.Or(s.Note, "no note"))
	}
}

func (p *page) stranded(stranded []model.Disabled) {
	p.heading("Stuck add-ons", len(stranded))
	for _, d := range stranded {
		p.line(2, bad, "%s on %s is disabled and %s; see `starter repair`.", d.Saved.Change.Wish.Name, d.Saved.Site.Cluster.Name, d.State)
	}
}

func (p *page) workers(workers []remote.Worker, now time.Time) {
	var up []string
	var lastSeen time.Time
	for _, worker := range workers {
		if worker.Up {
			up = append(up, worker.Identity)
		} else if worker.LastSeen.After(lastSeen) {
			lastSeen = worker.LastSeen
		}
	}
	switch {
	case len(up) > 0:
		p.line(0, good, "Workers: %d up (%s)", len(up), text.List(up, 3))
	case lastSeen.IsZero():
		p.line(0, bad, "Workers: none up, or only older ones than this starter. No new change starts until you start or upgrade `worker` or `standalone`.")
	default:
		p.line(0, bad, "Workers: none up; one was last seen %s ago. Nothing moves until `worker` or `standalone` is back.", span(now.Sub(lastSeen)))
	}
}

type workerJSON struct {
	Identity string    `json:"identity"`
	Up       bool      `json:"up"`
	LastSeen time.Time `json:"lastSeen"`
}

type pausedJSON struct {
	Name string `json:"name"`
	Note string `json:"note,omitempty"`
}

type unreadJSON struct {
	Part   string `json:"part"`
	Reason string `json:"reason"`
}

// OverviewJSON is the result of a bare `status`. A part that could not be read is left out, and named under unread.
func OverviewJSON(o remote.Overview, now time.Time) any {
	unread := []unreadJSON{}
	workerOf := func(w remote.Worker) workerJSON { return workerJSON{w.Identity, w.Up, w.LastSeen} }
	result := struct {
		header
		Rollouts []summaryJSON      `json:"rollouts"`
		Disabled []disabledJSON     `json:"disabled"`
		Freezes  []listedFreezeJSON `json:"freezes,omitzero"`
		Bans     []banJSON          `json:"bans,omitzero"`
		Paused   []pausedJSON       `json:"pausedSchedules,omitzero"`
		Workers  []workerJSON       `json:"workers,omitzero"`
		Unread   []unreadJSON       `json:"unread"`
	}{header: headed("rollouts"), Rollouts: each(o.Rollouts.Value, summaryOf), Disabled: each(o.Stranded.Value, disabledOf)}
	read := func(part string, err error) bool {
		if err != nil {
			unread = append(unread, unreadJSON{part, err.Error()})
		}
		return err == nil
	}
	if read("freezes", o.Rules.Err) {
		result.Freezes = listedFreezesOf(o.Rules.Value.Freezes, now)
	}
	if read("bans", o.Rules.Err) {
		result.Bans = each(o.Rules.Value.Bans, banOf)
	}
	if read("pausedSchedules", o.Paused.Err) {
		result.Paused = each(o.Paused.Value, func(s remote.Schedule) pausedJSON { return pausedJSON{s.Name, s.Note} })
	}
	if read("workers", o.Workers.Err) {
		result.Workers = each(o.Workers.Value, workerOf)
	}
	result.Unread = unread
	return result
}
