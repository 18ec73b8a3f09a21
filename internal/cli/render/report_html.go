package render

import (
	"bufio"
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strconv"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

//go:embed report.html
var reportTemplate string

// tones are the classes that colour a phase, a state or a verdict.
var tones = map[string]string{
	"succeeded": "good", "changed": "good", "pass": "good",
	"failed": "bad", "fail": "bad", "halted": "bad", "invalid": "bad", "unreadable": "bad",
	"incomplete": "warn", "aborted": "warn", "interrupted": "warn", "blocked": "warn", "stopped": "warn", "set aside": "warn", "unknown": "warn",
	"listing": "busy", "surveying": "busy", "running": "busy", "stopping": "busy",
}

type tile struct {
	Count int
	Word  string
}

// ReportHTML writes the report as one file that loads nothing and runs nothing.
func ReportHTML(w io.Writer, r Report) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"line":    text.Line,
		"tone":    func(word string) string { return cmp.Or(tones[word], "idle") },
		"isState": func(column string) bool { return column == "State" || column == "Last reading" },
		"percent": func(share float64) string { return strconv.FormatFloat(share, 'f', 2, 64) + "%" },
		"folded":  func(s section) bool { return len(s.Rows) > mostRows },
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	clusters, out := r.clusters(), bufio.NewWriter(w)
	err = page.Execute(out, struct {
		Name, Phase, Headline, Colophon string
		Circumstances                   []string
		Tiles                           []tile
		Facts                           []fact
		Timeline                        timeline
		Sections                        []section
	}{
		r.Name, string(r.Phase), headline(r.Rollout, r.Now), r.colophon(),
		r.circumstances(), tilesOf(r.Counts, r.Open), r.facts(), r.timeline(clusters),
		slices.DeleteFunc(r.sections(clusters), func(s section) bool { return s.Title == wavesTitle }), // the timeline shows them
	})
	return cmp.Or(err, out.Flush())
}

func tilesOf(c model.Counts, open bool) []tile {
	tiles := []tile{
		{c.Failed, "failed"}, {c.Blocked, "blocked"}, {c.Stopped, "stopped"}, {c.SetAside, "set aside"}, {c.Running, "running"}, {c.Changed, "changed"},
		{c.Unchanged, "unchanged"}, {c.Skipped, "skipped"}, {c.Pending, cmp.Or(onlyIf(open, "pending"), "not started")}, {c.Unread, "unread"},
	}
	return slices.DeleteFunc(tiles, func(t tile) bool { return t.Count == 0 })
}
