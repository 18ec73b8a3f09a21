package rollout

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// mostRechecks is how many clusters are read at once that have nothing to be written.
const mostRechecks = 50

// recheckGate has a cluster that an earlier run wrote to, and that has not passed its checks since,
// go first and alone. Whatever the failure budget, no other is spent until it has passed, or is skipped.
func recheckGate(r *Roster, q question) hold {
	m, first := q.member, q.load.recheck
	switch {
	case len(m.Stuck)+len(m.Abandoned) > 0: // no check holds the return of a disabled add-on
		return hold{}
	case m.owesRecheck() && q.load.running > 0:
		return hold{code: model.CodeFirst}
	case first == nil, m.owesRecheck() && first.State != model.Failed:
		return hold{}
	}
	h := hold{code: model.CodeUnverified, member: first, detail: first.Reason}
	switch first.State {
	case model.Failed:
		h.haltsAt = q.now
	case model.Blocked:
		h.haltsAt = r.StartedAt.Add(r.Policy.RetryFor)
	}
	return h
}

func (m *member) owesRecheck() bool {
	return m.Recheck && m.Unverified && m.State != model.Skipped && !m.Excused
}

// readsOnly reports whether the cluster's turn is for its checks alone. No gate of a wave holds that.
func (m *member) readsOnly() bool { return m.owesRecheck() && (!m.Needy || m.ReadFirst) }

// firstRecheck is the cluster that the others have to wait for, and one that has failed before any other.
func (r *Roster) firstRecheck() (first *member) {
	for _, m := range r.Members {
		if m.owesRecheck() && (m.readsOnly() || m.Wave <= r.Wave) && (first == nil || m.State == model.Failed) {
			first = m
		}
	}
	return first
}

// needsReadFirst is true of a cluster whose own changes wait behind other clusters', unless they are new and may mend it.
func (r *Roster) needsReadFirst(m *member) bool {
	if !m.owesRecheck() || !m.Needy || m.ReadFirst || m.Wave <= r.Wave || m.State != model.Pending {
		return false
	}
	planned, written := r.Plans[m.Plan], r.Unverified[m.Cluster.Key()].Trials
	for i, trial := range planned.Trials() {
		if !slices.Contains(written, trial) && (i >= len(planned.Addons) || planned.Addons[i].Route != model.Await) {
			return false
		}
	}
	return slices.ContainsFunc(r.Members, func(other *member) bool { return other.Wave < m.Wave && other.Needy && other.waiting() })
}
