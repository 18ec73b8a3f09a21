package rollout

import (
	"slices"
	"time"

	"github.com/refit/refit/internal/model"
)

// evidenceShelfLife is how long a soak's last read can open the next wave. After
// a longer wait, as for an approval, its clusters are read once more.
const evidenceShelfLife = 5 * time.Minute

// soak is the wait after a wave, during which its clusters have to stay as they were left.
type soak struct {
	// Until is zero until the soak has begun.
	Until  time.Time `json:"until,omitzero"`
	ReadAt time.Time `json:"readAt,omitzero"`
	// PassedAt is when the last read ended, if it began after Until and vouched for every cluster.
	PassedAt time.Time `json:"passedAt,omitzero"`
	// Doubt says why the reads since DoubtSince did not. Before Until, only a check's doubt counts.
	Doubt      string    `json:"doubt,omitempty"`
	DoubtSince time.Time `json:"doubtSince,omitzero"`
	// DoubtedAt is when the last of those reads ended.
	DoubtedAt time.Time `json:"doubtedAt,omitzero"`
	// Extended is how much time has not counted, because a check was in doubt.
	Extended time.Duration `json:"extended,omitempty"`
	// Streaks holds, by cluster key, the checks that are in doubt.
	Streaks map[string][]model.Streak `json:"streaks,omitempty"`

	reading bool
}

// soakGate holds a wave until the earlier ones have soaked, a cluster that joined one of them late included.
// Clusters with a night of their own begin on fresh evidence too.
func soakGate(r *Roster, q question) hold {
	begun := func() bool {
		return slices.ContainsFunc(r.Members, func(m *member) bool { return m.placed() && r.hoursOf(m) == hours{q.wave, q.selected} })
	}
	latest := true
	for w := q.wave - 1; w >= 0; w-- {
		s := r.Soaks[w]
		if s == nil {
			continue
		}
		if s.PassedAt.IsZero() || latest && q.now.Sub(s.PassedAt) > evidenceShelfLife && !begun() {
			return s.hold(w, q.now, r.Policy.RetryFor)
		}
		latest = false
	}
	return hold{}
}

func (s *soak) hold(w int, now time.Time, retryFor time.Duration) hold {
	if s.DoubtSince.IsZero() {
		return hold{code: model.CodeSoaking, wave: w, until: s.Until, askAgain: s.ReadAt}
	}
	h := hold{code: model.CodeSoakUnknown, wave: w, detail: s.Doubt, askAgain: s.ReadAt}
	// Only a fresh doubt halts. The time may have run out in a pause, with nothing read.
	if haltsAt := s.DoubtSince.Add(retryFor - s.Extended); now.Before(haltsAt) || !s.DoubtedAt.Before(haltsAt) {
		h.haltsAt = haltsAt
	}
	return h
}

// longInDoubt reports whether the soak's time is up, and more than a passing fault keeps it from ending.
func (s *soak) longInDoubt(now time.Time) bool {
	return !s.DoubtSince.IsZero() && !now.Before(s.Until) && s.DoubtedAt.Sub(s.DoubtSince) >= time.Minute
}
