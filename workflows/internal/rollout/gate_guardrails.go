package rollout

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// guardrailGate holds a cluster that a shared freeze covers, or may.
func guardrailGate(r *Roster, q question) hold {
	m, g := q.member, &r.Guardrails
	if !g.kept || r.bringsBack(m) {
		return hold{}
	}
	if h := rulesGate(r, q); h.shut() {
		return h
	}
	if f := g.covering(m); f != nil {
		return hold{code: model.CodeFrozen, wave: q.wave, member: m, detail: f.words, until: f.Until, askAgain: f.Until}
	}
	if i := slices.IndexFunc(g.inForce, m.mayBeCovered); i >= 0 {
		return r.tagsHold(q, g.inForce[i])
	}
	return hold{}
}

// rulesGate is shut until the shared rules have been read.
func rulesGate(r *Roster, q question) hold {
	switch g := &r.Guardrails; {
	case !g.kept:
	case g.Version == "":
		return hold{code: model.CodeFirst} // the read is on its way, and brings the loop back
	case g.Unknown != "":
		return hold{code: model.CodeRulesUnknown, wave: q.wave, detail: g.Unknown, haltsAt: cmp.Or(g.UnknownSince, q.now).Add(r.Policy.RetryFor)}
	}
	return hold{}
}

// maySurvey waits for the rules, without whose bans no cluster can be planned.
func (r *rollout) maySurvey(ctx workflow.Context) bool {
	h := rulesGate(r.Roster, question{now: workflow.Now(ctx)})
	if h.code != model.CodeFirst {
		r.heed(ctx, h)
	}
	return !h.shut()
}

// heedGuardrails is heed's part for the holds of these gates.
func (r *rollout) heedGuardrails(ctx workflow.Context, h hold) {
	switch g := &r.Guardrails; h.code {
	case model.CodeFrozen:
		r.announceOnce(ctx, string(h.code)+":"+g.covering(h.member).key, h)
	case model.CodeRulesUnknown:
		g.UnknownSince = cmp.Or(g.UnknownSince, workflow.Now(ctx))
		r.announceOnce(ctx, string(h.code), h)
	case model.CodeTagsUnknown:
		if r.readTags(ctx); !g.Tags.Since.IsZero() {
			r.announceOnce(ctx, string(h.code), h)
		}
	}
}

// covering is the freeze that is known to hold the cluster for longest, if any is.
func (g *guardrails) covering(m *member) *freeze {
	for i, f := range g.inForce {
		if len(f.Tags) == 0 || m.Covered[f.key] {
			return &g.inForce[i]
		}
	}
	return nil
}

// bringsBack is true of a cluster with a disabled add-on, until its workflow has had one turn to enable that alone.
func (r *Roster) bringsBack(m *member) bool {
	restores := func(change model.AddonChange) bool { return change.Route == model.Restore }
	return !m.Held && (len(m.Stuck)+len(m.Abandoned) > 0 || slices.ContainsFunc(r.Plans[m.Plan].Addons, restores))
}

// frozenBehind counts the current wave's frozen clusters if later waves may go on without them, as they do without
// one that is set aside. That takes other evidence from the wave, and a later cluster that is not frozen itself.
func (r *Roster) frozenBehind() int {
	g := &r.Guardrails
	if len(g.inForce) == 0 ||
		!slices.ContainsFunc(r.Members, func(m *member) bool { return r.belongs(m, r.Wave) && m.isEvidence() }) ||
		!slices.ContainsFunc(r.Members, func(m *member) bool {
			return m.Wave > r.Wave && m.waiting() && g.covering(m) == nil && !slices.ContainsFunc(g.inForce, m.mayBeCovered)
		}) {
		return 0
	}
	return len(r.where(func(m *member) bool {
		return m.Wave == r.Wave && m.State == model.Pending && !m.Suspect && g.covering(m) != nil
	}))
}
