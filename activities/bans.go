package activities

import (
	"context"
	"errors"
	"slices"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// AddBans bans the versions, and leaves a ban that exists as it is. It gives up only on what needs an operator.
func (a *Activities) AddBans(ctx context.Context, bans []model.Ban) error {
	defer keepAlive(ctx)()
	rules, err := a.guardrails.Read(ctx, a.Temporal, a.Payloads)
	var edit model.GuardrailEdit
	for _, ban := range bans {
		if !slices.ContainsFunc(rules.Bans, ban.SameAs) && !slices.ContainsFunc(edit.Ban, ban.SameAs) {
			ban.By, ban.Reason = text.Clip(ban.By, model.LongestRuleName), text.Clip(ban.Reason, model.LongestRuleReason)
			edit.Ban = append(edit.Ban, ban)
		}
	}
	if err == nil && len(edit.Ban) > 0 {
		err = store.EditGuardrails(ctx, a.Temporal, a.Payloads, a.TaskQueue, edit)
	}
	if needsOperator(err) || errors.Is(err, store.ErrGuardrailsFull) {
		return giveUp(model.Refused, "the ban could not be saved: "+err.Error())
	}
	return err
}
