package rollout

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// failedVersions is what a halt under onFailure: rollback has done about the versions that failed.
type failedVersions struct {
	Banned []model.Ban `json:"banned,omitempty"`
	// Refused holds the bans that could not be added.
	Refused []model.Ban `json:"refused,omitempty"`

	banning bool
}

// bansOwed lists the versions that surely failed and have yet to be banned, once the rollout has halted.
func (r *Roster) bansOwed() (owed []model.Ban) {
	if r.Stop != model.Halted && !r.HaltedBefore {
		return nil
	}
	for _, m := range r.Members {
		for _, blame := range m.PutBack.Failure.Blamed {
			provider := m.Cluster.Provider
			if blame.Sure && !blame.In(slices.Concat(r.FailedVersions.Banned, r.FailedVersions.Refused, owed), provider) {
				reason := "failed on " + m.Cluster.Name + ": " + text.Clip(m.PutBack.Failure.Reason, shortReason)
				owed = append(owed, model.Ban{Provider: provider, Addon: blame.Addon, Version: blame.Version, Reason: reason})
			}
		}
	}
	return owed
}

// banFailedVersions does not wait for the clusters to be back, as other rollouts may be installing the same version.
func (r *rollout) banFailedVersions(ctx workflow.Context) {
	versions, bans := &r.FailedVersions, r.bansOwed()
	if versions.banning || len(bans) == 0 {
		return
	}
	for i := range bans {
		bans[i].By, bans[i].At = "rollout "+r.in.Fleet.Name+", started by "+cmp.Or(r.in.Request.By, "unknown"), workflow.Now(ctx)
	}
	versions.banning = true
	r.errand(ctx, func(ctx workflow.Context) {
		call := r.batchCall(flow.Queue(ctx), "ban what failed")
		err := workflow.ExecuteActivity(call.On(ctx), flow.Do.AddBans, bans).Get(ctx, nil)
		if versions.banning = false; err != nil {
			versions.Refused = append(versions.Refused, bans...)
			r.Warnings = append(r.Warnings, "could not ban "+model.BannedVersions(bans)+": "+store.Message(err))
			r.tell(ctx, "%s", r.Warnings[len(r.Warnings)-1])
			return
		}
		versions.Banned = append(versions.Banned, bans...)
		r.tell(ctx, "banned %s", model.BannedVersions(bans))
	})
}
