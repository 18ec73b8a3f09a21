package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// list lists the accounts and selects the clusters.
func (r *rollout) list(ctx workflow.Context) {
	if !r.ListAt.IsZero() {
		r.heed(ctx, hold{code: model.CodeOutage, detail: strings.Join(r.Outages, "; "), askAgain: r.ListAt})
	}
	if r.listing || workflow.Now(ctx).Before(r.ListAt) {
		return
	}
	r.listing = true
	r.errand(ctx, func(ctx workflow.Context) {
		var found model.Discovered
		call := flow.Call{Step: "list the clusters and read the catalog", Queue: flow.Queue(ctx), Priority: flow.ReadPriority, Within: max(r.Policy.RetryFor, longestBatch)}
		in := model.RolloutInput{Fleet: r.in.Fleet, OneCluster: r.in.OneCluster, Saved: r.in.Saved}
		err := r.discover(call.On(r.reading), in).Get(ctx, &found)
		r.listing, r.Features = false, cmp.Or(found.Features, r.Features)
		r.board.touch()
		switch {
		case r.Stop != "":
		case err != nil:
			r.halt(ctx, model.CodeOutage, "the clusters could not be listed: "+store.Message(err))
		case r.listsAgain(ctx, found.Inventory):
		case found.Refusal != "":
			r.Stop, r.Reason = model.Invalid, found.Refusal
		default:
			r.enlist(ctx, found)
		}
	})
}

// listsAgain has a scheduled run wait out an outage, since nobody is there to run it again.
func (r *rollout) listsAgain(ctx workflow.Context, inventory model.Inventory) bool {
	now := workflow.Now(ctx)
	waited := now.Sub(r.StartedAt)
	if !r.in.Scheduled || !inventory.Transient || waited >= r.Policy.RetryFor {
		return false
	}
	r.Outages, r.ListAt = inventory.Outages, now.Add(retryDelay(waited, r.Policy.RetryFor))
	return true
}

// retryDelay grows with the time already waited, and ends the last wait at retryFor.
func retryDelay(waited, retryFor time.Duration) time.Duration {
	return max(min(max(waited/4, 5*time.Second), 2*time.Minute, retryFor-waited), time.Second)
}

func (r *rollout) enlist(ctx workflow.Context, found model.Discovered) {
	selection := found.Inventory.Selection
	r.Listed, r.staged = true, false
	r.Sources, r.Outages = found.Inventory.Sources, found.Inventory.Outages
	r.Wishes, r.Settings, r.Warnings = selection.Wishes, orEmpty(found.Settings), selection.Warnings
	r.Coverage, r.HeadStart = selection.Coverage, found.HeadStart && flow.Format(ctx) >= 3
	if r.HeadStart {
		r.SlowUntil = workflow.Now(ctx).Add(headStartLead)
	}

	consents := map[string]int{}
	confirmed := r.in.Consents()
	if confirmed != nil {
		r.Consents = []model.Consent{{}}
	}
	for _, consent := range confirmed {
		for _, key := range consent.Clusters {
			consents[key] = len(r.Consents)
		}
		consent.Clusters = nil
		r.Consents = append(r.Consents, consent)
	}
	stuck := map[string][]model.StuckReport{}
	for _, report := range found.Stuck {
		stuck[report.Cluster] = append(stuck[report.Cluster], report)
	}
	for _, selected := range selection.Clusters {
		key := selected.Cluster.Key()
		m := &member{Selected: selected, State: model.Unread, Consent: consents[key], Abandoned: found.Abandoned[key], Spare: found.Spare[key], Stuck: stuck[key]}
		m.Unfinished = r.HeadStart && slices.Contains(found.Unfinished, key)
		if len(m.Stuck) > 0 {
			m.StuckSince = workflow.Now(ctx)
		}
		if reason := selection.Blocked[key]; reason != "" {
			m.State, m.Reason = model.Blocked, reason
		}
		r.Members = append(r.Members, m)
	}
	r.inherit(found.Unverified)
	r.stage(ctx)
	r.tell(ctx, "selected %s", text.Count(len(r.Members), "cluster"))
	for _, warning := range r.Warnings {
		r.warn(ctx, warning)
	}
	if r.Features.Indexed {
		if err := workflow.UpsertTypedSearchAttributes(ctx, store.RolloutAttribute.ValueSet(r.in.Fleet.Name)); err != nil {
			workflow.GetLogger(ctx).Warn("could not set a search attribute", "error", err)
		}
	}
}
