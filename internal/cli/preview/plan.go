package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/plan/calendar"
	"github.com/refit/refit/internal/provider"
)

// Plan is what a rollout would do if it started now.
type Plan struct {
	Name     string
	Groups   []Group
	Waves    []Wave
	Outages  []string
	Warnings []string
	// Rechecks names the clusters that an earlier run wrote to, and that have not passed their checks since.
	Rechecks []string
	// Drifted says that something is to change, other than the steps that the file's schedule holds back.
	Drifted bool
	// At is when it was made.
	At    time.Time
	Rules PlannedRules
	// Rollback is nil unless the plan is for one.
	Rollback *Rollback

	// selection and offered are kept for saving the plan.
	selection model.Selection
	offered   map[string]model.OfferedVersions
	// freezes are the file's own.
	freezes []fleet.Freeze
}

// Group is the clusters of one provider whose plans read the same.
type Group struct {
	// Plan is the first member's. What differs between members is in each Member.
	Plan model.Plan
	// Unreadable says why the members have no plan, if so.
	Unreadable string
	Members    []Member
	// Checks gate the plan's changes. A plan with none has no checks.
	Checks []fleet.Check
}

// Member is one cluster of a Group.
type Member struct {
	Cluster   model.Cluster
	Wave      string
	Unmanaged []string
	// Nodes names, by pool, the nodes that differ from the wish.
	Nodes map[string]string
}

// Wave is a stage of the rollout, with the names of the clusters that change in it.
type Wave struct {
	fleet.Wave
	// Hours are the windows that it keeps to: its own, or the rollout's.
	Hours    []fleet.Window
	Changing []string
	// First names those that go first and alone, as no earlier wave tries their change.
	First []string
}

// Past is what Temporal knows of earlier runs.
type Past struct {
	Disabled   []model.Disabled
	Unverified model.Unverified
	// Aimed gives plan.Facts.Aimed for some of a cluster's add-ons.
	Aimed func(ctx context.Context, cluster model.Cluster, addons []string) (map[string]string, error)
}

// Plan reads the selected clusters and plans each. Without a past, it plans as for a first run.
func (r *Reader) Plan(ctx context.Context, input model.RolloutInput, past *Past) (Plan, error) {
	inventory, err := observe.Discover(ctx, r.Accounts, input.Fleet, input.OneCluster)
	if err != nil {
		return Plan{}, err
	}
	readings, err := r.readAll(ctx, inventory, past.observer())
	if err != nil {
		return Plan{}, err
	}
	for i := range readings {
		if past != nil {
			_, readings[i].Unverified = past.Unverified[readings[i].Cluster.Key()]
		}
	}
	if input.Request.Emergency != "" {
		inventory.Selection.Coverage = nil // no window bears on the choice of canaries
	}
	return Assemble(input.Fleet, inventory, readings, time.Now()), nil
}

// observer adds the past to what is read from the cloud.
func (p *Past) observer() observer {
	if p == nil {
		return observe.Observe
	}
	abandoned, held := model.NamesByCluster(p.Disabled)
	return func(ctx context.Context, client provider.Provider, wishes model.Wishes, facts plan.Facts) (plan.Facts, error) {
		facts.Abandoned, facts.Disabled = abandoned[facts.Cluster.Key()], held[facts.Cluster.Key()]
		facts, err := observe.Observe(ctx, client, wishes, facts)
		if err == nil {
			facts.Aimed, err = p.Aimed(ctx, facts.Cluster, plan.AttendedSteps(wishes, facts))
		}
		return facts, err
	}
}

// Assemble plans from one reading of each selected cluster.
func Assemble(f fleet.Fleet, inventory model.Inventory, readings []Reading, now time.Time) Plan {
	selection := inventory.Selection
	plans := make([]model.Plan, len(readings))
	var rechecks []string
	delays := plan.Delays(f.Rollout, selection.Coverage, now)
	candidates := make([]plan.Candidate, len(readings))
	for i, reading := range readings {
		plans[i] = reading.plan(selection.Wishes[selection.Clusters[i].Wishes])
		candidates[i] = plan.Candidate{Matches: selection.Clusters[i].Waves, Trials: plan.WithTrials(plans[i], reading.Cluster.Provider).Trials()}
		candidates[i].Delays = delays[selection.Clusters[i].Coverage]
		if plans[i].Wait != "" {
			candidates[i].Trials = nil // a run picks its canaries from the clusters that are ready
		}
		recheck := reading.Unverified && selection.Wishes[selection.Clusters[i].Wishes].Checked()
		if recheck {
			rechecks = append(rechecks, reading.Cluster.Name)
		}
		if recheck || plans[i].Suspect {
			candidates[i].Rank = -1
		}
	}
	waves := plan.Waves(f.Rollout)
	plan.AssignWaves(waves, candidates, 0)

	p := Plan{Name: f.Name, Outages: inventory.Outages, Warnings: selection.Warnings, Rechecks: rechecks, At: now, freezes: f.Rollout.Freezes}
	p.selection, p.offered = selection, offeredIn(readings)
	p.judgeDrift(f, selection, plans, readings)
	for _, wave := range waves {
		p.Waves = append(p.Waves, Wave{Wave: wave, Hours: calendar.Windows(f.Rollout, wave)})
	}
	for _, i := range plan.Leaders(waves, candidates) {
		wave := &p.Waves[candidates[i].Wave]
		wave.First = append(wave.First, readings[i].Cluster.Name)
	}
	groups := map[string]int{}
	for i, reading := range readings {
		group, wave := Group{Plan: plans[i]}, &p.Waves[candidates[i].Wave]
		if reading.Err != nil {
			group.Unreadable = reading.Err.Error()
		}
		if group.Plan.HasChanges() {
			wave.Changing = append(wave.Changing, reading.Cluster.Name)
			group.Checks = selection.Wishes[selection.Clusters[i].Wishes].Checks
		}
		key := reading.Cluster.Provider + group.likeness() + group.gates()
		at, known := groups[key]
		if !known {
			at, groups[key] = len(p.Groups), len(p.Groups)
			p.Groups = append(p.Groups, group)
		}
		p.Groups[at].Members = append(p.Groups[at].Members, memberOf(reading.Cluster, wave.Name, plans[i]))
	}
	slices.SortStableFunc(p.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), cmp.Compare(len(b.Members), len(a.Members)))
	})
	return p
}

