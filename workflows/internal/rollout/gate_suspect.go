package rollout

import "github.com/refit/refit/internal/model"

// suspectGate has what an earlier run left unhealthy decided before any other cluster is spent.
func suspectGate(_ *Roster, q question) hold {
	if q.load.suspects[q.wave] > 0 && !q.member.Suspect && !q.member.owesRecheck() {
		return hold{code: model.CodeFirst}
	}
	return hold{}
}

// brokenGate holds everything for a suspect whose own state keeps it from being tried. The
// change may be what broke it, and another canary in its place would be the next to break.
func brokenGate(r *Roster, _ question) hold {
	for _, m := range r.Members {
		if !m.BrokenSince.IsZero() && (m.State == model.SetAside || m.State == model.Blocked) {
			return hold{code: model.CodeSuspect, member: m, detail: m.Reason, haltsAt: m.BrokenSince.Add(r.Policy.RetryFor)}
		}
	}
	return hold{}
}
