package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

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

// mayApprove takes a second person's word only if both people are known, and differ.
func (r *rollout) mayApprove(c model.Control) error {
	name, err := r.approvable(c.Target)
	needsAnother := slices.ContainsFunc(r.Policy.Waves, func(w fleet.Wave) bool { return w.Name == name && w.SecondPerson })
	if err != nil || !needsAnother || r.Approvals[name] != "" {
		return err
	}
	switch starter, approver := strings.TrimSpace(r.in.Request.By), strings.TrimSpace(c.By); {
	case starter == "":
		return fmt.Errorf("wave %s needs a second person, but the run does not say who started it: abort it, and start it with `starter apply` or `starter schedule set`", name)
	case approver == "":
		return fmt.Errorf("wave %s needs a second person, so the approval has to say who gives it, in `by`", name)
	case !strings.EqualFold(starter, approver):
		return nil
	case r.in.Scheduled:
		return fmt.Errorf("wave %s needs a second person, and %s set or triggered this schedule: ask someone else to approve it", name, starter)
	default:
		return fmt.Errorf("wave %s needs a second person, and %s started this run: ask someone else to approve it", name, starter)
	}
}
