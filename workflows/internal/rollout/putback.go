package rollout

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// This file is the rollout's part in onFailure: rollback. A cluster that fails under its own workflow is put
// back by that workflow. One that fails in a soak gets a workflow for that alone, which only its wave's concurrency holds.

func (r *rollout) putsBack() bool { return r.in.Fleet.Rollout.OnFailure == fleet.OnFailureRollback }

// failed is true too of a cluster that still runs because it is being put back.
func (m *member) failed() bool { return m.State == model.Failed || m.PutBack.State != "" }

// owesPutBack is true of a cluster that failed in a soak, until the workflow that puts it back starts.
func (m *member) owesPutBack() bool {
	return m.PutBack.State == model.GoingBack && m.State != model.Running
}

// withOnFailure adds to a cluster's input what it needs to be put back.
func (r *rollout) withOnFailure(in model.ClusterInput, m *member) model.ClusterInput {
	if !r.putsBack() {
		return in
	}
	in.OnFailure = &model.OnFailure{Patience: r.Policy.RetryFor, Earlier: model.Wrote(m.Changes), Recheck: m.owesRecheck()}
	for _, change := range in.Addons {
		if change.Wish.Reinstall == fleet.Allow {
			in.OnFailure.Reinstalls = append(in.OnFailure.Reinstalls, change.Wish.Name)
		}
	}
	if m.PutBack.State == model.GoingBack {
		in.Addons, in.Pools, in.OnFailure.Soak = nil, nil, &m.PutBack.Failure
	}
	return in
}

// putBackAfterSoak decides what becomes of a cluster that has just failed its soak.
func (r *rollout) putBackAfterSoak(ctx workflow.Context, m *member, soaked model.Soaked) {
	if !r.putsBack() {
		return
	}
	tried := plan.Tried{Addons: r.Plans[m.Plan].Addons, Written: model.Wrote(m.Changes)}
	failure := flow.Decide(ctx, func() *model.Failure { return tried.FailureInSoak(soaked, r.Wishes[m.Wishes].Checks, m.Reason) })
	if failure == nil {
		m.PutBack = model.PutBack{State: model.LeftAsIs, Reason: model.NothingSeenToFail}
		if soaked.Drifted {
			m.PutBack.Reason = "someone else has changed the cluster since this rollout did"
		}
		return
	}
	m.PutBack, m.Waited = model.PutBack{State: model.GoingBack, Failure: *failure}, 0
}

// tendPutBacks adds the bans and starts the workflows that are owed. After an abort no workflow begins.
func (r *rollout) tendPutBacks(ctx workflow.Context) {
	if !r.putsBack() {
		return
	}
	r.banFailedVersions(ctx)
	going := len(r.where(func(m *member) bool { return m.PutBack.State == model.GoingBack && m.State == model.Running }))
	for i, m := range r.Members {
		switch {
		case !m.owesPutBack():
		case r.Stop == model.Aborted:
			r.giveUpPutBack(ctx, m, model.AbortedBeforePutBack)
		case m.RetryAt.After(workflow.Now(ctx)):
			r.wakeAt(ctx, m.RetryAt, "try again to put back the clusters that are locked")
		case going < r.Limits.Concurrency[m.Wave]: // one check can fail a whole wave, whose add-ons must not all be down at once
			going++
			r.startPutBack(ctx, i)
		}
	}
}

func (r *rollout) startPutBack(ctx workflow.Context, i int) {
	m, now := r.Members[i], workflow.Now(ctx)
	ticket := fmt.Sprintf("%d@%d/back", i, now.UnixNano())
	m.State, m.Since, m.RetryAt, m.Ticket, m.Guest, m.watched = model.Running, now, time.Time{}, ticket, false, true
	r.board.touch()
	r.errand(ctx, func(ctx workflow.Context) {
		switch lock := lookUpLock(ctx, m.Cluster); {
		case r.Stop == model.Interrupted:
		case r.Stop == model.Aborted:
			r.giveUpPutBack(ctx, m, model.AbortedBeforePutBack)
		case lock.Problem != "":
			r.delayPutBack(ctx, m, lock.Problem)
		case lock.Holder != "":
			r.delayPutBack(ctx, m, "locked by "+lock.Holder)
		default:
			r.startChild(ctx, m, ticket)
		}
	})
}

