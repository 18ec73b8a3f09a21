package rollout

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

const soakBatch = 100

// soaksIn lists the waves whose soaks a cluster is evidence for: its own and, for a canary,
// the one that it was taken from. That wave's soak holds even if it is left with no cluster.
func (r *Roster) soaksIn(m *member) []int {
	if !m.isEvidence() {
		return nil
	}
	return slices.DeleteFunc(slices.Compact([]int{m.Wave, r.homeOf(m)}), func(w int) bool { return r.wave(w).Soak == 0 })
}

// owesSoak has the cluster soak in full, from when its wave is next asked about.
func (r *Roster) owesSoak(m *member) {
	for _, w := range r.soaksIn(m) {
		r.Soaks[w] = &soak{}
	}
}

// tendSoak begins a wave's soak, and reads its clusters whenever that is due.
func (r *rollout) tendSoak(ctx workflow.Context, w int) {
	s, now := r.Soaks[w], workflow.Now(ctx)
	if s.Until.IsZero() {
		length := time.Duration(r.wave(w).Soak)
		s.Until, r.news = now.Add(length), true
		s.scheduleRead(now, length)
		r.tell(ctx, "wave %s: soaking for %s", r.wave(w).Name, length)
	}
	if s.reading || now.Before(s.ReadAt) {
		return
	}
	s.reading = true
	r.errand(r.reading, func(ctx workflow.Context) {
		r.readSoak(ctx, w, s)
		s.reading = false
	})
}

func (s *soak) scheduleRead(now time.Time, length time.Duration) {
	s.ReadAt = now.Add(min(max(length/4, 5*time.Second), 2*time.Minute))
	if now.Before(s.Until) && s.ReadAt.After(s.Until) {
		s.ReadAt = s.Until
	}
}

// readSoak halts the rollout on a cluster that is seen to be wrong. One that cannot be read fails nothing, and passes nothing.
func (r *rollout) readSoak(ctx workflow.Context, w int, s *soak) {
	began, vouched := workflow.Now(ctx), true
	soaking := r.where(func(m *member) bool { return slices.Contains(r.soaksIn(m), w) })
	for len(soaking) > 0 && r.Stop == "" {
		var batch []*member
		batch, soaking = takeBatch(soaking, soakBatch)
		for i, read := range r.readSoaking(ctx, batch) {
			m := batch[i]
			if read.Verdict == model.Lost {
				r.halt(ctx, model.CodeSoakFailed, failedSoak(m, r.wave(w).Name, read.Reason))
				r.failInSoak(ctx, m, read.Reason)
			}
			if read.Verdict != model.Reached {
				vouched, s.Doubt = false, m.Cluster.Name+": "+read.Reason
			}
		}
	}
	now := workflow.Now(ctx)
	switch s.PassedAt = (time.Time{}); {
	case began.Before(s.Until):
	case vouched && r.Stop == "":
		s.PassedAt, s.Doubt, s.DoubtSince = now, "", time.Time{}
	default:
		s.DoubtSince, s.DoubtedAt = cmp.Or(s.DoubtSince, now), now
		r.board.touch()
	}
	s.scheduleRead(now, time.Duration(r.wave(w).Soak))
	if began.Before(s.Until) && !now.Before(s.Until) {
		s.ReadAt = now
	}
}

// failInSoak leaves a cluster that is being tried again to its own workflow's result.
func (r *rollout) failInSoak(ctx workflow.Context, m *member, reason string) {
	if m.State != model.Running {
		r.conclude(ctx, m, model.Failed, "in the soak, "+reason)
	}
}

func (r *rollout) readSoaking(ctx workflow.Context, batch []*member) []model.Polled {
	in, known := model.Soak{Settings: model.SettingsTable{}}, map[string]int{}
	for _, m := range batch {
		changed := r.changedOn(m, in.Settings)
		key := model.Fingerprint(changed)
		if _, found := known[key]; !found {
			known[key], in.Changed = len(in.Changed), append(in.Changed, changed)
		}
		in.Clusters = append(in.Clusters, model.SoakCluster{Cluster: m.Cluster, Changed: known[key]})
	}
	var reads []model.Polled
	call := r.batchCall(flow.QueueOf(ctx, batch[0].Cluster), "soak: read "+text.Count(len(batch), "cluster"))
	if err := workflow.ExecuteActivity(call.On(ctx), flow.Do.ReadSoak, in).Get(ctx, &reads); err != nil {
		return slices.Repeat([]model.Polled{{Verdict: model.Underway, Reason: "it cannot be read: " + store.Message(err)}}, len(batch))
	}
	return reads
}

// changedOn lists the wishes that came true on a cluster, each at the version that it was left at. Their settings go into the table.
func (r *Roster) changedOn(m *member, settings model.SettingsTable) model.Wishes {
	planned, wishes := r.Plans[m.Plan], model.Wishes{SettingsKeys: map[string]string{}}
	for i, result := range m.Changes {
		switch {
		case !m.vouches(i):
		case i >= len(planned.Addons):
			wishes.Pools = append(wishes.Pools, planned.Pools[i-len(planned.Addons)].Wish)
		default:
			change := planned.Addons[i]
			if change.Route != model.Remove {
				change.Wish.Version = result.Version
			}
			wishes.Addons, wishes.SettingsKeys[change.Wish.Name] = append(wishes.Addons, change.Wish), change.SettingsKey
			settings.Share(r.Settings, change.SettingsKey)
		}
	}
	return wishes
}
