package rollout

import "github.com/refit/refit/internal/model"

func pauseGate(r *Roster, _ question) hold {
	if r.PausedBy == "" {
		return hold{}
	}
	return hold{code: model.CodePaused, detail: r.PausedBy}
}

// approvalGate guards a wave and all that follows it, even if that wave has nothing to do itself.
func approvalGate(r *Roster, q question) hold {
	for w, wave := range r.Policy.Waves[:q.wave+1] {
		if wave.Approval && r.Approvals[wave.Name] == "" {
			return hold{code: model.CodeApproval, wave: w}
		}
	}
	return hold{}
}

func earlierApprovalGate(r *Roster, q question) hold {
	q.wave--
	return approvalGate(r, q)
}
