package rollout

import (
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// guardrails is what a rollout knows of the shared rules. It may be behind, since each
// Cluster workflow asks again before it writes, and one that is held has the rollout read them anew.
type guardrails struct {
	// Version is empty until they have been read.
	Version string         `json:"version,omitempty"`
	Freezes []model.Freeze `json:"freezes,omitempty"`
	// Unknown says why they cannot be read, which has held a cluster since UnknownSince.
	Unknown      string    `json:"unknown,omitempty"`
	UnknownSince time.Time `json:"unknownSince,omitzero"`
	Tags         tagReads  `json:"tags,omitzero"`
	// EmergencyBy gave the emergency to the open run. EmergencyTold is the fingerprint of the one that people have heard of.
	EmergencyBy   string `json:"emergencyBy,omitempty"`
	EmergencyTold string `json:"emergencyTold,omitempty"`

	// kept is false in a run that began on an earlier release, whose clusters alone keep to the rules.
	kept      bool
	emergency bool
	// inForce leaves out the freezes that an emergency passes. The one that ends last is first.
	inForce []freeze
	// stopWatch is set while a read is in flight.
	stopWatch workflow.CancelFunc
}

// freeze is a model.Freeze with what is asked of it for each of 10,000 clusters.
type freeze struct {
	model.Freeze
	key, words string
}

// tendGuardrails works out which freezes hold now.
func (r *rollout) tendGuardrails(ctx workflow.Context) {
	g := &r.Guardrails
	if g.kept = flow.Format(ctx) >= 3; !g.kept {
		return
	}
	g.emergency = r.in.Request.Emergency != ""
	r.announceEmergency(ctx)
	var inForce []freeze
	for _, f := range (model.Guardrails{Freezes: g.Freezes}).InForce(workflow.Now(ctx)) {
		if !slices.Contains(r.in.Passes, f.Key()) {
			inForce = append(inForce, freeze{f, f.Key(), "held by " + f.String()})
		}
	}
	if !slices.EqualFunc(inForce, g.inForce, func(a, b freeze) bool { return a.key == b.key }) {
		g.inForce, r.staged = inForce, false
		r.board.touch()
	}
}

// watchGuardrails reads the rules once, and then only while the rollout waits for something.
// The activity is retried until they differ, so a wait of days adds nothing to history.
func (r *rollout) watchGuardrails(ctx workflow.Context) {
	g := &r.Guardrails
	if !g.kept || g.stopWatch != nil || r.Stop != "" || g.Version != "" && !r.board.hold.shut() {
		return
	}
	watching, stop := workflow.WithCancel(r.reading)
	g.stopWatch = stop
	answer := workflow.ExecuteActivity(flow.Asking(watching, "watch the bans and freezes"), flow.Do.AwaitGuardrails, g.Version)
	// This is no errand: a run that closes or continues as new loses nothing with it.
	workflow.Go(ctx, func(ctx workflow.Context) {
		var read model.GuardrailsRead
		if err := answer.Get(ctx, &read); err != nil {
			read = model.GuardrailsRead{Version: "failed", Unknown: store.Message(err)}
		}
		if watching.Err() == nil && r.Stop == "" && !r.closed {
			g.stopWatch, r.news = nil, true
			r.takeGuardrails(ctx, read)
		}
	})
}

func (r *rollout) takeGuardrails(ctx workflow.Context, read model.GuardrailsRead) {
	g := &r.Guardrails
	if g.Version, g.Unknown = read.Version, read.Unknown; read.Unknown != "" {
		return
	}
	g.Freezes, g.UnknownSince = read.Freezes, time.Time{}
	gone := func(key string, _ bool) bool {
		return !slices.ContainsFunc(read.Freezes, func(f model.Freeze) bool { return f.Key() == key })
	}
	for _, m := range r.Members {
		maps.DeleteFunc(m.Covered, gone) //workflowcheck:ignore the order makes no difference
	}
	r.blockBanned(ctx, read.Bans)
}

// blockBanned acts only on a read that has just come, as a ban that it remembered might have been lifted.
func (r *rollout) blockBanned(ctx workflow.Context, bans []model.Ban) {
	waiting := r.where(func(m *member) bool { return m.waiting() && !m.readsOnly() && !r.bringsBack(m) })
	if len(bans) == 0 || len(waiting) == 0 {
		return
	}
	key := func(m *member) string { return m.Cluster.Provider + "/" + m.Plan }
	refusals := flow.Decide(ctx, func() map[string][]model.Remark {
		refusals := map[string][]model.Remark{}
		for _, m := range waiting {
			if _, done := refusals[key(m)]; !done {
				refusals[key(m)] = plan.BannedChanges(r.Plans[m.Plan], m.Cluster.Provider, bans)
			}
		}
		return refusals
	})
	for _, m := range waiting {
		if banned := refusals[key(m)]; len(banned) > 0 {
			r.conclude(ctx, m, model.Blocked, refusalsOf(banned))
		}
	}
}

// takeHeld follows a cluster that the rules held, which shows that the rollout's are behind.
// It reports whether the cluster waits again as if it had not started, which spends none of its retryFor.
func (r *rollout) takeHeld(ctx workflow.Context, m *member, result model.ClusterResult) bool {
	g := &r.Guardrails
	if result.Held == "" || flow.Format(ctx) < 3 {
		return false
	}
	// With the bans unknown, a disabled add-on may not have had its turn.
	m.Held = m.Held || result.Held != model.CodeRulesUnknown
	if g.Version != "" && g.stopWatch != nil {
		g.stopWatch()
		g.stopWatch = nil
	}
	g.Version = ""
	if result.Held != model.CodeFrozen && result.Held != model.CodeCalendar || result.State != model.SetAside {
		return false
	}
	r.requeue(m)
	m.Since = time.Time{}
	r.tell(ctx, "%s: %s", m.Cluster.Name, result.Reason)
	return true
}

// clearanceOf tells a cluster's workflow which freezes do not hold it.
func (r *rollout) clearanceOf(m *member) model.Clearance {
	clearance := model.Clearance{Watched: r.Guardrails.kept, Passes: slices.Clone(r.in.Passes)}
	if today := r.calendars[r.hoursOf(m)]; today.Open && r.Guardrails.kept && !r.Guardrails.emergency {
		clearance.WindowEnds = today.Until
	}
	for _, f := range r.Guardrails.inForce {
		if covered, known := m.Covered[f.key]; known && !covered {
			clearance.Passes = append(clearance.Passes, f.key)
		}
	}
	return clearance
}
