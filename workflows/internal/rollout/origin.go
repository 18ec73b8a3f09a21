package rollout

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// originOf says who asked for a cluster's changes, and who gave the last approval in front of them.
func (r *rollout) originOf(ctx workflow.Context, m *member) model.Origin {
	origin := model.Origin{Request: r.in.Request, RunID: workflow.GetInfo(ctx).FirstRunID, Wave: r.wave(m.Wave).Name}
	for _, wave := range r.Policy.Waves[:m.Wave+1] {
		origin.ApprovedBy = cmp.Or(r.Approvals[wave.Name], origin.ApprovedBy)
	}
	return origin
}
