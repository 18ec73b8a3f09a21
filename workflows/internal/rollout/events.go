package rollout

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	// eventsKept is how many of the published events the memo repeats.
	eventsKept = 20
	// mostUnpublished is how many events bring the next publication forward, so that the memo stays small.
	mostUnpublished = 200
	// mostWarnings bounds what the roster carries so as to give each warning once.
	mostWarnings   = 200
	longestWarning = 1000
)

// tell adds a line to the rollout's story.
func (r *rollout) tell(ctx workflow.Context, format string, args ...any) {
	r.addEvent(ctx, model.Event{Text: text.Clip(fmt.Sprintf(format, args...), sampleReason)})
}

// addEvent drops no event before it has been in the memo, so the run's history has them all.
func (r *rollout) addEvent(ctx workflow.Context, event model.Event) {
	event.Number, event.At = 1, workflow.Now(ctx)
	if len(r.Events) > 0 {
		event.Number += r.Events[len(r.Events)-1].Number
	}
	r.Unpublished++
	r.Events = append(r.Events, event)
	r.Events = r.Events[max(0, len(r.Events)-max(r.Unpublished, eventsKept)):]
	r.board.touch()
}

func (r *rollout) eventsPileUp(ctx workflow.Context) bool {
	return r.Unpublished >= mostUnpublished && flow.Format(ctx) >= 3
}

func (r *rollout) warn(ctx workflow.Context, warning string) {
	r.addEvent(ctx, model.Event{Text: "warning: " + text.Clip(warning, longestWarning), Warning: true})
}

// warnOf gives each of a plan's warnings once, for whoever started the run without seeing a plan.
func (r *rollout) warnOf(ctx workflow.Context, m *member, planned model.Plan) {
	for _, warning := range warningsOf(planned) {
		key := model.Fingerprint(warning)
		if len(r.Warned) > mostWarnings || slices.Contains(r.Warned, key) {
			continue
		}
		if r.Warned = append(r.Warned, key); len(r.Warned) > mostWarnings {
			r.warn(ctx, "there are more warnings; `starter plan` shows them all")
		} else {
			r.warn(ctx, fmt.Sprintf("%s (first on %s)", warning, m.Cluster.Name))
		}
	}
}

func warningsOf(planned model.Plan) (warnings []model.Remark) {
	add := func(subject string, texts []string) {
		for _, warning := range texts {
			warnings = append(warnings, model.Remark{Subject: subject, Text: warning})
		}
	}
	for _, change := range planned.Addons {
		add(change.Wish.Name, change.Warnings)
	}
	for _, change := range planned.Pools {
		add(change.Subject(), change.Warnings)
	}
	return warnings
}
