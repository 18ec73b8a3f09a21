package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// AwaitGuardrails reads the bans and freezes until their version is not the known one.
func (a *Activities) AwaitGuardrails(ctx context.Context, known string) (model.GuardrailsRead, error) {
	rules, err := a.guardrails.Read(ctx, a.Temporal, a.Payloads)
	read := model.GuardrailsRead{Guardrails: rules, Version: model.Fingerprint(rules)}
	if err != nil {
		// One slow answer from Temporal is not worth a message. A caller that knows a version loses nothing by
		// keeping it, as each cluster asks for itself.
		if !needsOperator(err) && (known != "" || activity.GetInfo(ctx).Attempt < fewestAttempts) {
			return model.GuardrailsRead{}, again(err.Error(), 0)
		}
		read = model.GuardrailsRead{Version: "unknown", Unknown: text.Clip(err.Error(), longestReason)}
	}
	if read.Version == known {
		return model.GuardrailsRead{}, again("the shared rules are as they were", 0) // the caller's retry policy sets the pace
	}
	return read, nil
}

func needsOperator(err error) bool {
	return errors.Is(err, store.ErrGuardrailsClosed) || errors.Is(err, store.ErrGuardrailsUndecodable)
}

// AdmitCluster reads what stands in the way of a cluster's changes, and what earlier runs saved of its add-ons.
func (a *Activities) AdmitCluster(ctx context.Context, in model.ClusterInput, now time.Time) (model.Admission, error) {
	admission := model.Admission{Saved: map[string]*model.Saved{}}
	for _, change := range in.Addons {
		// What comes after another change is looked up when its turn comes.
		if change.Rules.Reinstalls && len(change.After) == 0 {
			saved, err := a.FindSaved(ctx, model.AddonID(in.Site.Cluster, change.Wish.Name))
			if err != nil {
				return admission, err
			}
			admission.Saved[change.Wish.Name] = saved
		}
	}
	rules, err := a.guardrails.Read(ctx, a.Temporal, a.Payloads)
	if err != nil {
		admission.Unknown = text.Clip(err.Error(), longestReason)
	}
	admission.Banned = plan.BannedChanges(model.Plan{Addons: in.Addons}, in.Site.Cluster.Provider, rules.Bans)
	for _, freeze := range rules.InForce(now) {
		if !slices.Contains(in.Clearance.Passes, freeze.Key()) {
			admission.Freezes = append(admission.Freezes, freeze)
		}
	}
	return admission, nil
}
