package render

import (
	"fmt"
	"strings"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/text"
)

// ReportMarkdown is the report with a table of waves in place of the timeline.
func ReportMarkdown(r Report) console.Page {
	return func(int) string {
		var out strings.Builder
		fmt.Fprintf(&out, "# Change report: %s\n\n**%s**\n\n", text.Markdown(r.Name), text.Markdown(headline(r.Rollout, r.Now)))
		for _, line := range r.circumstances() {
			fmt.Fprintf(&out, "%s\n\n", text.Markdown(line))
		}
		for _, f := range r.facts() {
			fmt.Fprintf(&out, "- **%s:** %s\n", f.Name, text.Markdown(f.Value))
		}
		for _, s := range r.sections(r.clusters()) {
			s.writeMarkdown(&out)
		}
		fmt.Fprintf(&out, "\n%s\n", r.colophon())
		return out.String()
	}
}

func (s section) writeMarkdown(out *strings.Builder) {
	fmt.Fprintf(out, "\n## %s\n", s.Title)
	if len(s.Rows) > 0 {
		fmt.Fprintf(out, "\n%s", append(Sheet{s.Head}, s.Rows...).Markdown()(0))
	}
	if s.Note != "" {
		fmt.Fprintf(out, "\n%s\n", text.Markdown(s.Note))
	}
}

func (r Report) colophon() string {
	return "Written by Refit at " + utc(r.Now) + " UTC. Settings are named, and their values left out."
}
