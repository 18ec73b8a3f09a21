package rollout

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// announce tells the webhook, beside the loop. The message's text completes "Rollout NAME".
func (r *rollout) announce(ctx workflow.Context, message model.Message) {
	if r.Features.Notifies {
		message = r.signed(ctx, message)
		r.errand(ctx, func(ctx workflow.Context) { flow.Announce(ctx, r.Features, message) })
	}
}

// signed adds what each of a rollout's messages says.
func (r *rollout) signed(ctx workflow.Context, message model.Message) model.Message {
	message.Text = "Rollout " + r.in.Fleet.Name + " " + message.Text
	message.Rollout, message.RunID = r.in.Fleet.Name, workflow.GetInfo(ctx).FirstRunID
	message.By, message.Counts = cmp.Or(message.By, r.in.Request.By), r.counts()
	return message
}

func haltMessage(code model.Code, reason string, running int) model.Message {
	return model.Message{Event: model.EventHalted, Text: haltedWhile(reason, running), Phase: model.Stopping, Code: code, Reason: reason}
}

func endMessage(p model.Progress, next string) model.Message {
	return model.Message{Event: model.EventEnded, Text: ending(p) + whatWasPutBack(p.PutBacks) + next, Phase: p.Phase, Code: p.Code, Reason: p.Reason}
}

func (r *rollout) waitMessage(h hold) model.Message {
	message := model.Message{Event: model.EventWaiting, Text: "waits: " + r.waitsFor(h), Wave: r.wave(h.wave).Name, Code: h.code}
	if message.HaltsAt = r.deadline(h); !message.HaltsAt.IsZero() {
		message.Text += ". If nothing changes, it halts at about " + toTheMinute(message.HaltsAt)
	}
	switch h.code {
	case model.CodeApproval:
		briefing := r.briefing(h.wave)
		message.Event, message.Briefing, message.Details, message.Command = model.EventApproval, briefing, briefing.Lines(), briefing.Command
	case model.CodeNoEvidence:
		message.Reason, message.Command = text.Clip(h.detail, sampleReason), "starter skip "+r.in.Fleet.Name+" "+message.Wave
	case model.CodeFrozen:
		message.Event, message.Reason, message.Until = model.EventFrozen, h.detail, h.until
	default:
		message.Reason = text.Clip(h.detail, sampleReason)
	}
	return message
}
