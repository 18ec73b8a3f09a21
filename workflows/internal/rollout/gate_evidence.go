package rollout

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// evidenceGate holds the next wave if the current one had work, and changed no cluster.
func evidenceGate(r *Roster, q question) hold {
	w := q.wave - 1
	owing := r.owing(w)
	if len(owing) == 0 {
		return hold{}
	}
	h := hold{code: model.CodeNoEvidence, wave: w, member: owing[0], detail: owing[0].Reason}
	// A cluster that is still being tried has its own time limit.
	if !r.HeldSince.IsZero() && !slices.ContainsFunc(owing, func(m *member) bool { return m.State == model.SetAside }) {
		h.haltsAt = r.HeldSince.Add(r.Policy.RetryFor)
	}
	return h
}

// owing lists the clusters that a wave with no evidence could not change. For a wave
// with a count, those include the later ones that would have been its canaries.
func (r *Roster) owing(w int) []*member {
	wave := r.wave(w)
	if r.Excused[wave.Name] != "" || slices.ContainsFunc(r.Members, func(m *member) bool { return m.Wave == w && m.isEvidence() }) {
		return nil
	}
	return r.where(func(m *member) bool {
		belongs := m.Wave == w || m.Wave > w && wave.Count.Value > 0 && m.Waves&(1<<w) != 0
		return belongs && !m.Excused && (m.State == model.Blocked || m.State == model.Failed || m.State == model.SetAside)
	})
}
