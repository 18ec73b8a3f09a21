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
}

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
	return append(lines, s.Steps(r.Steps, r.Notice, now)...)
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
