package rollout

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// tagReads is how it goes with finding out which clusters the freezes with tags cover.
type tagReads struct {
	// Problem says why the reads from Since to TriedAt left some cluster's tags unknown.
	Problem string    `json:"problem,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	TriedAt time.Time `json:"triedAt,omitzero"`
	RetryAt time.Time `json:"retryAt,omitzero"`

	// reading counts the accounts that are being listed.
	reading int
}

// mayBeCovered reports whether it takes the cluster's tags to tell.
func (m *member) mayBeCovered(f freeze) bool {
	_, known := m.Covered[f.key]
	return len(f.Tags) > 0 && !known
}

func (r *Roster) tagsHold(q question, f freeze) hold {
	tags := r.Guardrails.Tags
	h := hold{code: model.CodeTagsUnknown, wave: q.wave, member: q.member, detail: f.Name, askAgain: tags.RetryAt}
	// Only a fresh failure halts. The time may have run out in a pause, with nothing read.
	if haltsAt := tags.Since.Add(r.Policy.RetryFor); !tags.Since.IsZero() && (q.now.Before(haltsAt) || !tags.TriedAt.Before(haltsAt)) {
		h.haltsAt = haltsAt
	}
	return h
}

// lackingTags lists the clusters that have yet to end, and that a freeze may cover.
func (r *Roster) lackingTags(freezes []freeze) []*member {
	return r.where(func(m *member) bool {
		return (m.State == model.Pending || m.State == model.SetAside || m.State == model.Running) && slices.ContainsFunc(freezes, m.mayBeCovered)
	})
}

// readTags lists each account that has such a cluster, once.
func (r *rollout) readTags(ctx workflow.Context) {
	tags, freezes := &r.Guardrails.Tags, r.Guardrails.inForce
	if tags.reading > 0 || workflow.Now(ctx).Before(tags.RetryAt) {
		return
	}
	var problem string
	for lacking := r.lackingTags(freezes); len(lacking) > 0; {
		var batch []*member
		batch, lacking = takeBatch(lacking, len(lacking))
		tags.reading++
		r.errand(ctx, func(ctx workflow.Context) {
			own := r.readCoverage(ctx, batch, freezes)
			problem = cmp.Or(own, problem)
			if tags.reading--; tags.reading == 0 {
				r.concludeTags(ctx, freezes, problem)
			}
		})
	}
}

// readCoverage returns why it left some of the account's clusters unknown, if it did.
func (r *rollout) readCoverage(ctx workflow.Context, members []*member, freezes []freeze) (problem string) {
	first := members[0].Cluster
	query := model.FreezeQuery{Provider: first.Provider, Account: first.Account}
	for _, f := range freezes {
		query.Freezes = append(query.Freezes, f.Freeze)
	}
	var coverage model.Covered
	call := r.batchCall(flow.QueueOf(ctx, first), "read the tags in "+first.Provider+" account "+first.Account)
	if err := workflow.ExecuteActivity(call.On(r.reading), flow.Do.FindCovered, query).Get(ctx, &coverage); err != nil {
		return store.Message(err)
	}
	for _, m := range members {
		covering, listed := coverage.Freezes[m.Cluster.Key()]
		if !listed && coverage.Problem == "" && m.waiting() {
			r.conclude(ctx, m, model.Blocked, "its account no longer lists it, so a freeze with tags may cover it; if it still exists, run the rollout again")
		}
		if !listed {
			problem = cmp.Or(coverage.Problem, m.Cluster.Name+" is no longer listed")
			continue
		}
		m.Covered = orEmpty(m.Covered)
		for _, f := range freezes {
			m.Covered[f.key] = slices.Contains(covering, f.key)
		}
	}
	r.staged = false
	return problem
}

func (r *rollout) concludeTags(ctx workflow.Context, freezes []freeze, problem string) {
	tags, now := &r.Guardrails.Tags, workflow.Now(ctx)
	r.board.touch()
	if len(r.lackingTags(freezes)) == 0 {
		*tags = tagReads{}
		return
	}
	tags.Problem, tags.Since, tags.TriedAt = problem, cmp.Or(tags.Since, now), now
	tags.RetryAt = now.Add(retryDelay(now.Sub(tags.Since), r.Policy.RetryFor))
}

func (r *rollout) tagsUnknown(h hold) string {
	sentence := "freeze " + h.detail + " may cover " + h.member.Cluster.Name + ", whose tags "
	if r.Guardrails.Tags.Problem == "" {
		return sentence + "are being read"
	}
	return sentence + "cannot be read: " + r.Guardrails.Tags.Problem
}
