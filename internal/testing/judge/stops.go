package judge

import (
	"net/http"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// checkAbort lets through only the writes that finish what would be left in half.
func (r *run) checkAbort() {
	for _, m := range r.members {
		for i, w := range m.writes {
			if happened(r.Aborted, w.At.Add(-r.Lag)) && !m.finishes(w, m.writes[:i]) && !r.goesBack(m, i) {
				r.object(AbortStopsHarm, w, "sent this %s %s after its abort", w.Operation, w.At.Sub(r.Aborted).Round(time.Millisecond))
			}
		}
	}
}

func (m *member) finishes(w simulator.Write, earlier []simulator.Write) bool {
	switch w.Operation {
	case simulator.OpDisable:
		return false
	case simulator.OpPool, simulator.OpNode:
		return slices.ContainsFunc(earlier, func(e simulator.Write) bool { return e.Applied && e.Pool == w.Pool })
	}
	last := m.lastApplied(w.Addon, w.At)
	return last.Operation == simulator.OpDisable && !m.removalAsked(w.Addon) ||
		slices.ContainsFunc(earlier, func(e simulator.Write) bool { return e.Applied && e.Companion && e.At.After(last.At) })
}

// lastApplied is the last thing that happened to the add-on before that time.
func (t *trial) lastApplied(addon string, before time.Time) (last simulator.Write) {
	for _, e := range t.history(addon, "") {
		if e.Applied && e.At.Before(before) {
			last = e
		}
	}
	return last
}

// checkStuck finds a cluster that was started while an add-on of another could not be brought back.
func (r *run) checkStuck() {
	for _, stuck := range r.members {
		for _, refusal := range stuck.writes {
			if r.suspects[idOf(refusal)] == 1 && stuck.noWayBack(refusal) {
				r.checkNoneStarted(stuck, refusal)
			}
		}
	}
}

func (r *run) checkNoneStarted(stuck *member, refusal simulator.Write) {
	for _, m := range r.members {
		if len(m.writes) == 0 {
			continue
		}
		first := m.writes[0]
		stillOff := stuck.lastApplied(refusal.Addon, first.At).At.Before(refusal.At)
		if stillOff && first.At.After(refusal.At.Add(r.Lag)) && !r.skipped(stuck.cluster.Name, first.At) {
			r.object(GatesFailClosed, first, "wrote to it while %s was stuck on %s", refusal.Addon, stuck.cluster.Name)
		}
	}
}

// noWayBack reports whether the cloud refused to enable the version that had been disabled.
func (m *member) noWayBack(w simulator.Write) bool {
	if w.Operation != simulator.OpEnable || w.Status != http.StatusBadRequest {
		return false
	}
	disable := m.lastApplied(w.Addon, w.At)
	return disable.Operation == simulator.OpDisable && disable.Before.Version == w.Version
}