// judgeDrift sets the steps that the file's schedule holds back apart from the rest. They stay in the plan, as `apply` takes them.
func (p *Plan) judgeDrift(f fleet.Fleet, selection model.Selection, plans []model.Plan, readings []Reading) {
	var held []string
	for i, byHand := range plans {
		drifts, steps := plan.Drifts(byHand, selection.Wishes[selection.Clusters[i].Wishes], readings[i].Facts, f.Schedule.Cron != "")
		p.Drifted, held = p.Drifted || drifts, append(held, steps...)
	}
	if slices.Sort(held); len(held) > 0 {
		p.Warnings = append(slices.Clip(p.Warnings), fmt.Sprintf("this is what `apply` does; the file's schedule holds back the step of %s, "+
			"as it needs a person, so that step does not count as drift", strings.Join(slices.Compact(held), ", ")))
	}
}

func memberOf(cluster model.Cluster, wave string, p model.Plan) Member {
	member := Member{Cluster: cluster, Wave: wave, Unmanaged: p.Unmanaged, Nodes: map[string]string{}}
	for _, change := range p.Pools {
		if change.Nodes != "" {
			member.Nodes[change.Wish.Name] = change.Nodes
		}
	}
	return member
}

// likeness is equal for the clusters that may share a group. It covers all that is shown of one, and all that a Consent holds.
func (g Group) likeness() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%q%q%q%q", g.Unreadable, g.Plan.Wait, g.Plan.Refusals, g.Plan.Notes)
	for _, c := range g.Plan.Addons {
		fmt.Fprintf(&key, "%q%q%q%q%q%q", c.Wish.Name, c.Wish.Version, c.Summary(), c.Warnings, c.FollowUp, c.After)
		key.WriteString(model.Fingerprint(c.CRDs) + model.Fingerprint(c.WayBack))
	}
	for _, c := range g.Plan.Pools {
		fmt.Fprintf(&key, "%q%q%q%t%d", c.Wish.Name, c.Edits, c.Warnings, c.Nodes == "", c.Timeout)
	}
	return key.String()
}

// urgency puts trouble last, next to the summary and the question.
func (g Group) urgency() int {
	switch {
	case g.Unreadable != "":
		return 3
	case len(g.Plan.Refusals) > 0:
		return 2
	case g.Plan.HasChanges():
		return 1
	}
	return 0
}

// Tally counts clusters. One that has both a change and a refusal counts under both,
// and one that is waited for also counts under what is planned for it.
type Tally struct {
	Total, Changing, Unchanged, Refused, Unreadable, Waiting int
}

// Tally counts the plan's clusters.
func (p Plan) Tally() Tally {
	var tally Tally
	for _, group := range p.Groups {
		n := len(group.Members)
		tally.Total += n
		if group.Plan.HasChanges() {
			tally.Changing += n
		}
		if group.Plan.Wait != "" {
			tally.Waiting += n
		}
		switch {
		case group.Unreadable != "":
			tally.Unreadable += n
		case len(group.Plan.Refusals) > 0:
			tally.Refused += n
		case !group.Plan.HasChanges():
			tally.Unchanged += n
		}
	}
	return tally
}

// Clean reports whether everything could be read, and nothing is refused.
func (p Plan) Clean() bool {
	tally := p.Tally()
	return tally.Refused+tally.Unreadable+len(p.Outages) == 0
}

// Consents binds a run to this plan. It is never nil, as nil lets a run make any change.
func (p Plan) Consents() []model.Consent {
	consents := []model.Consent{}
	for _, group := range p.Groups {
		if !group.Plan.HasChanges() {
			continue
		}
		keys := make([]string, len(group.Members))
		for i, member := range group.Members {
			keys[i] = member.Cluster.Key()
		}
		consents = append(consents, plan.ConsentTo(group.Plan, keys))
	}
	return consents
}

// gates tells apart groups that get the same changes under different checks.
func (g Group) gates() string {
	key, _ := json.Marshal(g.Checks) // they were validated
	for _, change := range g.Plan.Pools {
		key = fmt.Appendf(key, "%q", change.Wish.Verify)
	}
	return string(key)
}
