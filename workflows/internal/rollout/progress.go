package rollout

import (
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	publishEvery = time.Second
	// The memo holds samples, with short reasons. The report has it all.
	sampleSize   = 10
	sampleReason = 400
	// controlsReported keeps an approval in the report of a run with many skips after it.
	controlsReported = 200
)

// board is what the rollout shows, and whether that is behind. It goes by a count
// of changes, since no command may depend on whether a sentence differs.
type board struct {
	hold, shownHold hold
	changes, shown  int
	// unverifiedDue says that the memo lacks an unverified cluster, and unverifiedStale that it has one too many.
	unverifiedDue, unverifiedStale bool
	// nextAt is the earliest time for the next publication.
	nextAt time.Time
}

// touch notes that there is something new to show.
func (b *board) touch() { b.changes++ }

func last[T any](items []T, n int) []T { return slices.Clone(items[max(0, len(items)-n):]) }

// publish shows what has changed, at most once in publishEvery.
func (r *rollout) publish(ctx workflow.Context) {
	r.keepUnverified(ctx, false)
	b, now := &r.board, workflow.Now(ctx)
	switch {
	case b.changes == b.shown && b.hold.sameAs(b.shownHold):
		return
	case now.Before(b.nextAt) && !r.eventsPileUp(ctx):
		r.wakeAt(ctx, b.nextAt, "publish progress")
		return
	}
	b.shown, b.shownHold, b.nextAt = b.changes, b.hold, now.Add(publishEvery)
	progress := r.progress()
	progress.UpdatedAt, progress.Estimate = now, r.estimate(now, progress.Waves)
	r.show(ctx, progress)
}

// show puts progress where it can be read with no worker, and where the Web UI looks.
func (r *rollout) show(ctx workflow.Context, progress model.Progress) {
	r.keepUnverified(ctx, true)
	flow.UpsertMemo(ctx, map[string]any{model.ProgressMemo: progress})
	r.Unpublished = 0
	workflow.SetCurrentDetails(ctx, details(progress))
}

func (r *rollout) progress() model.Progress {
	p := model.Progress{
		Name: r.in.Fleet.Name, StartedAt: r.StartedAt, Counts: r.counts(), Code: r.Code,
		Outages: r.Outages, Warnings: last(r.Warnings, sampleSize), Controls: last(r.Controls, sampleSize), Events: r.Events,
	}
	p.Phase, p.Reason = r.phase(p.Counts)
	p.PutBacks = r.putBacks()
	p.Emergency = r.in.Request.Emergency
	if r.in.Rollback != nil {
		p.RollsBack = r.in.Rollback.Of
	}
	if r.Undoing != nil {
		for _, ban := range r.Undoing.Banned {
			p.Banned = append(p.Banned, model.Ban{Provider: ban.Provider, Addon: ban.Addon, Version: ban.Version})
		}
	}
	for w, counts := range r.waveCounts() {
		wave := r.wave(w)
		p.Waves = append(p.Waves, model.WaveProgress{
			Name: wave.Name, Counts: counts, Current: w == r.Wave && !r.closed, Approval: wave.Approval, ApprovedBy: r.Approvals[wave.Name],
			SecondPerson: wave.SecondPerson,
		})
	}
	stuck := r.sample(nil, func(m *member) bool { return m.State == model.Running && len(m.Stuck) > 0 })
	p.Running = r.sample(stuck, func(m *member) bool { return m.State == model.Running && len(m.Stuck) == 0 })
	for _, state := range []model.State{model.Failed, model.Stopped, model.SetAside, model.Blocked} {
		p.Problems = r.sample(p.Problems, func(m *member) bool { return m.State == state })
	}
	if h := r.board.hold; h.shut() {
		p.Waiting = model.Wait{Code: h.code, Reason: r.waitsFor(h), Until: h.until, HaltsAt: r.deadline(h)}
	} else if aside := p.Counts.SetAside; p.Phase == model.Rolling && p.Counts.Running == 0 && aside > 0 {
		p.Waiting = model.Wait{Code: model.CodeSetAside, Reason: onlySetAside(p.Name, aside, r.lastTry(r.Members))}
	}
	p.Briefing = r.awaitedApproval()
	return p
}

// sample tops reports up to sampleSize with the members that fit.
func (r *rollout) sample(reports []model.ClusterReport, fits func(*member) bool) []model.ClusterReport {
	for _, m := range r.Members {
		if len(reports) < sampleSize && fits(m) {
			report := r.clusterReport(m)
			report.Reason = text.Clip(report.Reason, sampleReason)
			reports = append(reports, report)
		}
	}
	return reports
}

func (r *rollout) clusterReport(m *member) model.ClusterReport {
	c := m.Cluster
	return model.ClusterReport{
		Provider: c.Provider, Account: c.Account, ID: c.ID, Name: c.Name, WorkflowID: m.workflowID(),
		Wave: r.wave(m.Wave).Name, State: m.State, Reason: m.Reason, RetryAt: m.RetryAt,
		PutBack: model.PutBack{State: m.PutBack.State, Reason: text.Clip(m.PutBack.Reason, sampleReason)},
	}
}

func (r *rollout) phase(counts model.Counts) (model.Phase, string) {
	switch {
	case r.closed && r.HaltedBefore:
		return model.Halted, r.Reason
	case r.closed && r.Stop != "":
		return r.Stop, r.Reason
	case r.closed && counts.Failed+counts.Blocked+len(r.Outages) > 0:
		return model.Incomplete, strings.Join(append([]string{counts.Words()}, r.Outages...), "; ")
	case r.closed:
		return model.Succeeded, ""
	case r.Stop != "":
		return model.Stopping, r.Reason
	case !r.Listed:
		return model.Listing, ""
	case counts.Unread > 0:
		return model.Surveying, ""
	}
	return model.Rolling, ""
}

// estimate adds up the rounds of clusters and the soaks that are left. There is none during a wait for a person or a window.
func (r *rollout) estimate(now time.Time, waves []model.WaveProgress) time.Time {
	each := r.ClusterTimes.typical()
	heldUp := r.board.hold.shut() && r.board.hold.code != model.CodeSoaking
	if each == 0 || r.Stop != "" || heldUp {
		return time.Time{}
	}
	var left, soak time.Duration
	for w := r.Wave; w < len(waves); w++ {
		counts := waves[w].Counts
		if counts.Open() > 0 {
			// On average, a running cluster is half done.
			halves := time.Duration(2*counts.Open() - counts.Running)
			left += soak + max(each*halves/time.Duration(2*r.Limits.Concurrency[w]), each*min(halves, 2)/2)
			soak = time.Duration(r.wave(w).Soak)
		} else if s := r.Soaks[w]; s != nil {
			soak = max(s.Until.Sub(now), 0)
		}
	}
	return now.Add(left)
}

func (r *rollout) report(ctx workflow.Context) model.Report {
	report := model.Report{Progress: r.progress()}
	report.Progress.UpdatedAt, report.Progress.Controls = workflow.Now(ctx), last(r.Controls, controlsReported)
	for _, m := range r.Members {
		cluster := r.clusterReport(m)
		cluster.Changes, cluster.Notes, cluster.RetryAt = m.Changes, r.Plans[m.Plan].Notes, time.Time{}
		cluster.Checks, cluster.PutBack = m.Checks, m.PutBack
		report.Clusters = append(report.Clusters, cluster)
	}
	return report
}
