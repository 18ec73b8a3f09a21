// Package render turns plans and runs into text and JSON. It reads nothing, and
// every string passes through text.Line on its way to a terminal.
package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/text"
)

// namesShown is how many clusters a line names before it counts the rest.
const namesShown = 6

var (
	plain   = lipgloss.NewStyle()
	strong  = plain.Bold(true)
	faint   = plain.Faint(true)
	good    = plain.Foreground(lipgloss.Green)
	caution = plain.Foreground(lipgloss.Yellow)
	bad     = plain.Foreground(lipgloss.Red)
	active  = plain.Foreground(lipgloss.Cyan)
)

type page struct {
	width int
	lines []string
}

func paged(fill func(*page)) console.Page {
	return func(width int) string {
		p := page{width: width}
		fill(&p)
		if len(p.lines) == 0 {
			return ""
		}
		return strings.Join(p.lines, "\n") + "\n"
	}
}

// line adds a line, wrapped with a hanging indent where there is a width.
func (p *page) line(indent int, style lipgloss.Style, format string, args ...any) {
	const hang, narrowest = 2, 20
	content := text.Line(fmt.Sprintf(format, args...))
	if p.width > 0 && indent+lipgloss.Width(content) > p.width {
		content = lipgloss.Wrap(content, max(p.width-indent-hang, narrowest), "")
	}
	margin := strings.Repeat(" ", indent)
	for part := range strings.SplitSeq(content, "\n") {
		p.lines = append(p.lines, margin+style.Render(part))
		margin = strings.Repeat(" ", indent+hang)
	}
}

// gap separates two parts, and does nothing if the first is empty.
func (p *page) gap() {
	if n := len(p.lines); n > 0 && p.lines[n-1] != "" {
		p.lines = append(p.lines, "")
	}
}

// table aligns rows under a heading, which is the first of them.
func (p *page) table(rows [][]string) {
	widths := columnWidths(rows)
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(pad(text.Line(cell), widths[i]+gutter))
		}
		content := strings.TrimRight(line.String(), " ")
		if n == 0 {
			content = faint.Render(content)
		}
		p.lines = append(p.lines, content)
	}
}

const gutter = 2

func columnWidths(rows [][]string) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(text.Line(cell)))
		}
	}
	return widths
}

// narrowed drops a column that can be spared, if the table is wider than the terminal.
func (p *page) narrowed(rows [][]string, spare int) [][]string {
	width := -gutter
	for _, column := range columnWidths(rows) {
		width += column + gutter
	}
	if p.width > 0 && width > p.width {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], spare, spare+1)
		}
	}
	return rows
}

func pad(s string, width int) string { return s + strings.Repeat(" ", max(width-lipgloss.Width(s), 0)) }

// fit makes s one line of at most width cells.
func fit(s string, width int) string {
	if s = text.Line(s); lipgloss.Width(s) <= width {
		return s
	}
	return plain.MaxWidth(max(width-1, 1)).Render(s) + "…"
}

// Sentence is a page of one line.
func Sentence(s string) console.Page {
	return paged(func(p *page) { p.line(0, plain, "%s", s) })
}

const dayAndTime = "Mon 2006-01-02 15:04 MST"

// moment writes t in now's zone, with the date unless it is today's.
func moment(t, now time.Time) string {
	if t = t.In(now.Location()); t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format("15:04:05 MST")
	}
	return t.Format(dayAndTime)
}

// counted joins the counts that are not zero, as in "3 changed, 1 failed".
func counted(counts ...count) string {
	var parts []string
	for _, c := range counts {
		if c.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.n, c.word))
		}
	}
	return strings.Join(parts, ", ")
}

type count struct {
	n    int
	word string
}

func (p *page) outages(outages []string) {
	for _, outage := range outages {
		p.line(0, bad, "Could not read %s", outage)
	}
}

func (p *page) warnings(warnings []string) {
	for _, warning := range warnings {
		p.line(0, caution, "Warning: %s", warning)
	}
}

func verbatim(s string) console.Page { return func(int) string { return s } }

// Concat is one page after another.
func Concat(first, second console.Page) console.Page {
	return func(width int) string { return first(width) + second(width) }
}
