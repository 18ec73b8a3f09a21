package activities

import (
	"context"

	"github.com/refit/refit/internal/model"
)

// An older worker does not know keepLabels and keepTaints, and would remove what they keep.
// So work with either goes under names of its own, which such a worker refuses.

// SurveyKeeping is SurveyClusters for wishes that use keepLabels or keepTaints.
func (a *Activities) SurveyKeeping(ctx context.Context, in model.Survey) (model.Surveyed, error) {
	return a.SurveyClusters(ctx, in)
}

// SetPoolKeeping is SetPool for such a wish.
func (a *Activities) SetPoolKeeping(ctx context.Context, in model.PoolRef) (model.PoolWritten, error) {
	return a.SetPool(ctx, in)
}
