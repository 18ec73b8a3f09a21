package rollout

import (
	"fmt"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

const timeLayout = "2006-01-02 15:04:05 MST"

// details is progress as Markdown, for the Web UI.
func details(p model.Progress) string {
	var page strings.Builder
	paragraph := func(title, words string) {
		if words != "" {
			fmt.Fprintf(&page, "**%s:** %s\n\n", title, text.Markdown(words))
		}
	}
	// The details outlive a run that is terminated, and a repair after its end, so they are dated and never say that it runs.
	paragraph("As of "+p.UpdatedAt.UTC().Format(timeLayout), p.Counts.Words())
	if !p.Phase.Open() {
		paragraph("Ended as", string(p.Phase))
	}
	paragraph("Why", p.Reason)
	if until := p.Waiting.Until; !until.IsZero() && p.Waiting.Code != model.CodeFrozen {
		p.Waiting.Reason += ", until " + until.UTC().Format(timeLayout)
	}
	paragraph("Waiting", strings.ReplaceAll(p.Waiting.Reason, "`", ""))
	paragraph("Accounts that could not be read", strings.Join(p.Outages, "; "))

	var waves, running, problems, controls []string
	for _, wave := range p.Waves {
		line := wave.Name + ": " + wave.Counts.Words()
		if wave.ApprovedBy != "" {
			line += "; approved by " + wave.ApprovedBy
		}
		waves = append(waves, line)
	}
	for _, c := range p.Running {
		running = append(running, strings.TrimSuffix(c.Name+": "+c.Reason, ": "))
	}
	for _, c := range p.Problems {
		problems = append(problems, fmt.Sprintf("%s (%s): %s", c.Name, c.State, c.Reason))
	}
	for _, c := range p.Controls {
		controls = append(controls, fmt.Sprintf("%s by %s at %s", strings.TrimSpace(c.Action+" "+c.Target), c.By, c.At.UTC().Format(timeLayout)))
	}
	writeList(&page, "Waves", waves)
	writeList(&page, "Changing at that time", running)
	writeList(&page, "Problems", problems)
	writeList(&page, "Controls", controls)
	if p.Briefing != nil {
		writeList(&page, "Before you approve", p.Briefing.Lines())
	}
	paragraph("For how things stand now", "starter status "+p.Name)
	return page.String()
}

func writeList(page *strings.Builder, title string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(page, "**%s**\n\n", title)
	for _, item := range items {
		fmt.Fprintf(page, "- %s\n", text.Markdown(item))
	}
	page.WriteString("\n")
}
