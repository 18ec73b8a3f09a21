package render

import (
	"cmp"
	"time"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

const none = "-"

func accountOf(cluster model.Cluster) string { return cluster.Provider + "/" + cluster.Account }

// Gaps says what a census lacks.
func Gaps(census preview.Census) console.Page {
	return paged(func(p *page) {
		p.outages(census.Outages)
		var reasons []string
		names := map[string][]string{}
		for _, reading := range census.Readings {
			if reading.Err == nil {
				continue
			}
			reason := reading.Err.Error()
			if names[reason] == nil {
				reasons = append(reasons, reason)
			}
			names[reason] = append(names[reason], reading.Cluster.Name)
		}
		for _, reason := range reasons {
			p.line(0, bad, "Could not read %s: %s", text.List(names[reason], namesShown), reason)
		}
	})
}

func (p *page) tableOr(rows [][]string, empty string) {
	if len(rows) > 1 {
		p.table(rows)
	} else {
		p.line(0, plain, "%s", empty)
	}
}

// Disabled lists the add-ons that are disabled, and never their saved options.
func Disabled(all []model.Disabled, now time.Time) console.Page {
	return paged(func(p *page) {
		rows := [][]string{{"CLUSTER", "ADD-ON", "STATE", "FOR", "WAS", "WANTED", "ROLLOUT"}}
		for _, d := range all {
			s := d.Saved
			rows = append(rows, []string{
				s.Site.Cluster.Name, s.Change.Wish.Name, d.State, span(now.Sub(s.Since)), s.Version, s.Change.Wish.Version, cmp.Or(s.Site.Rollout, none),
			})
		}
		p.tableOr(rows, "No add-on is left disabled.")
		for _, d := range all {
			if d.Saved.Stuck != "" {
				p.line(0, bad, "%s on %s: %s", d.Saved.Change.Wish.Name, d.Saved.Site.Cluster.Name, d.Saved.Stuck)
			}
		}
	})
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
		for _, at := range s.Next[:min(len(s.Next), 3)] {
			p.line(2, plain, "%s", firing(s, at))
		}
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
