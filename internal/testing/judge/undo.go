package judge

import (
	"maps"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// checkNothingUndone finds a change that the run took back although the cloud had shown it no failure.
func (r *run) checkNothingUndone() {
	for _, m := range r.members {
		for i, w := range m.writes {
			switch {
			case !r.undoes(m, i), unhealthy(w.Before):
			case w.Before.Busy():
				r.object(UnknownUndoesNothing, w, "took back version %s, which was %s", w.Before.Version, w.Before.Health)
			case r.PutsBack && r.shownFailing(m, w.At):
			case w.Pool != "":
				r.object(UnknownUndoesNothing, w, "took back its change to the pool, with nothing seen to fail")
			default:
				r.object(UnknownUndoesNothing, w, "took back version %s, which was %s", w.Before.Version, w.Before.Health)
			}
		}
	}
}

func unhealthy(a simulator.Addon) bool {
	return a.Health == simulator.Critical || a.Health == simulator.Warning
}

// undoes reports whether write i begins to take back what the run itself had brought about.
func (r *run) undoes(m *member, i int) bool {
	w := m.writes[i]
	first := m.writes[slices.IndexFunc(m.writes, func(e simulator.Write) bool { return e.Addon == w.Addon && e.Pool == w.Pool })]
	if w.Pool != "" {
		labels := w.Labels != nil && maps.Equal(w.Labels, first.PoolBefore.Labels) && !maps.Equal(w.Labels, w.PoolBefore.Labels)
		taints := w.Taints != nil && slices.Equal(w.Taints, first.PoolBefore.Taints) && !slices.Equal(w.Taints, w.PoolBefore.Taints)
		return w.Operation == simulator.OpPool && first.Request != w.Request && (labels || taints)
	}
	wanted, last := m.wishFor(w).Version, m.lastApplied(w.Addon, w.At)
	if wanted == "" || !r.spans(last.At) || last.Operation != simulator.OpEnable && last.Operation != simulator.OpUpdate {
		return false
	}
	// A route's stop on the way counts too, once it is left for the version that the run found.
	backwards := w.Version == first.Before.Version && w.Version != w.Before.Version
	if w.Operation == simulator.OpUpdate {
		return w.Version != wanted && (w.Before.Version == wanted || backwards)
	}
	return w.Operation == simulator.OpDisable && w.Before.Version == wanted
}

// shownFailing reports whether, by then, a change of the run had turned unhealthy, or a check had been
// answered with a failure. What is stale, partial, refused or unanswered shows nothing.
func (r *run) shownFailing(m *member, by time.Time) bool {
	var changed time.Time
	for i, w := range m.writes {
		if !w.At.Before(by) || !w.Applied {
			continue
		}
		if unhealthy(w.Before) && r.undoes(m, i) || unhealthy(w.After) && happened(w.Settles, by) {
			return true
		}
		if changed.IsZero() {
			changed = slices.MaxFunc([]time.Time{w.At, w.Settles}, time.Time.Compare)
		}
	}
	return m.turnedUnhealthy(changed, by) || slices.ContainsFunc(m.Reads, func(read simulator.Read) bool {
		return read.Failing && read.ClusterID == m.cluster.ID && read.At.After(changed) && read.At.Before(by) &&
			slices.ContainsFunc(r.Checks, func(check ClusterCheck) bool { return check.asked(read) })
	})
}

// turnedUnhealthy reports whether a wished add-on went wrong by itself in that time, at the wished version.
func (m *member) turnedUnhealthy(from, to time.Time) bool {
	return slices.ContainsFunc(m.log, func(w simulator.Write) bool {
		return w.Operation == simulator.OpDrift && w.At.After(from) && w.At.Before(to) && unhealthy(w.After) && w.After.Version == m.wishFor(w).Version
	})
}

// goesBack reports whether write i belongs to a way back that could have begun before the abort.
func (r *run) goesBack(m *member, i int) bool {
	for j := range i + 1 {
		if r.PutsBack && r.undoes(m, j) {
			return r.shownFailing(m, r.Aborted.Add(r.Lag))
		}
	}
	return false
}
