package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

const (
	wavesShown = 5
	barWidth   = 20
	nameWidth  = 24
)

// Live is one frame of `watch`. It fits the terminal, however large the rollout.
func Live(r remote.Rollout, now time.Time, width, height int) string {
	p := page{width: width}
	p.line(0, phaseStyle(r.Phase).Bold(true), "%s", headline(r, now))
	p.circumstances(r, now)
	p.gap()
	if r.Counts.Total > 1 {
		p.waveBars(r)
	}
	p.gap()

	const footer = 3 // a gap, the hint, and the cursor's own line
	room := func() int { return height - footer - len(p.lines) }
	problems := r.Problems[:min(len(r.Problems), 3)]
	p.changing(r, room()-len(problems))
	for _, problem := range problems {
		p.clipped(stateStyle(problem.State), fmt.Sprintf("%s %s: %s", problem.Name, stateWord(problem.State), problem.Reason))
	}
	p.gap()
	for _, event := range r.Events[len(r.Events)-min(len(r.Events), 3, max(room(), 0)):] {
		p.clipped(faint, stamped(event.At, now, event.Text))
	}
	p.gap()
	p.clipped(faint, "Ctrl-C stops watching. The rollout goes on.")
	return plain.MaxWidth(width).MaxHeight(max(height-1, 1)).Render(strings.Join(p.lines, "\n"))
}

func (p *page) clipped(style lipgloss.Style, line string) {
	p.lines = append(p.lines, style.Render(fit(line, p.width)))
}

// waveBars shows the waves around the current one, and sums up the rest.
func (p *page) waveBars(r remote.Rollout) {
	if r.Phase == model.Surveying {
		read := r.Counts.Total - r.Counts.Unread
		p.lines = append(p.lines, fmt.Sprintf("reading  %s %d/%d", bar(model.Counts{Total: r.Counts.Total, Unchanged: read}), read, r.Counts.Total))
		return
	}
	waves := slices.DeleteFunc(slices.Clone(r.Waves), func(w model.WaveProgress) bool { return w.Counts.Total == 0 })
	current := max(slices.IndexFunc(waves, func(w model.WaveProgress) bool { return w.Current }), 0)
	first := max(min(current-1, len(waves)-wavesShown), 0)
	last := min(first+wavesShown, len(waves))
	names, digits := 0, len(fmt.Sprint(r.Counts.Total))
	for _, wave := range waves[first:last] {
		names = min(max(names, len(wave.Name)), nameWidth)
	}
	p.otherWaves(waves[:first], "earlier wave")
	for _, wave := range waves[first:last] {
		marker, c := "  ", wave.Counts
		if wave.Current {
			marker = "> "
		}
		line := fmt.Sprintf("%s%s %s %*d/%-*d ", marker, pad(fit(wave.Name, names), names), bar(c), digits, c.Total-c.Open(), digits, c.Total)
		p.lines = append(p.lines, line+fit(waveState(wave, true), p.width-lipgloss.Width(line)))
	}
	p.otherWaves(waves[last:], "later wave")
}

func (p *page) otherWaves(waves []model.WaveProgress, noun string) {
	clusters := 0
	for _, wave := range waves {
		clusters += wave.Counts.Total
	}
	if len(waves) > 0 {
		p.clipped(faint, "  "+text.Count(len(waves), noun)+", "+text.Count(clusters, "cluster"))
	}
}

// bar tells its parts apart without colour too, and shows one failure in a thousand.
func bar(c model.Counts) string {
	cells := func(n int) int { return (n*barWidth + c.Total - 1) / max(c.Total, 1) }
	failed := cells(c.Failed + c.Blocked)
	done := min((c.Changed+c.Unchanged+c.Skipped+c.Stopped)*barWidth/max(c.Total, 1), barWidth-failed)
	running := min(cells(c.Running), barWidth-failed-done)
	return good.Render(strings.Repeat("█", done)) + bad.Render(strings.Repeat("×", failed)) +
		active.Render(strings.Repeat("▒", running)) + faint.Render(strings.Repeat("·", barWidth-done-failed-running))
}

// changing lists the clusters now changing, with their steps, in at most room lines.
func (p *page) changing(r remote.Rollout, room int) {
	names := 0
	for _, cluster := range r.Running {
		names = min(max(names, lipgloss.Width(cluster.Name)), nameWidth)
	}
	shown := 0
	for _, cluster := range r.Running {
		var steps []string
		for _, step := range r.Steps {
			if step.ClusterWorkflowID == cluster.WorkflowID {
				steps = append(steps, stepText(step))
			}
		}
		if len(steps) == 0 {
			steps = []string{cmp.Or(cluster.Reason, "running")}
		}
		if room -= len(steps); room < 1 {
			break
		}
		for _, step := range steps {
			p.clipped(plain, pad(fit(cluster.Name, names), names)+"  "+step)
		}
		shown++
	}
	if more := r.Counts.Running - shown; more > 0 {
		p.clipped(faint, fmt.Sprintf("and %d more changing", more))
	}
}
