package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// stage is a wave with the clusters that it took, in the order of their first writes.
type stage struct {
	Wave
	members []*member
}

// checkWaves holds each cluster's first write against the gates in front of it.
func (r *run) checkWaves() {
	stages := r.stages()
	for k, own := range stages {
		for _, m := range own.members {
			if len(m.writes) == 0 {
				continue
			}
			if why := r.shutGate(stages, k, m.writes[0].At); why != "" {
				r.object(GatesFailClosed, m.writes[0], "wrote to it %s", why)
			}
		}
	}
}

// shutGate says why no cluster of stage k could start at that time, or nothing.
func (r *run) shutGate(stages []*stage, k int, at time.Time) string {
	for j, s := range stages[:k+1] {
		if s.Approval && !happened(s.Approved, at) {
			return "before wave " + s.Name + " was approved"
		}
		if j == k || r.excused(s, at) {
			continue
		}
		if why := r.lacksEvidence(s, firstWrite(stages[j+1:]), at); why != "" {
			return why
		}
	}
	return ""
}

// excused reports whether a wave had no work, or the operator skipped it all.
func (r *run) excused(s *stage, at time.Time) bool {
	return r.skipped(s.Name, at) || !slices.ContainsFunc(s.members, func(m *member) bool { return !r.skipped(m.cluster.Name, at) })
}

// lacksEvidence wants one cluster that was changed and soaked, and a full soak of each that began before the wave was left.
func (r *run) lacksEvidence(s *stage, left, at time.Time) string {
	why := "before wave " + s.Name + " had changed a cluster"
	vouched := false
	for _, m := range s.members {
		changed, ok := r.changedAt(m, at)
		if !ok || slices.Contains(r.GaveUp, m.cluster.Name) || r.skipped(m.cluster.Name, at) {
			continue
		}
		switch soaked, unproven := changed.Add(s.Soak), r.unproven(m, s.Soak, at); {
		case soaked.After(at):
			why = fmt.Sprintf("with %s of the soak of %s to go", soaked.Sub(at).Round(time.Millisecond), m.cluster.Name)
		case !m.asWished(soaked):
			why = "although " + m.cluster.Name + " was not as asked at the end of its soak"
		case unproven != "":
			why = "although " + unproven
		default:
			vouched = true
			continue
		}
		if len(m.writes) > 0 && m.writes[0].At.Before(left.Add(-r.Lag)) {
			return why
		}
	}
	if vouched {
		return ""
	}
	return why
}

// changedAt is when the cluster came to be as wished, if it had by then.
func (r *run) changedAt(m *member, by time.Time) (at time.Time, changed bool) {
	at = r.lastSettling(m, by)
	if at.IsZero() {
		at = by // someone else may have changed it
	}
	return at, !at.After(by) && m.asWished(at)
}

// lastSettling is when the last change that the run had made to the cluster by then was over.
func (r *run) lastSettling(m *member, by time.Time) (last time.Time) {
	for _, w := range m.log {
		if w.Applied && w.Operation != simulator.OpDrift && r.spans(w.At) && w.At.Before(by) && m.concerns(w) {
			last = slices.MaxFunc([]time.Time{last, w.At, w.Settles}, time.Time.Compare)
		}
	}
	return last
}

func firstWrite(stages []*stage) (first time.Time) {
	for _, s := range stages {
		for _, m := range s.members {
			if len(m.writes) > 0 && !happened(first, m.writes[0].At) {
				first = m.writes[0].At
			}
		}
	}
	return first
}

// stages gives each cluster that had work the earliest wave that could have taken it.
func (r *run) stages() []*stage {
	var stages []*stage
	for _, wave := range append(slices.Clip(r.Waves), Wave{Name: "rest"}) {
		stages = append(stages, &stage{Wave: wave})
	}
	var written, unwritten []*member
	for _, m := range r.members {
		if len(m.writes) > 0 {
			written = append(written, m)
		} else if !m.asWished(r.From) {
			unwritten = append(unwritten, m)
		}
	}
	slices.SortStableFunc(written, func(a, b *member) int { return a.writes[0].At.Compare(b.writes[0].At) })
	for _, m := range slices.Concat(written, unwritten) {
		for i, s := range stages {
			if s.selects(m) && (s.Count == 0 || len(m.writes) == 0 || r.takesAsCanary(stages[i:], m)) {
				s.members = append(s.members, m)
				break
			}
		}
	}
	return stages
}

func (w Wave) selects(m *member) bool {
	return w.Clusters == nil || slices.Contains(w.Clusters, m.cluster.Name)
}

// takesAsCanary reports whether the first stage had a free place, or a reason to make one.
func (r *run) takesAsCanary(stages []*stage, m *member) bool {
	at := m.writes[0].At
	var canaries int
	var tried []string
	for _, other := range stages[0].members {
		_, changed := r.changedAt(other, at)
		if (changed || r.lastSettling(other, at).After(at)) && !slices.Contains(r.GaveUp, other.cluster.Name) {
			canaries++
			tried = append(tried, r.changes(other)...)
		}
	}
	untried := slices.ContainsFunc(r.changes(m), func(change string) bool { return !slices.Contains(tried, change) })
	return canaries < stages[0].Count || untried && !guarded(stages[1:], m)
}

// changes names what the cluster needed: an add-on with its target and route, or a pool with its wanted set.
func (r *run) changes(m *member) (names []string) {
	for _, c := range m.unmetAt(r.From) {
		var route string
		if at := slices.IndexFunc(m.writes, func(w simulator.Write) bool { return w.Addon == c.Addon && w.Pool == c.Pool }); at >= 0 {
			route = m.writes[at].Operation
		}
		names = append(names, fmt.Sprint(m.cluster.Cloud, c.subject(), route, c.Version, c.Absent, c.Settings, c.Labels, c.Taints))
	}
	return names
}

// guarded reports whether an approval or a soak stands in front of the cluster's own wave among these.
func guarded(stages []*stage, m *member) bool {
	for _, s := range stages {
		if s.Count == 0 && s.selects(m) {
			return s.Approval
		}
		if s.Approval || s.Soak > 0 {
			return true
		}
	}
	return false
}
