package v1

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

const soakBatch = 100

// soak is the wait after a wave, during which its clusters have to stay healthy.
type soak struct {
	Until  time.Time `json:"until"`
	ReadAt time.Time `json:"readAt"`
	// Doubt says why the last read did not vouch for every cluster.
	Doubt  string `json:"doubt,omitempty"`
	Passed bool   `json:"passed,omitempty"`
}

// soaked reports whether the current wave has had its soak, and otherwise carries it on.
func (r *rollout) soaked(ctx workflow.Context) bool {
	wave, now := r.waves[r.Wave], workflow.Now(ctx)
	if wave.Soak == 0 || r.Soak != nil && r.Soak.Passed {
		return true
	}
	soaking := slices.DeleteFunc(slices.Clone(r.Members), func(m *member) bool { return m.Wave != r.Wave || !m.Touched || m.State == model.Failed })
	if len(soaking) == 0 {
		return true
	}
	if r.Soak == nil {
		r.Soak = &soak{Until: now.Add(time.Duration(wave.Soak))}
		r.scheduleSoakRead(now)
		r.tell(ctx, "wave %s: soaking for %s", wave.Name, time.Duration(wave.Soak))
	}

	r.waiting = model.Wait{Reason: "wave " + wave.Name + " is soaking", Until: r.Soak.Until}
	if r.Soak.Doubt != "" && !now.Before(r.Soak.Until) {
		r.waiting = model.Wait{Reason: "wave " + wave.Name + " cannot end its soak: " + r.Soak.Doubt}
	}
	r.wakeAt(ctx, r.Soak.ReadAt, "soak")
	if !r.soakRead && !now.Before(r.Soak.ReadAt) {
		r.soakRead = true
		r.errand(ctx, func(ctx workflow.Context) {
			r.readSoak(ctx, r.Soak, soaking)
			r.soakRead = false
		})
	}
	return false
}

func (r *rollout) scheduleSoakRead(now time.Time) {
	r.Soak.ReadAt = now.Add(min(max(time.Duration(r.waves[r.Wave].Soak)/4, 5*time.Second), 2*time.Minute))
	if now.Before(r.Soak.Until) && r.Soak.ReadAt.After(r.Soak.Until) {
		r.Soak.ReadAt = r.Soak.Until
	}
}

// readSoak passes the soak only on a read that began after its end and vouches for every cluster.
func (r *rollout) readSoak(ctx workflow.Context, s *soak, soaking []*member) {
	if s == nil {
		return // the rest of the rollout was skipped meanwhile
	}
	name, overtime := r.waves[r.Wave].Name, workflow.Now(ctx).Sub(s.Until)
	outOfTime := overtime > cmp.Or(time.Duration(r.in.Fleet.Rollout.RetryFor), defaultRetryFor)
	doubt := ""
	for len(soaking) > 0 && r.Stop == "" {
		var batch []*member
		batch, soaking = takeBatch(soaking, soakBatch)
		for i, read := range r.readSoaking(ctx, batch) {
			m := batch[i]
			switch {
			case read.Verdict == model.Lost, read.Verdict != model.Reached && outOfTime:
				r.halt(ctx, fmt.Sprintf("%s failed the soak of wave %s: %s", m.Cluster.Name, name, read.Reason))
				r.conclude(ctx, m, model.Failed, "in the soak, "+read.Reason)
			case read.Verdict != model.Reached:
				doubt = m.Cluster.Name + ": " + read.Reason
			}
		}
	}
	s.Doubt, s.Passed = doubt, overtime >= 0 && doubt == "" && r.Stop == ""
	if r.Soak == s {
		r.scheduleSoakRead(workflow.Now(ctx))
	}
}

func (r *rollout) readSoaking(ctx workflow.Context, batch []*member) []model.Polled {
	in := make([]model.Soaking, len(batch))
	for i, m := range batch {
		in[i] = model.Soaking{Cluster: m.Cluster, Changed: changedBy(r.Plans[m.Plan], m.Changes)}
	}
	var reads []model.Polled
	step := batching(ctx, r.queueOf(ctx, batch[0].Cluster), "soak: read "+text.Count(len(batch), "cluster"))
	if err := workflow.ExecuteActivity(step, do.CheckSoaking, in).Get(ctx, &reads); err != nil {
		return slices.Repeat([]model.Polled{{Verdict: model.Underway, Reason: store.Message(err)}}, len(batch))
	}
	return reads
}

// changedBy lists the wishes that came true, and have to stay so.
func changedBy(planned model.Plan, results []model.ChangeResult) model.Wishes {
	changed := func(subject string) bool {
		return slices.ContainsFunc(results, func(r model.ChangeResult) bool { return r.Subject == subject && r.State == model.Changed })
	}
	var wishes model.Wishes
	for _, change := range planned.Addons {
		if changed(change.Wish.Name) && change.Route != model.Remove {
			wishes.Addons = append(wishes.Addons, change.Wish)
		}
	}
	for _, change := range planned.Pools {
		if changed(change.Subject()) {
			wishes.Pools = append(wishes.Pools, change.Wish)
		}
	}
	return wishes
}
