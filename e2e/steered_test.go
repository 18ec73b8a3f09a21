package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// steered is a rollout on clusters of its own, named NAME-a, NAME-b and so on. It notes for the
// judge what its file says and what its operator does, and is judged when its test ends.
type steered struct {
	*story
	name     string
	cloud    string
	clusters []string
	wishes   []judge.Claim
	checks   []check
	waves    []judge.Wave
	policy   string        // more keys of the file's rollout
	timeout  time.Duration // of each add-on
	lag      time.Duration
	faults   []int
	evidence judge.Evidence
}

var (
	driverWish = judge.Claim{Addon: driver, Version: "3.0.1"}
	istioWish  = judge.Claim{Addon: "istio", Version: "1.11"}
	tierWish   = judge.Claim{Pool: "edge", Labels: map[string]string{"tier": "new"}}

	oneCanary   = judge.Wave{Name: "canary", Count: 1}
	guardedProd = judge.Wave{Name: "prod", Approval: true}
)

// steer adds that many IBM clusters, each with the old driver, the old istio and a label of its own.
func (s *story) steer(name string, clusters int, wishes ...judge.Claim) *steered {
	r := s.steerOn(simulator.CloudIBM, name, wishes...)
	for range clusters {
		r.add(simulator.Addon{Name: driver, Version: "3.0.0", Options: driverOptions}, simulator.Addon{Name: "istio", Version: "1.10"})
	}
	return r
}

func (s *story) steerOn(cloud, name string, wishes ...judge.Claim) *steered {
	r := &steered{story: s, name: name, cloud: cloud, wishes: wishes, lag: 5 * time.Second}
	s.t.Cleanup(func() { s.judgedOn(r.clusters, r.evidence) })
	return r
}

func (r *steered) add(addons ...simulator.Addon) {
	name := r.of(string(rune('a' + len(r.clusters))))
	pools := []simulator.Pool{{Name: "edge", Labels: map[string]string{"tier": name}}}
	r.must(r.sim.AddCluster(r.cloud, simulator.Cluster{Name: name, Tags: []string{r.tag()}, Addons: addons, Pools: pools}))
	r.clusters = append(r.clusters, name)
}

func (r *steered) of(letter string) string { return r.name + "-" + letter }

// all names a cluster for each letter.
func (r *steered) all(letters string) (names []string) {
	for _, letter := range letters {
		names = append(names, r.of(string(letter)))
	}
	return names
}

func (r *steered) staged(policy string, waves ...judge.Wave) *steered {
	r.policy, r.waves = policy, waves
	return r
}

func (r *steered) fleetFile() string { return r.fleet(r.name, r.fleetBody()) }

func (r *steered) fleetBody() string {
	var waves []string
	for _, w := range r.waves {
		keys := fmt.Sprintf("name: %s, approval: %t", w.Name, w.Approval)
		if w.Clusters != nil {
			keys += ", select: {names: [" + strings.Join(w.Clusters, ", ") + "]}"
		}
		if w.Count > 0 {
			keys += fmt.Sprintf(", count: %d", w.Count)
		}
		if w.Soak > 0 {
			keys += ", soak: " + w.Soak.String()
		}
		waves = append(waves, "{"+keys+"}")
	}
	return fmt.Sprintf("rollout: {waves: [%s], %s}\ntargets: [%s]\n", strings.Join(waves, ", "), r.policy, targetOf(r.cloud, r.name+"-?", r.wishes, r.timeout, r.checks...))
}

// targetOf is the target of a fleet file that asks for what the claims say. A timeout of zero is the default.
func targetOf(cloud, pattern string, wishes []judge.Claim, timeout time.Duration, checks ...check) string {
	addons, pools := map[string]any{}, map[string]any{}
	for _, c := range wishes {
		switch {
		case c.Taints != nil:
			pools[c.Pool] = map[string]any{"labels": c.Labels, "taints": c.Taints}
		case c.Pool != "":
			pools[c.Pool] = map[string]any{"labels": c.Labels}
		case c.Settings != nil:
			addons[c.Addon] = map[string]any{"version": c.Version, "settings": c.Settings}
		case timeout > 0:
			addons[c.Addon] = map[string]any{"version": c.Version, "timeout": timeout.String()}
		default:
			addons[c.Addon] = c.Version
		}
	}
	keys := map[string]any{"provider": cloud, "select": map[string]any{"names": []string{pattern}}, "addons": addons, "pools": pools}
	if len(checks) > 0 {
		keys["checks"] = checksOf(checks...)
	}
	target, _ := json.Marshal(keys)
	return string(target)
}

// wishedOf gives each cluster each wish.
func wishedOf(clusters []string, wishes []judge.Claim) (all []judge.Claim) {
	for _, cluster := range clusters {
		for _, wish := range wishes {
			wish.Cluster = cluster
			all = append(all, wish)
		}
	}
	return all
}

// record is what the judge will be told of the latest run.
func (r *steered) record() *judge.Rollout { return &r.evidence.Rollouts[len(r.evidence.Rollouts)-1] }

// note tells the judge that a run begins, and that the one before it is over.
func (r *steered) note() {
	r.handOver()
	r.evidence.Rollouts = append(r.evidence.Rollouts, judge.Rollout{
		Name: r.name, Wishes: wishedOf(r.clusters, r.wishes), From: r.sim.Now(), Lag: r.lag, Waves: slices.Clone(r.waves), Skips: map[string]time.Time{},
		PutsBack: strings.Contains(r.policy, rollsBack),
	})
	for _, c := range r.checks {
		r.record().Checks = append(r.record().Checks, c.ClusterCheck)
	}
}

