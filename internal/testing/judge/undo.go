package judge

import "github.com/refit/refit/internal/simulator"

// checkNothingUndone finds a change that the run took back although it had not failed.
func (r *run) checkNothingUndone() {
	for _, m := range r.members {
		for _, w := range m.writes {
			wanted := m.wishFor(w).Version
			if wanted == "" || w.Before.Version != wanted || w.Before.Health == simulator.Critical || w.Before.Health == simulator.Warning {
				continue
			}
			last := m.lastApplied(w.Addon, w.At)
			own := r.spans(last.At) && (last.Operation == simulator.OpEnable || last.Operation == simulator.OpUpdate)
			if own && (w.Operation == simulator.OpDisable || w.Operation == simulator.OpUpdate && w.Version != wanted) {
				r.object(UnknownUndoesNothing, w, "took back version %s, which was %s", wanted, w.Before.Health)
			}
		}
	}
}