// delayPutBack waits for the cluster's lock, for retryFor at most.
func (r *rollout) delayPutBack(ctx workflow.Context, m *member, reason string) {
	if m.Waited >= r.Policy.RetryFor {
		r.giveUpPutBack(ctx, m, triedFor(reason, r.Policy.RetryFor))
		return
	}
	delay := retryDelay(m.Waited, r.Policy.RetryFor)
	m.State, m.Ticket, m.PutBack.Reason = model.Failed, "", reason
	m.RetryAt, m.Waited = workflow.Now(ctx).Add(delay), m.Waited+delay
	r.board.touch()
}

// takeFailing counts a failure as soon as it is known, so that no other cluster starts on a budget that is spent.
func (r *rollout) takeFailing(ctx workflow.Context, result model.ClusterResult) {
	for _, m := range r.where(func(m *member) bool { return m.Ticket == result.Ticket }) {
		if m.PutBack.Reason = ""; m.PutBack.State == "" {
			r.noteFailure(ctx, m, result)
			r.tell(ctx, "%s: failed, and is being put back: %s", m.Cluster.Name, m.Reason)
			r.spendBudget(ctx, m)
		}
	}
}

func (r *rollout) noteFailure(ctx workflow.Context, m *member, result model.ClusterResult) {
	r.takeChecked(m, result)
	r.learn(ctx, m, result)
	m.Reason, m.PutBack = result.Reason, result.PutBack
}

// takePutBack is takeResult for a cluster that has failed under onFailure: rollback.
func (r *rollout) takePutBack(ctx workflow.Context, m *member, result model.ClusterResult) {
	if m.PutBack.State == "" {
		r.noteFailure(ctx, m, result)
	}
	if result.PutBack.State == "" {
		r.giveUpPutBack(ctx, m, "its workflow was terminated or reset on the way back")
		return
	}
	m.PutBack = result.PutBack
	r.concludePutBack(ctx, m)
}

func (r *rollout) giveUpPutBack(ctx workflow.Context, m *member, reason string) {
	m.PutBack.State, m.PutBack.Reason, m.Ticket, m.RunID = model.NotBack, reason, "", ""
	r.concludePutBack(ctx, m)
}

// concludePutBack leaves the cluster failed, whatever came of its way back.
func (r *rollout) concludePutBack(ctx workflow.Context, m *member) {
	if m.PutBack.State != model.LeftAsIs {
		m.Reason = m.PutBack.Failure.Reason
	}
	r.conclude(ctx, m, model.Failed, m.Reason)
	r.tell(ctx, "%s: %s", m.Cluster.Name, m.PutBack)
	if m.PutBack.State == model.IsBack {
		m.Unverified = false
	}
	r.acquit(m)
	// The closing message has the count of any more.
	if summary := r.putBacks(); m.troubled() && summary.Failed+summary.Unverified <= sampleSize {
		r.announce(ctx, model.Message{
			Event: model.EventNotBack, Text: "needs a person: " + m.Cluster.Name + ": " + m.PutBack.String(),
			Details: []string{"It had failed: " + text.Clip(m.Reason, sampleReason)},
			Cluster: m.Cluster.Name, Wave: r.wave(m.Wave).Name, Reason: m.PutBack.Reason,
		})
	}
}

func (m *member) troubled() bool {
	return m.PutBack.State == model.NotBack || m.PutBack.State == model.BackUnverified
}

func (r *Roster) putBacks() model.PutBacks {
	summary := model.PutBacks{Banned: r.FailedVersions.Banned}
	for _, m := range r.Members {
		switch m.PutBack.State {
		case model.IsBack:
			summary.Back++
		case model.BackUnverified:
			summary.Unverified++
		case model.NotBack:
			summary.Failed++
		}
		if m.troubled() && len(summary.Troubled) < sampleSize {
			summary.Troubled = append(summary.Troubled, m.Cluster.Name)
		}
	}
	return summary
}

// describeWork says what a cluster's workflow is for.
func (r *Roster) describeWork(m *member) string {
	if m.PutBack.State == model.GoingBack {
		return "put back, after its soak"
	}
	return describePlan(r.Plans[m.Plan])
}

// whatWasPutBack goes on from the closing message's first sentence.
func whatWasPutBack(summary model.PutBacks) string {
	if sentence := summary.String(); sentence != "" {
		return ". onFailure: " + sentence
	}
	return ""
}

// owesAftermath reports whether a cluster has yet to start back, or a version to be banned.
func (r *Roster) owesAftermath() bool {
	return slices.ContainsFunc(r.Members, (*member).owesPutBack) || len(r.bansOwed()) > 0
}
