package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// outcomesShown bounds the closing table, which is long when each cluster fails for a different reason.
const outcomesShown = 25

// Rollout is the status of an open run, or the closing table of a closed one.
func Rollout(r remote.Rollout, now time.Time) console.Page {
	return paged(func(p *page) {
		p.waveTable(r)
		p.gap()
		p.outcomes(r)
		p.gap()
		for _, control := range r.Controls {
			p.line(0, plain, "%s by %s at %s", strings.TrimSpace(control.Action+" "+control.Target), control.By, moment(control.At, now))
		}
		p.gap()
		p.briefing(r)
		p.warnings(r.Warnings)
		p.outages(r.Outages)
		p.line(0, phaseStyle(r.Phase).Bold(true), "%s", headline(r, now))
		p.circumstances(r, now)
		p.putBacks(r.PutBacks)
		if banned := bannedSentence(r.Progress); banned != "" {
			p.line(0, caution, "%s", banned)
		}
		if r.Emergency != "" && !r.Open {
			p.line(0, caution, "It ran as an emergency: %s", r.Emergency)
		}
		if r.Superseded {
			p.line(0, plain, "This is an earlier run, started %s. `starter status %s` shows the newest.", text.UTC(r.StartedAt), r.Name)
		}
		if r.Link != "" {
			p.lines = append(p.lines, "Web UI: "+text.Line(r.Link))
		}
		p.nextCommands(r)
	})
}

func (p *page) briefing(r remote.Rollout) {
	if r.Briefing == nil || !r.Open {
		return
	}
	p.line(0, strong, "Before you approve wave %s", r.Briefing.Wave)
	for _, line := range r.Briefing.Lines() {
		p.line(2, plain, "%s", line)
	}
	p.gap()
}

func headline(r remote.Rollout, now time.Time) string {
	var line string
	switch {
	case r.Open:
		line = fmt.Sprintf("Rollout %s is %s, %s in", r.Name, r.Phase, span(now.Sub(r.StartedAt)))
	case r.Phase == model.Succeeded:
		line = fmt.Sprintf("Rollout %s succeeded in %s", r.Name, span(r.ClosedAt.Sub(r.StartedAt)))
	default:
		line = fmt.Sprintf("Rollout %s ended as %s after %s", r.Name, r.Phase, span(r.ClosedAt.Sub(r.StartedAt)))
	}
	if r.Counts.Total > 0 {
		line += ": " + countsOf(r.Counts, r.Open)
	}
	return line + "."
}

// circumstances says why a run stopped or waits, and how long it has left.
func (p *page) circumstances(r remote.Rollout, now time.Time) {
	if r.Phase == model.Incomplete {
		return // its reason is the counts and the outages, which have been shown
	}
	for reason := range strings.Lines(r.Reason) {
		p.line(0, bad, "Reason: %s", strings.TrimSpace(reason))
	}
	if !r.Open {
		return
	}
	if r.Emergency != "" {
		p.line(0, caution, "Emergency, which passes windows and the freezes set before it: %s", r.Emergency)
	}
	if r.Waiting.Reason != "" {
		p.line(0, caution, "Waiting: %s%s", r.Waiting.Reason, until(r.Waiting, now))
	}
	if at := r.Waiting.HaltsAt; at.After(now) {
		p.line(0, caution, "If nothing changes, it halts at %s (%s).", moment(at, now), span(at.Sub(now)))
	}
	if r.Estimate.After(now) {
		p.line(0, plain, "About %s of work left.", span(r.Estimate.Sub(now)))
	}
	if r.Notice != "" {
		p.line(0, bad, "%s", r.Notice)
	}
}

func until(wait model.Wait, now time.Time) string {
	switch left := wait.Until.Sub(now); {
	case left <= 0:
		return ""
	case wait.Code == model.CodeFrozen: // its reason has the time
		return ", for another " + span(left)
	default:
		return fmt.Sprintf(", until %s (%s)", moment(wait.Until, now), span(left))
	}
}

func countsOf(c model.Counts, open bool) string {
	pending := "pending"
	if !open {
		pending = "not started"
	}
	return counted(
		count{c.Failed, "failed"}, count{c.Blocked, "blocked"}, count{c.Running, "running"}, count{c.Changed, "changed"},
		count{c.Unchanged, "unchanged"}, count{c.Skipped, "skipped"}, count{c.Stopped, "stopped"},
		count{c.SetAside, "set aside"}, count{c.Pending, pending}, count{c.Unread, "unread"})
}

func phaseStyle(phase model.Phase) lipgloss.Style {
	switch phase {
	case model.Succeeded:
		return good
	case model.Listing, model.Surveying, model.Rolling:
		return plain
	}
	return bad
}

