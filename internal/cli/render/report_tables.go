package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// These keep a report of 10,000 clusters to a size that a ticket takes. Its JSON has everything.
const (
	mostRows    = 200
	longestCell = 700
	// allSummaries is the bytes that the clusters' summaries share.
	allSummaries = 1 << 20
)

const wavesTitle = "Waves"

// section is one table of a report, in plain text for Markdown and HTML to escape.
type section struct {
	Title, Note string
	Head        []string
	Rows        [][]string
}

func (r Report) sections(clusters []*reported) []section {
	sections := []section{r.waveSection(clusters), problemSection(clusters), changeSection(clusters), checkSection(clusters), r.controlSection(), r.wishSection()}
	for i := range sections {
		sections[i].shorten()
		sections[i].dropEmptyColumns()
	}
	return slices.DeleteFunc(append(sections, r.clusterSection(clusters)), func(s section) bool { return len(s.Rows) == 0 && s.Note == "" })
}

func (s *section) shorten() {
	if more := len(s.Rows) - mostRows; more > 0 {
		s.Rows, s.Note = s.Rows[:mostRows], joined(" ", s.Note, fmt.Sprintf("This leaves out %s, which the report's JSON has.", text.Count(more, "more row")))
	}
	for _, row := range s.Rows {
		for i, cell := range row {
			row[i] = text.Clip(cell, longestCell)
		}
	}
}

func (s *section) dropEmptyColumns() {
	for column := range slices.Backward(s.Head) {
		if slices.ContainsFunc(s.Rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		s.Head = slices.Delete(s.Head, column, column+1)
		s.Rows = each(s.Rows, func(row []string) []string { return slices.Delete(row, column, column+1) })
	}
}

// tally gathers the clusters of which the same can be said, in the order that each thing was first said.
type tally struct {
	said  [][]string
	names map[string][]string
}

func (t *tally) add(cluster string, cells ...string) {
	key := strings.Join(cells, "\x00")
	if t.names == nil {
		t.names = map[string][]string{}
	}
	if t.names[key] == nil {
		t.said = append(t.said, cells)
	}
	t.names[key] = append(t.names[key], cluster)
}

func (t *tally) clusters(cells []string) []string { return t.names[strings.Join(cells, "\x00")] }

// rows adds a last cell to each row, which names its clusters.
func (t *tally) rows() [][]string {
	return each(t.said, func(cells []string) []string {
		names := t.clusters(cells)
		if len(names) == 1 {
			return append(cells, names[0])
		}
		return append(cells, fmt.Sprintf("%d: %s", len(names), text.List(names, namesShown)))
	})
}

func worstClustersFirst(clusters []*reported) []*reported {
	return slices.SortedStableFunc(slices.Values(clusters), func(a, b *reported) int { return byGravity(a.State, b.State) })
}

func (r Report) waveSection(clusters []*reported) section {
	s := section{Title: wavesTitle, Head: []string{"Wave", "Clusters", "Outcome", "First change (UTC)", "Last change (UTC)"}}
	for _, wave := range r.Waves {
		if wave.Counts.Total > 0 {
			began, ended := spanOf(inWave(clusters, wave.Name))
			s.Rows = append(s.Rows, []string{wave.Name, strconv.Itoa(wave.Counts.Total), waveState(wave, r.Open), utc(began), utc(ended)})
		}
	}
	return s
}

func problemSection(clusters []*reported) section {
	var problems tally
	for _, c := range worstClustersFirst(clusters) {
		if slices.Contains([]model.State{model.Failed, model.Blocked, model.Stopped, model.SetAside, model.Skipped, unreadable}, c.State) {
			problems.add(c.Name, stateWord(c.State), c.Reason, c.PutBack.String())
		}
	}
	return section{Title: "Failures and exceptions", Head: []string{"State", "Why", "Afterwards", "Clusters"}, Rows: problems.rows()}
}

func changeSection(clusters []*reported) section {
	var changes tally
	var followUps []string
	for _, c := range worstClustersFirst(clusters) {
		for _, row := range c.rows {
			how := joined(", ", row.remarks(), onlyIf(row.Unconfirmed, "unconfirmed"), onlyIf(row.Repair, joined(": ", "by "+row.By, row.Reason)))
			changes.add(c.Name, row.Subject, row.From, row.To, stateWord(row.State), how)
		}
		for _, change := range c.Changes {
			if followUp := "Follow up on " + change.Subject + ": " + change.FollowUp; change.FollowUp != "" && !slices.Contains(followUps, followUp) {
				followUps = append(followUps, followUp)
			}
		}
	}
	s := section{Title: "Before and after", Head: []string{"Subject", "Before", "After", "State", "Notes", "Clusters"}, Rows: changes.rows()}
	if s.Note = text.List(followUps, namesShown); len(s.Rows) == 0 {
		s.Note = "No write is on record for this run."
	}
	return s
}

func checkSection(clusters []*reported) section {
	var checks tally
	for _, c := range worstClustersFirst(clusters) {
		for _, reading := range c.Checks {
			// A pass's words hold its value, which differs on each cluster.
			checks.add(c.Name, reading.Subject, string(reading.Verdict), onlyIf(!reading.Passed(), reading.Reason))
		}
		for _, reading := range c.PutBack.Checks {
			checks.add(c.Name, reading.Subject+", once put back", string(reading.Verdict), onlyIf(!reading.Passed(), reading.Reason))
		}
	}
	return section{Title: "Checks", Head: []string{"Check", "Last reading", "Why", "Clusters"}, Rows: checks.rows()}
}

func (r Report) controlSection() section {
	rows := each(r.Controls, func(c model.Control) []string {
		return []string{utc(c.At), joined(" ", c.Action, c.Target), c.By, c.Reason}
	})
	return section{Title: "Approvals and controls", Head: []string{"Time (UTC)", "Action", "By", "Reason"}, Rows: rows}
}

func (r Report) wishSection() section {
	s := section{Title: "What was asked", Head: []string{"Subject", "Asked for", "Clusters"}}
	if r.Input.Rollback == nil { // nobody asked for a rollback's policy
		s.Note = safeguardsOf(r.Input.Fleet.Rollout)
	}
	if s.Rows = each(wishesOf(r.Input), func(w wishJSON) []string { return []string{w.Subject, w.Wish, w.Clusters} }); len(s.Rows) == 0 {
		s.Note = joined(" ", "The run's fleet file is no longer on record: it is older than Temporal's retention.", s.Note)
	}
	return s
}

func (r Report) clusterSection(clusters []*reported) section {
	const shortest, longestName = 80, 100
	room := min(max(allSummaries/max(len(clusters), 1), shortest), longestCell)
	return section{Title: "Every cluster", Head: []string{"Cluster", "Wave", "State", "Began (UTC)", "Took", "Changes"}, Rows: each(clusters, func(c *reported) []string {
		summary := strings.Join(each(c.rows, func(row Row) string { return joined(" ", row.Subject, row.summary()) }), "; ")
		took := onlyIf(!c.began.IsZero(), span(c.ended.Sub(c.began)))
		state := cmp.Or(onlyIf(c.State == model.Pending && !r.Open, "not started"), stateWord(c.State))
		return []string{text.Clip(cmp.Or(c.Name, c.ID), longestName), c.Wave, state, utc(c.began), took, text.Clip(summary, room)}
	})}
}
