package activities

import (
	"context"

	"github.com/refit/refit/internal/model"
)

// SurveySaved is SurveyClusters for a saved plan. An older worker would ignore the
// routes and settings that such a plan binds, so it has a name that they refuse.
func (a *Activities) SurveySaved(ctx context.Context, in model.Survey) (model.Surveyed, error) {
	surveyed, err := a.SurveyClusters(ctx, in)
	for i, finding := range surveyed.Findings {
		// A cluster that is left out is read only to see whether this change has broken it, so it is not waited for.
		if saved := in.Consents[in.Clusters[i].Consent].Saved; saved != nil && saved.LeftOut != "" && finding.PlanKey == "" {
			surveyed.Findings[i] = model.Finding{Problem: saved.Plan().Refusals[0].Text, Suspect: finding.Suspect}
		}
	}
	return surveyed, err
}
