package v1

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

const (
	publishEvery = time.Second
	// The memo holds samples, with short reasons. The report has it all.
	sampleSize   = 10
	eventsKept   = 20
	sampleReason = 400
)

// tell adds a line to the rollout's story.
func (r *rollout) tell(ctx workflow.Context, format string, args ...any) {
	event := model.Event{Number: 1, At: workflow.Now(ctx), Text: text.Clip(fmt.Sprintf(format, args...), sampleReason)}
	if len(r.Events) > 0 {
		event.Number += r.Events[len(r.Events)-1].Number
	}
	r.Events = append(last(r.Events, eventsKept-1), event)
}

func last[T any](items []T, n int) []T { return slices.Clone(items[max(0, len(items)-n):]) }

// publish shows what has changed, at most once in publishEvery.
func (r *rollout) publish(ctx workflow.Context) {
	now := workflow.Now(ctx)
	if now.Before(r.publishAt) {
		r.wakeAt(ctx, r.publishAt, "publish progress")
		return
	}
	progress := r.progress()
	if reflect.DeepEqual(progress, r.published) { //workflowcheck:ignore no map is compared
		return
	}
	r.published, r.publishAt = progress, now.Add(publishEvery)
	progress.UpdatedAt, progress.Estimate = now, r.estimate(now, progress.Waves)
	r.show(ctx, progress)
}

// show puts progress where it can be read with no worker, and where the Web UI looks.
func (r *rollout) show(ctx workflow.Context, progress model.Progress) {
	upsertMemo(ctx, map[string]any{model.ProgressMemo: progress})
	workflow.SetCurrentDetails(ctx, details(progress))
}

func (r *rollout) progress() model.Progress {
	r.assign()
	p := model.Progress{
		Name: r.in.Fleet.Name, StartedAt: r.StartedAt, Counts: r.counts(), Waiting: r.waiting,
		Outages: r.Outages, Warnings: last(r.Warnings, sampleSize), Controls: last(r.Controls, sampleSize), Events: r.Events,
	}
	p.Phase, p.Reason = r.phase(p.Counts)
	for w, counts := range r.waveCounts() {
		wave := r.waves[w]
		p.Waves = append(p.Waves, model.WaveProgress{
			Name: wave.Name, Counts: counts, Current: w == r.Wave && !r.Closed, Approval: wave.Approval, ApprovedBy: r.Approvals[wave.Name],
		})
	}
	stuck := r.sample(nil, func(m *member) bool { return m.State == model.Running && m.Reason != "" })
	p.Running = r.sample(stuck, func(m *member) bool { return m.State == model.Running && m.Reason == "" })
	for _, state := range []model.State{model.Failed, model.Stopped, model.SetAside, model.Blocked} {
		p.Problems = r.sample(p.Problems, func(m *member) bool { return m.State == state })
	}
	if aside := p.Counts.SetAside; p.Waiting.Reason == "" && p.Phase == model.Rolling && p.Counts.Running == 0 && aside > 0 {
		p.Waiting.Reason = text.Count(aside, "cluster") + " set aside, to be tried again; `starter skip` gives up on one"
	}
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
		Provider: c.Provider, Account: c.Account, ID: c.ID, Name: c.Name, WorkflowID: model.ClusterID(c),
		Wave: r.waves[m.Wave].Name, State: m.State, Reason: m.Reason, RetryAt: m.RetryAt,
	}
}

func (r *rollout) phase(counts model.Counts) (model.Phase, string) {
	switch {
	case r.Closed && r.HaltedBefore:
		return model.Halted, r.Reason
	case r.Closed && r.Stop != "":
		return r.Stop, r.Reason
	case r.Closed && counts.Failed+counts.Blocked+len(r.Outages) > 0:
		return model.Incomplete, strings.Join(append([]string{describeCounts(counts)}, r.Outages...), "; ")
	case r.Closed:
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
	heldUp := r.waiting.Reason != "" && (r.Soak == nil || r.Soak.Passed)
	if each == 0 || r.Stop != "" || heldUp {
		return time.Time{}
	}
	var left, soak time.Duration
	for w := r.Wave; w < len(waves); w++ {
		counts := waves[w].Counts
		if counts.Open() > 0 {
			// On average, a running cluster is half done.
			halves := time.Duration(2*counts.Open() - counts.Running)
			left += soak + max(each*halves/time.Duration(2*r.concurrency(w)), each*min(halves, 2)/2)
			soak = time.Duration(r.waves[w].Soak)
		} else if w == r.Wave && r.Soak != nil {
			soak = max(r.Soak.Until.Sub(now), 0)
		}
	}
	return now.Add(left)
}

func (r *rollout) report(ctx workflow.Context) model.Report {
	report := model.Report{Progress: r.progress()}
	report.Progress.UpdatedAt = workflow.Now(ctx)
	for _, m := range r.Members {
		cluster := r.clusterReport(m)
		cluster.Changes, cluster.Notes, cluster.RetryAt = m.Changes, r.Plans[m.Plan].Notes, time.Time{}
		report.Clusters = append(report.Clusters, cluster)
	}
	return report
}
