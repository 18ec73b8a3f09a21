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
	var waves []int
	switch {
	case m.Excused:
	case m.isEvidence():
		waves = slices.Compact([]int{m.Wave, r.homeOf(m)})
	case m.Recheck && !m.Unverified && m.State != model.Failed:
		// An earlier run wrote to it, in any of the waves that could have taken it.
		for w := range r.homeOf(m) + 1 {
			if m.Waves&(1<<w) != 0 {
				waves = append(waves, w)
			}
		}
	}
	return slices.DeleteFunc(waves, func(w int) bool { return r.wave(w).Soak == 0 })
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

// round is what one read of all of a soak's clusters came to.
type round struct {
	began time.Time
	// doubted says that some cluster was not vouched for, and doubt why.
	doubted bool
	doubt   string
	// streaks is the soak's Streaks from now on, and interval how soon their checks want to be read again.
	streaks  map[string][]model.Streak
	interval time.Duration
}

// readSoak halts the rollout on a cluster that is seen to be wrong. One that cannot be read fails nothing, and passes nothing.
func (r *rollout) readSoak(ctx workflow.Context, w int, s *soak) {
	read := round{began: workflow.Now(ctx), streaks: map[string][]model.Streak{}}
	soaking := r.where(func(m *member) bool { return slices.Contains(r.soaksIn(m), w) })
	stalled, sweeps := map[string]bool{}, false
	for len(soaking) > 0 && (r.Stop == "" || sweeps && r.sweeping()) {
		var batch []*member
		batch, soaking = takeBatch(soaking, soakBatch)
		for i, soaked := range r.readSoaking(ctx, s, batch, stalled) {
			read.add(batch[i], soaked)
			if len(soaked.Streaks) > 0 {
				r.doubt(batch[i])
			}
			if soaked.Verdict == model.Lost {
				if r.Stop == "" && r.putsBack() {
					r.sweeps, sweeps = r.sweeps+1, true
				}
				r.halt(ctx, model.CodeSoakFailed, failedSoak(batch[i], r.wave(w).Name, soaked.Reason))
				r.failInSoak(ctx, batch[i], soaked)
				r.news = r.news || sweeps
			}
		}
	}
	if sweeps {
		r.sweeps--
	}
	if r.Stop == "" {
		s.take(read, workflow.Now(ctx), time.Duration(r.wave(w).Soak))
	}
	if !s.PassedAt.IsZero() {
		for _, m := range r.Members {
			r.acquit(m)
		}
	}
	if read.doubted {
		r.board.touch()
	}
}

func (r *Roster) sweeping() bool { return r.sweeps > 0 && r.Stop == model.Halted }

func (r *round) add(m *member, soaked model.Soaked) {
	if soaked.Verdict != model.Reached {
		r.doubted, r.doubt = true, m.Cluster.Name+": "+soaked.Reason
	}
	if len(soaked.Streaks) > 0 {
		r.streaks[m.Cluster.Key()] = soaked.Streaks
		r.interval = min(cmp.Or(r.interval, soaked.Interval), cmp.Or(soaked.Interval, r.interval))
	}
}

// take passes the soak only on a round that began after its end, and vouches for every cluster.
func (s *soak) take(read round, now time.Time, length time.Duration) {
	s.PassedAt, s.Streaks, s.Doubt = time.Time{}, read.streaks, read.doubt
	if len(read.streaks) == 0 && !s.DoubtSince.IsZero() && s.DoubtSince.Before(s.Until) {
		// The time for which a check was in doubt does not count.
		unknown := now.Sub(s.DoubtSince)
		s.Until, s.Extended, s.DoubtSince = s.Until.Add(unknown), s.Extended+unknown, time.Time{}
	}
	over := !read.began.Before(s.Until)
	switch {
	case len(read.streaks) > 0, read.doubted && over:
		s.DoubtSince, s.DoubtedAt = cmp.Or(s.DoubtSince, now), now
	case over:
		s.PassedAt, s.DoubtSince = now, time.Time{}
	}
	s.scheduleRead(now, length)
	if read.interval > 0 {
		s.ReadAt = earliest(s.ReadAt, now.Add(read.interval))
	} else if !over && !now.Before(s.Until) {
		s.ReadAt = now
	}
}

// failInSoak leaves a cluster that is being tried again to its own workflow's result.
func (r *rollout) failInSoak(ctx workflow.Context, m *member, soaked model.Soaked) {
	if m.State == model.Running {
		return
	}
	for _, streak := range soaked.Streaks {
		m.Checks = append(slices.DeleteFunc(m.Checks, func(c model.Reading) bool { return c.Subject == streak.Last.Subject }), streak.Last)
	}
	r.conclude(ctx, m, model.Failed, "in the soak, "+soaked.Reason)
	r.doubt(m)
	m.Unverified = r.Wishes[m.Wishes].Checked()
	r.putBackAfterSoak(ctx, m, soaked)
}

// readSoaking asks no more of an account that has stalled in this round, as each of its batches would wait out its whole time.
func (r *rollout) readSoaking(ctx workflow.Context, s *soak, batch []*member, stalled map[string]bool) []model.Soaked {
	in, known := model.Soak{Settings: model.SettingsTable{}}, map[string]int{}
	for _, m := range batch {
		changed := r.changedOn(m, in.Settings)
		key := model.Fingerprint(changed)
		if _, found := known[key]; !found {
			known[key], in.Changed = len(in.Changed), append(in.Changed, changed)
		}
		in.Clusters = append(in.Clusters, model.SoakCluster{Cluster: m.Cluster, Changed: known[key], Streaks: s.Streaks[m.Cluster.Key()]})
	}
	call := r.batchCall(flow.QueueOf(ctx, batch[0].Cluster), "soak: read "+text.Count(len(batch), "cluster"))
	if stalled[call.Queue] {
		return unread(in, "its account did not answer in time")
	}
	var reads []model.Soaked
	began := workflow.Now(ctx)
	if err := workflow.ExecuteActivity(call.On(ctx), flow.Do.ReadSoak, in).Get(ctx, &reads); err != nil {
		reads = unread(in, store.Message(err))
	}
	stalled[call.Queue] = flow.Format(ctx) >= 3 && workflow.Now(ctx).Sub(began) > call.Within/2 &&
		!slices.ContainsFunc(reads, func(read model.Soaked) bool { return read.Verdict != model.Underway })
	return reads
}

func unread(in model.Soak, why string) (reads []model.Soaked) {
	for _, c := range in.Clusters {
		read := model.Soaked{Verdict: model.Underway, Reason: "it cannot be read: " + why}
		for _, check := range in.Changed[c.Changed].Checks {
			unknown := model.Reading{Subject: model.CheckSubject(check.Name), Verdict: model.CheckUnknown, Code: model.CodeUnreachable, Reason: read.Reason}
			read.Streaks = append(read.Streaks, model.Streak{Last: unknown, Count: 1})
		}
		reads = append(reads, read)
	}
	return reads
}

// changedOn lists the wishes that came true on a cluster, each at the version that it was left at. Their settings go into the table.
func (r *Roster) changedOn(m *member, settings model.SettingsTable) model.Wishes {
	planned, wishes := r.Plans[m.Plan], model.Wishes{Checks: r.Wishes[m.Wishes].Checks, SettingsKeys: map[string]string{}}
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
