package rollout

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// acceptEmergency registers its update. A run of an earlier release has none, and so refuses what it could not honour.
func (r *rollout) acceptEmergency(ctx workflow.Context) error {
	if flow.Format(ctx) < 3 {
		return nil
	}
	validate := func(c model.Control) error {
		if strings.TrimSpace(c.Reason) == "" {
			return errors.New("an emergency needs a reason")
		}
		return r.validate(model.Resume, c)
	}
	handle := func(ctx workflow.Context, c model.Control) (string, error) { return r.takeEmergency(ctx, c), nil }
	return workflow.SetUpdateHandlerWithOptions(ctx, model.Emergency, handle, workflow.UpdateHandlerOptions{Validator: validate})
}

func (r *rollout) takeEmergency(ctx workflow.Context, c model.Control) string {
	c.Action, c.At, c.By = model.Emergency, workflow.Now(ctx), text.Clip(cmp.Or(c.By, "unknown"), 100)
	c.Reason = text.Clip(c.Reason, model.LongestRuleReason)
	if c.Reason == r.in.Request.Emergency && slices.Equal(c.Passes, r.in.Passes) {
		return "already so: " + r.describeEmergency()
	}
	r.in.Request.Emergency, r.in.Passes, r.Guardrails.EmergencyBy = c.Reason, c.Passes, c.By
	c.Passes = nil
	r.Controls, r.news = append(r.Controls, c), true
	return r.describeEmergency()
}

// announceEmergency waits for the listing, which finds out whether there is a webhook.
func (r *rollout) announceEmergency(ctx workflow.Context) {
	g, reason := &r.Guardrails, r.in.Request.Emergency
	if reason == "" || !r.Listed {
		return
	}
	if given := model.Fingerprint(append([]string{reason}, r.in.Passes...)); given != g.EmergencyTold {
		g.EmergencyTold = given
		r.tell(ctx, "%s", r.describeEmergency())
		r.announce(ctx, model.Message{Event: model.EventEmergency, Text: "is " + r.describeEmergency(), By: g.EmergencyBy, Reason: reason})
	}
}

func (r *rollout) describeEmergency() string {
	by := cmp.Or(r.Guardrails.EmergencyBy, r.in.Request.By, "unknown")
	return "an emergency, by " + by + ", and passes windows and the freezes set so far: " + r.in.Request.Emergency
}
