package rollout

import (
	"cmp"
	"math"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// mostStarting bounds the clusters that are started in one go.
const mostStarting = 50

// roll moves past the waves that are over, and starts the clusters that the gates let through.
func (r *rollout) roll(ctx workflow.Context) {
	r.stage(ctx)
	for rechecking := r.startRechecks(ctx); !rechecking && r.mayLeaveWave(ctx); {
		r.Wave, r.HeldSince, r.staged = r.Wave+1, time.Time{}, false
		r.stage(ctx)
		if open := r.waveCounts()[r.Wave].Open(); open > 0 {
			r.tell(ctx, "wave %s: %s to change", r.wave(r.Wave).Name, text.Count(open, "cluster"))
		}
	}
	r.startClusters(ctx)
}

// mayLeaveWave does not wait for a cluster that is set aside: that one holds only itself, once its wave has other evidence.
func (r *rollout) mayLeaveWave(ctx workflow.Context) bool {
	counts := r.waveCounts()
	followed := slices.ContainsFunc(counts[r.Wave+1:], func(c model.Counts) bool { return c.Open() > 0 })
	if own := counts[r.Wave]; own.Running > 0 || own.Pending > r.frozenBehind() || !followed {
		return false
	}
	h := r.ask(betweenWaves, question{now: workflow.Now(ctx), wave: r.Wave + 1})
	r.heed(ctx, h)
	return !h.shut()
}

func (r *rollout) startClusters(ctx workflow.Context) {
	var (
		now   = workflow.Now(ctx)
		load  = r.load()
		open  = map[hours]bool{}
		retry time.Time
	)
	for i, m := range r.turns() {
		if load.running >= r.Limits.Concurrency[r.Wave] || load.starting >= mostStarting {
			return // a cluster that starts or finishes brings the loop back
		}
		if m.Wave > r.Wave || !m.waiting() || m.readsOnly() {
			continue
		}
		own := r.hoursOf(m)
		if _, asked := open[own]; !asked {
			r.readCalendar(ctx, own)
			h := r.ask(beforeWave, question{now: now, wave: own.wave, selected: own.selected})
			r.heed(ctx, h)
			open[own] = !h.shut()
		}
		switch {
		case !open[own] || r.Stop != "":
		case m.RetryAt.After(now):
			retry = earliest(retry, m.RetryAt)
		case !r.clusterMayStart(ctx, question{now: now, wave: m.Wave, member: m, load: load}):
		case !r.maySend(ctx, r.inputSize(m)):
			return
		default:
			r.start(ctx, i)
			load.add(r.Roster, m)
		}
	}
	r.wakeAt(ctx, retry, "try the clusters that were set aside")
}

// clusterMayStart shows no wait for another cluster to finish, which is how a rollout always goes.
func (r *rollout) clusterMayStart(ctx workflow.Context, q question) bool {
	h := r.ask(beforeCluster, q)
	if h.code != model.CodeFirst && h.code != model.CodeFull {
		r.heed(ctx, h)
	}
	return !h.shut()
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

// heed acts on a hold: it shows it, tells people once, does what may open the gate, and halts when its time is up.
func (r *rollout) heed(ctx workflow.Context, h hold) {
	if !h.shut() {
		return
	}
	now := workflow.Now(ctx)
	if !h.haltsAt.IsZero() && !now.Before(h.haltsAt) {
		r.halt(ctx, h.code, r.gaveUp(h))
		return
	}
	switch h.code {
	case model.CodeApproval:
		r.announceOnce(ctx, r.wave(h.wave).Name, h)
	case model.CodeNoEvidence:
		r.news = r.news || r.HeldSince.IsZero()
		r.HeldSince = cmp.Or(r.HeldSince, now)
		r.announceOnce(ctx, string(h.code)+":"+r.wave(h.wave).Name, h)
	case model.CodeSoaking, model.CodeSoakUnknown:
		r.tendSoak(ctx, h.wave)
		if r.Soaks[h.wave].longInDoubt(now) && flow.Format(ctx) >= 3 {
			r.announceOnce(ctx, string(h.code)+":"+r.wave(h.wave).Name, h)
		}
	}
	r.heedGuardrails(ctx, h)
	if !r.board.hold.shut() || h.opensSooner(r.board.hold) {
		r.board.hold = h
	}
	r.wakeAt(ctx, h.askAgain, r.waitsFor(h))
	r.wakeAt(ctx, h.haltsAt, r.waitsFor(h))
}

func (r *rollout) announceOnce(ctx workflow.Context, key string, h hold) {
	if !slices.Contains(r.Announced, key) {
		r.Announced = append(r.Announced, key)
		r.tell(ctx, "%s", r.waitsFor(h))
		r.announce(ctx, r.waitMessage(h))
	}
}

// stage has the planner put each untouched cluster into its wave. It is done again
// whenever a canary may have dropped out, so that another takes its place.
func (r *rollout) stage(ctx workflow.Context) {
	if r.staged {
		return
	}
	now := workflow.Now(ctx)
	staging := flow.Decide(ctx, func() model.Staging { return plan.Stage(r.in.Fleet.Rollout, r.Policy.Waves, r.candidates(now), r.Wave) })
	for w, moves := range staging.Moves {
		for _, i := range moves {
			r.Members[i].Wave = w
		}
	}
	r.Limits, r.staged = limits{staging.Concurrency, staging.MaxFailures}, true
	r.board.touch()
}

func (r *rollout) candidates(now time.Time) []plan.Candidate {
	delays := plan.Delays(r.in.Fleet.Rollout, r.Coverage, now)
	if r.Guardrails.emergency {
		delays = nil
	}
	candidates := make([]plan.Candidate, len(r.Members))
	for i, m := range r.Members {
		c := plan.Candidate{Matches: m.Waves, Wave: m.Wave, Needy: m.Needy, Placed: m.placed(), Delays: delays[m.Coverage]}
		if m.State == model.Running || m.waiting() {
			c.Trials = r.Plans[m.Plan].Trials()
		} else {
			c.Trials, c.Unread = r.provenBy(m), m.State == model.SetAside
		}
		switch {
		case m.Suspect, m.owesRecheck() && m.Needy:
			c.Rank = -1
		case r.Guardrails.covering(m) != nil:
			c.Rank = math.MaxInt64
		case m.State == model.SetAside:
			c.Rank = m.RetryAt.Unix()
		}
		candidates[i] = c
	}
	return candidates
}
