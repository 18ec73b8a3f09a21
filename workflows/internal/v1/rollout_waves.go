package v1

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
	"github.com/refit/refit/internal/text"
)

const (
	defaultConcurrency = 10
	// mostRunning stays well under Temporal's limit on a run's open children.
	mostRunning = 1000
	// mostStarting keeps one workflow task's commands under the size limit of a message.
	mostStarting = 50
)

// roll moves past the waves that are over, and fills the window with clusters.
func (r *rollout) roll(ctx workflow.Context) {
	r.assign()
	for r.Wave < len(r.waves)-1 && r.waveIsOver(ctx) {
		r.Wave, r.Soak, r.assigned = r.Wave+1, nil, false
		r.assign()
		if open := r.waveCounts()[r.Wave].Open(); open > 0 {
			r.tell(ctx, "wave %s: %s to change", r.waves[r.Wave].Name, text.Count(open, "cluster"))
		}
	}
	if r.PausedBy != "" {
		r.waiting = model.Wait{Reason: fmt.Sprintf("paused by %s; go on with `starter resume %s`", r.PausedBy, r.in.Fleet.Name)}
		return
	}
	r.fillWindow(ctx)
}

// assign puts each untouched cluster into its wave. It is done again whenever a
// canary may have dropped out, so that another takes its place.
func (r *rollout) assign() {
	if r.assigned {
		return
	}
	r.assigned = true
	trials := map[string][]string{"": {"not yet read"}}
	candidates := make([]candidate, len(r.Members))
	for i, m := range r.Members {
		c := candidate{Matches: m.Waves, Wave: m.Wave, Placed: m.Touched || m.State == model.Running}
		if c.Placed || m.State == model.Pending || m.State == model.SetAside {
			if _, known := trials[m.Plan]; !known {
				trials[m.Plan] = trialsOf(r.Plans[m.Plan])
			}
			c.Trials = trials[m.Plan]
		}
		switch {
		case m.Suspect:
			c.Rank = -1
		case m.State == model.SetAside:
			c.Rank = m.RetryAt.Unix()
		}
		candidates[i] = c
	}
	assignWaves(r.waves, candidates, r.Wave)
	for i, m := range r.Members {
		m.Wave = candidates[i].Wave
	}
}

func (r *rollout) waveCounts() []model.Counts {
	counts := make([]model.Counts, len(r.waves))
	for _, m := range r.Members {
		counts[m.Wave].Add(m.State)
	}
	return counts
}

func (r *rollout) waveIsOver(ctx workflow.Context) bool {
	counts := r.waveCounts()
	own := counts[r.Wave]
	followed := slices.ContainsFunc(counts[r.Wave+1:], func(c model.Counts) bool { return c.Open() > 0 })
	switch {
	case own.Pending+own.Running > 0:
		return false
	case !followed:
		return true
	case own.SetAside > 0 && !slices.ContainsFunc(r.Members, func(m *member) bool { return m.Touched }):
		return false // the others go on without it, but not without any canary at all
	}
	// An approval guards all that follows it, even if its own wave had nothing to do.
	return r.approved(ctx, r.Wave) && r.soaked(ctx)
}

// approved reports whether the wave may start, and if not, says so once.
func (r *rollout) approved(ctx workflow.Context, w int) bool {
	name := r.waves[w].Name
	if !r.waves[w].Approval || r.Approvals[name] != "" {
		return true
	}
	r.waiting = model.Wait{Reason: fmt.Sprintf("wave %s needs approval: `starter approve %s %s`", name, r.in.Fleet.Name, name)}
	if !slices.Contains(r.Announced, name) {
		r.Announced = append(r.Announced, name)
		r.tell(ctx, "%s", r.waiting.Reason)
		r.announce(ctx, "waits: "+r.waiting.Reason)
	}
	return false
}

