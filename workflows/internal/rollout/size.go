package rollout

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	// largestPayload leaves room under Temporal's 2 MiB for encryption, and a failure's wrapping.
	largestPayload = 2<<20 - 64<<10
	shortReason    = 160
)

// inputSize is about how large a cluster's input is. Only its settings can make it large.
func (r *Roster) inputSize(m *member) int {
	settings := model.SettingsTable{}
	for _, change := range r.Plans[m.Plan].Addons {
		settings.Share(r.Settings, change.SettingsKey)
	}
	return settings.Size()
}

// fits reports whether Temporal would take the value. The answer is recorded, as it depends on words.
func fits[T any](ctx workflow.Context, value T) bool {
	return flow.Decide(ctx, func() bool {
		payload, err := new(codec.Codec).DataConverter().ToPayload(value)
		return err == nil && len(payload.GetData()) <= largestPayload
	})
}

// fitToCarry makes the roster small enough to continue as new. If it cannot, the rollout halts in this run.
func (r *rollout) fitToCarry(ctx workflow.Context) bool {
	if fits(ctx, r.next()) {
		return true
	}
	if r.shed(); fits(ctx, r.next()) {
		return true
	}
	r.halt(ctx, model.CodeTooLarge, "the rollout's state is over Temporal's limit of 2 MiB; run it again, or split the fleet file")
	r.Code, r.news = model.CodeTooLarge, true
	return false
}

// shed drops the details of what has been done, which each cluster's own workflow still has.
func (r *Roster) shed() {
	for _, m := range r.Members {
		m.Reason, m.Checks = text.Clip(m.Reason, shortReason), nil
		m.PutBack.Changes, m.PutBack.Checks = nil, nil
		for i, change := range m.Changes {
			m.Changes[i] = model.ChangeResult{Subject: change.Subject, State: change.State, Code: change.Code, Version: change.Version}
			m.Changes[i].Record = model.Record{Wrote: change.Record.Wrote, Found: change.Record.Found, Left: change.Record.Left}
			if change.Run != (model.Execution{}) { // its soak may yet put it back
				m.Changes[i].Run, m.Changes[i].Record = change.Run, change.Record
			}
		}
	}
}

// fittedReport is the report, with as much detail as Temporal takes.
func (r *rollout) fittedReport(ctx workflow.Context) model.Report {
	report := r.report(ctx)
	if fits(ctx, report) {
		return report
	}
	r.shed()
	if report = r.report(ctx); fits(ctx, report) {
		return report
	}
	for i := range report.Clusters {
		report.Clusters[i].PutBack = model.PutBack{State: report.Clusters[i].PutBack.State}
		report.Clusters[i].Reason, report.Clusters[i].Changes, report.Clusters[i].Notes = "", nil, nil
	}
	return report
}
