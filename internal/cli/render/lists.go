package render

import (
	"cmp"
	"time"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

const none = "-"

func accountOf(cluster model.Cluster) string { return cluster.Provider + "/" + cluster.Account }

// Gaps says what a census lacks.
func Gaps(census preview.Census) console.Page {
	return paged(func(p *page) {
		p.outages(census.Outages)
		var failures tally
		for _, reading := range census.Readings {
			if reading.Err != nil {
				failures.add(reading.Cluster.Name, reading.Err.Error())
			}
		}
		for _, reason := range failures.said {
			p.line(0, bad, "Could not read %s: %s", text.List(failures.clusters(reason), namesShown), reason[0])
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