// inWindow reports whether the wave's windows and the freezes let a cluster start now.
func (r *rollout) inWindow(ctx workflow.Context, w int) bool {
	windows, freezes := r.waves[w].Windows, r.in.Fleet.Rollout.Freezes
	if len(windows) == 0 {
		windows = r.in.Fleet.Rollout.Windows
	}
	if len(windows)+len(freezes) == 0 {
		return true
	}
	now := workflow.Now(ctx)
	gate, known := r.gates[w]
	if !known || !gate.Until.IsZero() && !now.Before(gate.Until) {
		// The answer is recorded, as a later release may carry other time zone rules.
		gate = calendar.Gate{}
		answer := workflow.SideEffect(ctx, func(workflow.Context) any { return calendar.At(windows, freezes, now) })
		if err := answer.Get(&gate); err != nil {
			panic(err) // a bug: hold the run until it is mended
		}
		r.gates[w] = gate
	}
	if !gate.Open {
		r.waiting = model.Wait{Reason: "wave " + r.waves[w].Name + ": " + gate.Reason, Until: gate.Until}
		r.wakeAt(ctx, gate.Until, gate.Reason)
	}
	return gate.Open
}

// concurrency is how many clusters may change at once during a wave.
func (r *rollout) concurrency(w int) int {
	limit := roundUp(cmp.Or(r.in.Fleet.Rollout.Concurrency, fleet.Amount{Value: defaultConcurrency}), r.needy(everyone))
	if own := r.waves[w].Concurrency; own.Value > 0 {
		limit = roundUp(own, r.needy(func(m *member) bool { return m.Wave == w }))
	}
	return min(max(limit, 1), mostRunning)
}

// window is what the running clusters take up.
type window struct {
	running int
	// reinstalls is by endpoint, and suspects by wave.
	reinstalls map[string]int
	suspects   []int
}

func (r *rollout) window() window {
	w := window{reinstalls: map[string]int{}, suspects: make([]int, len(r.waves))}
	for _, m := range r.Members {
		if m.State == model.Running {
			w.running++
			w.reinstalls[model.SourceOf(r.Sources, m.Cluster).Endpoint] += reinstallsIn(r.Plans[m.Plan])
		}
		if m.Suspect && (m.State == model.Running || m.State == model.Pending) {
			w.suspects[m.Wave]++
		}
	}
	return w
}

// admits takes a place for the cluster, unless it has to wait for one.
func (w *window) admits(m *member, source model.Source, reinstalls int) bool {
	// What an earlier run left unhealthy is settled before any other cluster is spent.
	if w.suspects[m.Wave] > 0 && !m.Suspect {
		return false
	}
	// Each disabled add-on is read every 1.5 s: that leaves a third of the budget to enable them.
	out := w.reinstalls[source.Endpoint]
	if reinstalls > 0 && out > 0 && source.Rate > 0 && out+reinstalls > int(source.Rate) {
		return false
	}
	w.running++
	w.reinstalls[source.Endpoint] += reinstalls
	return true
}

func (r *rollout) fillWindow(ctx workflow.Context) {
	var (
		now    = workflow.Now(ctx)
		window = r.window()
		limit  = r.concurrency(r.Wave)
		open   = map[int]bool{}
		retry  time.Time
	)
	for i, m := range r.Members {
		if window.running >= limit || r.starting >= mostStarting {
			return // a cluster that finishes brings the loop back
		}
		if m.Wave > r.Wave || m.State != model.Pending && (m.State != model.SetAside || m.Plan == "") {
			continue
		}
		if _, asked := open[m.Wave]; !asked {
			open[m.Wave] = r.approved(ctx, m.Wave) && r.inWindow(ctx, m.Wave)
		}
		switch {
		case !open[m.Wave]:
		case m.RetryAt.After(now):
			if retry.IsZero() || m.RetryAt.Before(retry) {
				retry = m.RetryAt
			}
		case window.admits(m, model.SourceOf(r.Sources, m.Cluster), reinstallsIn(r.Plans[m.Plan])):
			r.start(ctx, i)
		}
	}
	r.wakeAt(ctx, retry, "try the clusters that were set aside")
}