func (p *page) waveTable(r remote.Rollout) {
	rows := [][]string{{"WAVE", "CLUSTERS", "STATE"}}
	for _, wave := range r.Waves {
		if wave.Counts.Total > 0 {
			rows = append(rows, []string{wave.Name, strconv.Itoa(wave.Counts.Total), waveState(wave, r.Open)})
		}
	}
	if len(rows) > 2 {
		p.table(rows)
	}
}

func waveState(wave model.WaveProgress, open bool) string {
	state := countsOf(wave.Counts, open)
	switch {
	case wave.ApprovedBy != "":
		return state + "; approved by " + wave.ApprovedBy
	case wave.SecondPerson && open && wave.Counts.Open() > 0:
		return "needs approval by a second person; " + state
	case wave.Approval && open && wave.Counts.Open() > 0:
		return "needs approval; " + state
	}
	return state
}

// outcome is the clusters of which the same can be said.
type outcome struct {
	state   model.State
	details []string
	names   []string
}

var worstFirst = []model.State{model.Failed, model.Blocked, model.Stopped, model.SetAside, model.Running, model.Changed, model.Skipped, model.Pending, model.Unread, model.Unchanged}

// reports is every cluster of a closed run, and the samples of an open or terminated one.
func reports(r remote.Rollout) []model.ClusterReport {
	if r.Clusters != nil {
		return r.Clusters
	}
	return slices.Concat(r.Problems, r.Running)
}

func groupOutcomes(r remote.Rollout) []outcome {
	var outcomes []outcome
	known := map[string]int{}
	for _, cluster := range reports(r) {
		details := detailsOf(cluster)
		for _, step := range r.Steps {
			if step.ClusterWorkflowID == cluster.WorkflowID {
				details = append(details, stepText(step))
			}
		}
		key := fmt.Sprintf("%s%q", cluster.State, details)
		if _, ok := known[key]; !ok {
			known[key] = len(outcomes)
			outcomes = append(outcomes, outcome{state: cluster.State, details: details})
		}
		outcomes[known[key]].names = append(outcomes[known[key]].names, cluster.Name)
	}
	slices.SortStableFunc(outcomes, func(a, b outcome) int {
		return cmp.Or(byGravity(a.state, b.state), len(b.names)-len(a.names))
	})
	return outcomes
}

func detailsOf(cluster model.ClusterReport) []string {
	var details []string
	explained := cluster.Reason == ""
	for _, change := range cluster.Changes {
		details = append(details, changeText(change))
		if change.FollowUp != "" {
			details = append(details, "follow up on "+change.Subject+": "+change.FollowUp)
		}
		explained = explained || change.Reason != "" && strings.Contains(cluster.Reason, change.Reason)
	}
	if !explained {
		details = append(details, cluster.Reason)
	}
	details = append(details, putBackDetails(cluster.PutBack)...)
	for _, note := range cluster.Notes {
		details = append(details, "note: "+note.String())
	}
	return details
}

func changeText(change model.ChangeResult) string {
	state := onlyIf(change.State != model.Changed || change.Summary == "", string(change.State))
	return joined(": ", change.Subject, change.Summary, state, change.Reason)
}

func stepText(step remote.Step) string {
	if model.IsCheckSubject(step.Subject) && strings.HasPrefix(step.Why, step.Subject+" ") {
		return "waiting: " + step.Why // the reason names the check
	}
	line := step.Subject + ": " + cmp.Or(step.Doing, "waiting before the next read")
	if step.Why != "" {
		line += " (" + step.Why + ")"
	}
	return line
}

func (p *page) outcomes(r remote.Rollout) {
	const column = 11
	outcomes := groupOutcomes(r)
	for _, o := range outcomes[:min(len(outcomes), outcomesShown)] {
		p.line(0, stateStyle(o.state), "%s%s", pad(stateWord(o.state), column), clusterNames(o.names))
		for _, detail := range o.details {
			p.line(column, plain, "%s", detail)
		}
	}
	if more := len(outcomes) - outcomesShown; more > 0 {
		p.line(0, faint, "and %s; `starter status %s --output json` has them all", text.Count(more, "more outcome"), r.Name)
	}
}

func stateWord(state model.State) string {
	if state == model.SetAside {
		return "set aside"
	}
	return string(state)
}

func stateStyle(state model.State) lipgloss.Style {
	switch state {
	case model.Failed, model.Blocked:
		return bad
	case model.Stopped, model.SetAside:
		return caution
	case model.Changed:
		return good
	case model.Running:
		return active
	}
	return plain
}
