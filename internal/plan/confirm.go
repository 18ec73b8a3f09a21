package plan

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// ConsentTo records the plan as confirmed for the given cluster keys.
func ConsentTo(p model.Plan, clusters []string) model.Consent {
	consent := model.Consent{Clusters: clusters, Versions: map[string]string{}, Pools: map[string][]model.Edit{}}
	for _, change := range p.Addons {
		consent.Versions[change.Wish.Name] = change.Wish.Version
		if change.CRDs != nil && consent.CRDs == nil {
			consent.CRDs = map[string]string{}
		}
		for _, write := range change.CRDs {
			consent.CRDs[write.Chart] = write.To
		}
		if change.Route == model.Reinstall {
			consent.Reinstalls = append(consent.Reinstalls, change.Wish.Name)
		}
	}
	for _, change := range p.Pools {
		consent.Pools[change.Wish.Name] = change.Edits
	}
	return consent
}

// Within returns the plan if consent covers all of it. Otherwise the cluster is
// not what the operator was shown, and nothing is done to it.
func Within(p model.Plan, consent model.Consent) model.Plan {
	const advice = " was not in the confirmed plan; plan again"
	refused := builder{model.Plan{Refusals: slices.Clone(p.Refusals), Notes: p.Notes, Unmanaged: p.Unmanaged, Suspect: p.Suspect}}
	for _, change := range p.Addons {
		name := change.Wish.Name
		covered := consent.Versions[name] == change.Wish.Version && (change.Route != model.Reinstall || slices.Contains(consent.Reinstalls, name))
		if !covered && change.Route != model.Await {
			refused.refuse(name, change.Summary()+advice)
		}
		if write, found := unconfirmedCRDs(change, consent); found && covered {
			refused.refuse(name, write.String()+advice)
		}
	}
	for _, change := range p.Pools {
		edits, confirmed := consent.Pools[change.Wish.Name]
		beyond := len(Unconfirmed(change.Edits, edits)) > 0
		if beyond || !confirmed && change.Nodes != "" {
			refused.refuse(change.Subject(), change.Summary()+advice)
		}
	}
	if len(refused.Refusals) > len(p.Refusals) {
		return refused.Plan
	}
	return p
}

// Unconfirmed lists the edits that confirmed does not hold.
func Unconfirmed(edits, confirmed []model.Edit) []model.Edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e model.Edit) bool { return slices.Contains(confirmed, e) })
}

func unconfirmedCRDs(change model.AddonChange, consent model.Consent) (model.CRDWrite, bool) {
	for _, write := range change.CRDs {
		if consent.CRDs != nil && consent.CRDs[write.Chart] != write.To && consent.Versions[write.Chart] != write.To {
			return write, true
		}
	}
	return model.CRDWrite{}, false
}
