package rollout

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// load is what the running clusters take up, counted once for each look at the roster.
type load struct {
	running int
	// starting counts the running clusters whose workflows the server has yet to confirm.
	starting int
	// reinstalls is by API, and suspects by wave.
	reinstalls map[string]int
	suspects   []int
	// recheck is the cluster that has to pass its checks before any other may start.
	recheck *member
	// trying holds the trials that are under way.
	trying map[string]bool
	// stuck is the cluster that has been stuck for longest, if any is.
	stuck *member
}

func (r *Roster) load() *load {
	l := &load{reinstalls: map[string]int{}, suspects: make([]int, len(r.Policy.Waves)), trying: map[string]bool{}, recheck: r.firstRecheck()}
	for _, m := range r.Members {
		if m.State == model.Running {
			l.add(r, m)
		}
		if m.Suspect && (m.State == model.Running || m.State == model.Pending) {
			l.suspects[m.Wave]++
		}
		if len(m.Stuck) > 0 && (l.stuck == nil || m.StuckSince.Before(l.stuck.StuckSince)) {
			l.stuck = m
		}
	}
	return l
}

func (l *load) add(r *Roster, m *member) {
	planned := r.Plans[m.Plan]
	if l.running++; m.RunID == "" {
		l.starting++
	}
	if m.ReadFirst {
		return
	}
	l.reinstalls[model.SourceOf(r.Sources, m.Cluster).Endpoint] += reinstallsIn(planned)
	for _, trial := range planned.Trials() {
		l.trying[trial] = true
	}
}

func reinstallsIn(planned model.Plan) (count int) {
	for _, change := range planned.Addons {
		if change.Route == model.Reinstall {
			count++
		}
	}
	return count
}

// trialGate gives a change that no earlier wave has proved to one cluster at a time, until one comes through it.
func trialGate(r *Roster, q question) hold {
	beingTried := func(trial string) bool { return !r.proven[trial] && q.load.trying[trial] }
	if q.wave > 0 && slices.ContainsFunc(r.Plans[q.member.Plan].Trials(), beingTried) {
		return hold{code: model.CodeFirst}
	}
	return hold{}
}

// reinstallGate disables no more add-ons than an API's rate can bring back promptly.
// Each is read every 1.5 s, which leaves a third of the budget to enable them.
func reinstallGate(r *Roster, q question) hold {
	source := model.SourceOf(r.Sources, q.member.Cluster)
	out, more := q.load.reinstalls[source.Endpoint], reinstallsIn(r.Plans[q.member.Plan])
	if more > 0 && out > 0 && source.Rate > 0 && out+more > int(source.Rate) {
		return hold{code: model.CodeFull}
	}
	return hold{}
}
