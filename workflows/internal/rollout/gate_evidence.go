package rollout

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// evidenceGate holds the next wave if the current one had work, and changed no cluster.
// While an account cannot be listed, nobody knows that a wave had none.
func evidenceGate(r *Roster, q question) hold {
	w := q.wave - 1
	if r.Excused[r.wave(w).Name] != "" || slices.ContainsFunc(r.Members, func(m *member) bool { return r.belongs(m, w) && m.isEvidence() }) {
		return hold{}
	}
	h, owing := hold{code: model.CodeNoEvidence, wave: w}, r.owing(w)
	switch {
	case len(owing) > 0:
		h.member, h.detail = owing[0], describeOutcome(owing[0])
	case len(r.Outages) > 0:
		h.detail = r.Outages[0]
	default:
		return hold{}
	}
	// A cluster that is still being tried has its own time limit.
	if !r.HeldSince.IsZero() && !slices.ContainsFunc(owing, func(m *member) bool { return m.State == model.SetAside }) {
		h.haltsAt = r.HeldSince.Add(r.Policy.RetryFor)
	}
	return h
}

// belongs counts a canary for the wave that it was taken from too.
func (r *Roster) belongs(m *member, w int) bool { return m.Wave == w || r.homeOf(m) == w }

// owing lists the clusters that a wave could not change. For a wave with a
// count, those include the later ones that would have been its canaries.
func (r *Roster) owing(w int) []*member {
	return r.where(func(m *member) bool {
		candidate := m.Wave > w && r.wave(w).Count.Value > 0 && m.Waves&(1<<w) != 0
		return (r.belongs(m, w) || candidate) && !m.Excused && (m.State == model.Blocked || m.State == model.Failed || m.State == model.SetAside)
	})
}
