package render

import (
	"time"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// Story tells a run as one line for each event, for a log or a script.
type Story struct {
	lastEvent int
	steps     map[string]remote.Step
	notice    string
	surveyed  time.Time
	// wait and briefed are the last wait, and the last wave's briefing, that had their lines.
	wait    model.Wait
	briefed string
}

// LastEvent is the number of the last event that had its line.
func (s *Story) LastEvent() int { return s.lastEvent }

// Next returns the lines for what happened since the last look.
func (s *Story) Next(r remote.Rollout, now time.Time) []string {
	var lines []string
	for _, event := range r.Events {
		if event.Number <= s.lastEvent {
			continue
		}
		if missed := event.Number - s.lastEvent - 1; missed > 0 {
			lines = append(lines, stamped(event.At, now, "("+text.Count(missed, "event")+" not shown)"))
		}
		lines = append(lines, stamped(event.At, now, event.Text))
		s.lastEvent = event.Number
	}
	if r.Open && r.Phase == model.Surveying && now.Sub(r.StartedAt) > surveyEvery && now.Sub(s.surveyed) > surveyEvery {
		s.surveyed = now
		lines = append(lines, stamped(now, now, text.Count(r.Counts.Unread, "cluster")+" left to read"))
	}
	if r.Open {
		lines = append(lines, s.waits(r.Progress, now)...)
	}
	return append(lines, s.Steps(r.Steps, r.Notice, now)...)
}

// waits says what the run waits for, and until when. It leaves out approvals and pauses, which have events of their own.
func (s *Story) waits(p model.Progress, now time.Time) (lines []string) {
	wait := p.Waiting
	wait.HaltsAt = wait.HaltsAt.Round(time.Minute)
	if wait.Reason != "" && wait != s.wait && wait.Code != model.CodeApproval && wait.Code != model.CodePaused {
		s.wait, lines = wait, append(lines, stamped(now, now, "waiting: "+waitText(p.Waiting, now)))
	}
	if p.Briefing != nil && p.Briefing.Wave != s.briefed {
		s.briefed = p.Briefing.Wave
		for _, line := range p.Briefing.Lines() {
			lines = append(lines, stamped(now, now, line))
		}
	}
	return lines
}

// Warnings picks a run's warnings from its events, to stay on a terminal above the live view.
type Warnings struct{ lastEvent int }

// WarningsAfter leaves out those that the run has given so far.
func WarningsAfter(r remote.Rollout) *Warnings {
	var w Warnings
	w.Next(r.Events)
	return &w
}

// LastEvent is the number of the last event that was looked at.
func (w *Warnings) LastEvent() int { return w.lastEvent }

// Next returns a line for each warning among the new events.
func (w *Warnings) Next(events []model.Event) (lines []string) {
	for _, event := range events {
		if w.lastEvent = event.Number; event.Warning {
			lines = append(lines, text.Line(event.Text))
		}
	}
	return lines
}

const surveyEvery = 5 * time.Second

// Steps returns the lines for the steps and the notice that are new.
func (s *Story) Steps(steps []remote.Step, notice string, now time.Time) []string {
	var lines []string
	told := map[string]remote.Step{}
	for _, step := range steps {
		before := s.steps[step.WorkflowID]
		// A reason comes and goes with each attempt, and a pause between two reads is no news.
		if step.Doing == "" || step.Doing == before.Doing && (step.Why == "" || step.Why == before.Why) {
			told[step.WorkflowID] = before
			continue
		}
		told[step.WorkflowID] = step
		lines = append(lines, stamped(now, now, step.Cluster+": "+stepText(step)))
	}
	switch notice {
	case s.notice:
	case "":
		lines = append(lines, stamped(now, now, "The run is moving again."))
	default:
		lines = append(lines, stamped(now, now, notice))
	}
	s.steps, s.notice = told, notice
	return lines
}

func stamped(at, now time.Time, line string) string {
	return at.In(now.Location()).Format(time.TimeOnly) + " " + text.Line(line)
}
