package rollout

import (
	"time"

	"github.com/refit/refit/internal/model"
)

// deadline is about when a hold halts the rollout. It goes further than haltsAt,
// which is unset while a cluster that could open the gate is still being tried.
func (r *Roster) deadline(h hold) time.Time {
	if h.code != model.CodeNoEvidence || !h.haltsAt.IsZero() || r.HeldSince.IsZero() {
		return h.haltsAt
	}
	return latest(r.HeldSince.Add(r.Policy.RetryFor), r.lastTry(r.owing(h.wave)))
}

// lastTry is when the last of the members that are set aside is given up, if each may be tried when it is due.
func (r *Roster) lastTry(members []*member) (at time.Time) {
	for _, m := range members {
		if m.State == model.SetAside && !m.RetryAt.IsZero() {
			at = latest(at, m.RetryAt.Add(r.Policy.RetryFor-m.Waited))
		}
	}
	return at
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