// handOver tells the judge that later writes are not the latest run's.
func (r *steered) handOver() {
	if len(r.evidence.Rollouts) > 0 {
		r.record().Until = cmp.Or(r.record().Until, r.sim.Now())
	}
}

func (r *steered) start() *steered {
	r.t.Helper()
	r.note()
	r.awaitSaying("Follow it", "apply", "--yes", "--detach", "-f", r.fleetFile())
	return r
}

// control repeats a command until it is accepted or the rollout has closed, as the server may be down.
func (r *steered) control(action string, args ...string) (accepted bool) {
	r.t.Helper()
	r.poll("`starter "+action+"` is accepted", func() bool {
		result, err := r.Starter(r.soon(), append([]string{action, r.name}, args...)...)
		accepted = err == nil && result.Code == 0
		return accepted || r.closed()
	})
	return accepted
}

func (r *steered) approveProd() {
	r.t.Helper()
	wave := guardedProd.Name
	waves := r.record().Waves
	waves[slices.IndexFunc(waves, func(w judge.Wave) bool { return w.Name == wave })].Approved = r.sim.Now()
	r.control("approve", wave)
}

func (r *steered) skip(target string) {
	r.t.Helper()
	r.record().Skips[target] = r.sim.Now()
	r.control("skip", target)
}

func (r *steered) abort() {
	r.t.Helper()
	if r.control("abort", "--yes") {
		r.record().Aborted = r.sim.Now()
	}
}

func (r *steered) closed() bool { return r.hasClosed(model.RolloutID(r.name)) }

// end waits for the rollout to close, and notes what it claimed.
func (r *steered) end() (ending rollout) {
	r.t.Helper()
	r.poll("rollout "+r.name+" closes", func() bool {
		if !r.closed() {
			return false
		}
		result, err := r.Starter(r.soon(), "status", r.name, "--output", "json")
		return err == nil && json.Unmarshal([]byte(result.Stdout), &ending) == nil && !ending.Open
	})
	ahead := time.Until(r.sim.Now()).Round(time.Second)
	ending.ClosedAt = ending.ClosedAt.Add(ahead)
	r.evidence.Claims = append(r.evidence.Claims, ending.claims(wishedOf(r.clusters, r.wishes))...)
	r.record().GaveUp = append(ending.named("failed"), ending.named("blocked")...)
	r.notePassed(ending)
	return ending
}

// endsAs requires a phase, and the clusters' states in their order.
func (r *steered) endsAs(phase string, states ...string) rollout {
	r.t.Helper()
	ending := r.end()
	var got []string
	for _, name := range r.clusters {
		got = append(got, ending.cluster(name).State)
	}
	assert.Equal(r.t, append([]string{phase}, states...), append([]string{ending.Phase}, got...), "%+v", ending)
	return ending
}

// inject sets a fault on the cluster with that letter.
func (r *steered) inject(letter string, fault simulator.Fault) int {
	fault.Cluster = r.of(letter)
	r.faults = append(r.faults, r.sim.MustInject(fault))
	return r.faults[len(r.faults)-1]
}

// holdEnable keeps the cluster's reinstall between its disable and its enable.
func (r *steered) holdEnable(letter string) int {
	return r.inject(letter, simulator.Fault{Kind: simulator.Refuse, Code: "E7b85"})
}

// heal clears the rollout's own faults, and no others.
func (r *steered) heal() {
	for _, id := range r.faults {
		r.sim.Clear(id)
	}
}

// written lists the clusters to which anything was sent.
func (r *steered) written() []string {
	return slices.DeleteFunc(slices.Clone(r.clusters), func(name string) bool { return len(r.sim.Writes(name)) == 0 })
}

func (r *steered) sent(letter, operation string) []simulator.Write {
	return slices.DeleteFunc(r.sim.Writes(r.of(letter)), func(w simulator.Write) bool { return w.Operation != operation })
}

// await returns once the condition holds, or the rollout has closed without it.
func (r *steered) await(what string, condition func() bool) {
	r.t.Helper()
	r.poll(what, func() bool { return condition() || r.closed() })
}

func (r *steered) awaitSent(letter, operation string) {
	r.t.Helper()
	r.await(r.of(letter)+" is sent its "+operation, func() bool { return len(r.sent(letter, operation)) > 0 })
}

func (r *steered) awaitStatus(what string, reached func(model.Progress) bool) {
	r.t.Helper()
	r.await(what, func() bool { return reached(r.progress(r.name)) })
}

// awaitWaiting returns once nothing runs, and the rollout gives a reason with this phrase.
func (r *steered) awaitWaiting(phrase string) {
	r.t.Helper()
	r.awaitStatus("it waits with: "+phrase, func(now model.Progress) bool {
		return now.Counts.Running == 0 && now.Waiting.Reason != "" && strings.Contains(now.Waiting.Reason, phrase)
	})
}

func (r *steered) byHand(letter string, addon simulator.Addon) {
	r.t.Helper()
	r.must(r.sim.SetAddon(r.of(letter), addon))
}

// workflowID names the Rollout, or the Cluster or the driver's Addon workflow of the cluster with that letter.
func (r *steered) workflowID(workflowType, letter string) string {
	key := r.cloud + "/" + r.sim.Cluster(r.of(letter)).ID
	return map[string]string{
		model.RolloutWorkflow: model.RolloutID(r.name), model.ClusterWorkflow: "cluster/" + key, model.AddonWorkflow: "addon/" + key + "/" + driver,
	}[workflowType]
}
