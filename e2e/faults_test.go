package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

var (
	leastChanges = flag.Int("changes", 40, "TestFaults goes on until it has made this many")
	seed         = flag.Uint64("seed", 1, "orders the faults of TestFaults; 0 draws one")
)

const mostRounds = 60

// faultRun moves every cluster on by one version in each round, with two rollouts that both want it.
// Its episodes play beside them.
type faultRun struct {
	*story
	dice     *rand.Rand
	server   *rig.Process
	workers  []*rig.Process
	clusters map[string][]string // by cloud
	deck     []mishap
	aborts   map[string]abort // this round's, by rollout
	freezes  []judge.Freeze
	evidence judge.Evidence

	counting                            sync.Mutex
	dealt, endings, episodes, rollbacks map[string]int
}

// abort is when a rollout was first told to abort, and when it had surely heard.
type abort struct{ sent, accepted time.Time }

func TestFaults(t *testing.T) {
	t.Parallel()
	if *seed == 0 {
		*seed = rand.Uint64N(1e6) + 1
	}
	t.Logf("seed %d", *seed)
	f := newFaultRun(t)
	rounds := f.storm()
	underFaults := f.changes()
	f.sim.Clear()
	for _, ending := range f.play(rounds+1, false) {
		assert.Equal(t, "succeeded", ending.Phase, "once the faults end, a rerun must get there: %+v", ending.Clusters)
	}
	f.evidence.History = &judge.History{Rows: f.historyRows(), Lag: faultLag}
	f.judgedOn(slices.Concat(slices.Collect(maps.Values(f.clusters))...), f.evidence)
	f.says(f.starter(0, "repair"), "No add-on")
	rows := f.accountedFor(faultLag)

	counts := f.sim.Counts()
	t.Logf("%d changes under faults in %d rounds, %d claims judged, %d requests", underFaults, rounds, len(f.evidence.Claims), counts.Total)
	t.Logf("dealt: %s\nstruck requests: %s\nrollouts: %s\nepisodes: %s", tally(f.dealt), tally(counts.ByFault), tally(f.endings), tally(f.episodes))
	t.Logf("rollbacks: %s\nhistory: %d rows", tally(f.rollbacks), rows)
}

func newFaultRun(t *testing.T) *faultRun {
	f := &faultRun{
		story: newStory(t, faultWorld(*seed, min(max(*leastChanges/50, 3), 200))).encrypted().withPrometheus(),
		dice:  rand.New(rand.NewPCG(*seed, 0)), clusters: map[string][]string{},
		dealt: map[string]int{}, endings: map[string]int{}, episodes: map[string]int{}, rollbacks: map[string]int{},
		evidence: judge.Evidence{ChangedSettings: []string{"round"}},
	}
	for _, cluster := range f.sim.State() {
		if strings.HasPrefix(cluster.Name, cluster.Cloud) {
			f.clusters[cluster.Cloud] = append(f.clusters[cluster.Cloud], cluster.Name)
		}
	}
	f.must(f.sim.Publish("ibm", trustStore))
	f.server, f.workers = f.standalone("--no-worker"), []*rig.Process{f.worker(), f.worker()}
	f.connection() // while the server is surely up
	return f
}

// storm plays rounds until there have been enough changes, each mishap has struck, and the episodes are over.
func (f *faultRun) storm() (rounds int) {
	var stopped, episodesOver atomic.Bool
	var episodes sync.WaitGroup
	defer episodes.Wait()
	defer stopped.Store(true)
	episodes.Go(func() {
		f.playEpisodes(func() bool { return !stopped.Load() && f.changes() < *leastChanges })
		episodesOver.Store(true)
	})
	for !episodesOver.Load() || len(f.dealt) < len(mishaps) {
		if rounds++; rounds == mostRounds {
			f.t.Fatalf("only %d changes in %d rounds", f.changes(), rounds)
		}
		f.play(rounds, true)
		f.t.Logf("%d changes after round %d", f.changes(), rounds)
	}
	return rounds
}

func (f *faultRun) count(counts map[string]int, name string) {
	f.counting.Lock()
	defer f.counting.Unlock()
	counts[name]++
}

func faultWorld(seed uint64, clustersEach int) string {
	var civo, rancher, earlier []string
	ibm := []string{ // for the episodes
		`{name: istio, version: "1.10"}, {name: istio, version: "1.11", from: ["1.10"]}`,
		"{name: " + driver + ", version: 3.0.0}, {name: " + driver + ", version: 3.0.1}",
	}
	for round := range mostRounds + 1 {
		v := version(round)
		ibm = append(ibm, fmt.Sprintf("{name: istio, version: %s, from: [%s]}, {name: %s, version: %[1]s}", v, strings.Join(earlier, ", "), driver))
		civo = append(civo, fmt.Sprintf("{name: app-%d, version: 1.0.0}", round))
		rancher = append(rancher, "{name: logging, version: "+v+", namespace: logs, crd: logging-crd}")
		earlier = append(earlier, v)
	}
	cloud := func(name string, catalog []string, addons, options string) string {
		return fmt.Sprintf("%s: {%s catalog: [%s], clusters: [{name: %[1]s, count: %[4]d, %s, %s}]}\n",
			name, options, strings.Join(catalog, ", "), clustersEach, addons, markedPool)
	}
	return fmt.Sprintf("seed: %d\ntimings: {latency: 10ms, upgrade: 1s, upgradeMax: 4s, removal: 2s, staleHealth: 300ms, poolLag: 300ms}\n", seed) +
		cloud("ibm", ibm, "addons: [{name: istio, version: 1.0.0}, "+strings.Replace(oldDriver, "3.0.0", "1.0.0", 1)+"]", "noRateLimit: true,") +
		cloud("civo", civo, "addons: []", "") + cloud("rancher", rancher, oldLogging, "")
}

// version moves by patches, which no vendor's rule on minor versions holds up.
func version(round int) string { return fmt.Sprintf("1.0.%d", round) }

// wishes is what each of the two rollouts asks of each cloud, as claims that a success would make.
func wishes(round int) map[string]map[string][]judge.Claim {
	v, number := version(round), strconv.Itoa(round)
	storage, mesh := judge.Claim{Addon: driver, Version: v}, judge.Claim{Addon: "istio", Version: v}
	pool := judge.Claim{Pool: "edge", Labels: map[string]string{"round-" + number: "yes"}, Taints: []string{"round=" + number + ":PreferNoSchedule"}}
	return map[string]map[string][]judge.Claim{
		"addons": {
			"ibm":     {storage, mesh},
			"civo":    {{Addon: "app-" + number, Version: "1.0.0"}},
			"rancher": {{Addon: "logging", Version: v, Settings: map[string]string{"round": number}}},
		},
		"pools": {"ibm": {storage, mesh, pool}, "civo": {pool}, "rancher": {pool}},
	}
}

func fleetOf(wished map[string][]judge.Claim) string {
	file := fmt.Sprintf("rollout: {concurrency: %d, maxFailures: 100%%, waves: []}\ntargets:\n", min(max(*leastChanges/200, 15), 50))
	for _, cloud := range slices.Sorted(maps.Keys(wished)) {
		file += "- " + targetOf(cloud, cloud+"-*", wished[cloud], 0) + "\n"
	}
	return file
}

// play runs one round to its end, and notes what its rollouts claimed.
func (f *faultRun) play(round int, stormy bool) (endings []rollout) {
	wished, applies := wishes(round), map[string]*rig.Process{}
	var began time.Time
	start := func() {
		began = time.Now()
		for _, name := range slices.Sorted(maps.Keys(wished)) {
			applies[name] = f.begin("apply", "--yes", "--output", "json", "-f", f.fleet(name, fleetOf(wished[name])))
			f.awaitOutput(applies[name], "Started rollout")
			time.Sleep(time.Duration(f.dice.IntN(1000)) * time.Millisecond) // so that a survey may meet the other's writes
		}
	}
	if stormy && round%2 == 1 {
		f.freezeAll(start)
	} else {
		start()
	}
	f.aborts = map[string]abort{}
	for deadline := f.soon(); stormy && deadline.Err() == nil && slices.ContainsFunc(slices.Collect(maps.Values(applies)), running); {
		time.Sleep(time.Duration(500+f.dice.IntN(3000)) * time.Millisecond)
		f.deal()
	}
	for name, apply := range applies {
		result, err := apply.Wait(f.soon())
		f.must(err)
		ending := f.rolloutIn(result)
		assert.Equal(f.t, ending.Phase == "succeeded", result.Code == 0)
		f.note(name, wished[name], began, ending)
		f.count(f.endings, ending.Phase)
		endings = append(endings, ending)
	}
	return endings
}

func running(p *rig.Process) bool {
	select {
	case <-p.Done():
		return false
	default:
		return true
	}
}

// note tells the judge of a rollout that has ended.
func (f *faultRun) note(name string, wished map[string][]judge.Claim, began time.Time, ending rollout) {
	record := judge.Rollout{Name: name, From: began, Until: time.Now(), Lag: faultLag, Aborted: f.aborts[name].accepted, Freezes: f.freezes}
	for cloud, wishes := range wished {
		record.Wishes = append(record.Wishes, wishedOf(f.clusters[cloud], wishes)...)
	}
	if ending.Phase == "succeeded" {
		record.Until = ending.ClosedAt
	}
	f.evidence.Rollouts = append(f.evidence.Rollouts, record)
	f.evidence.Claims = append(f.evidence.Claims, ending.claims(record.Wishes)...)
	// An abort reaches each cluster at some moment before its rollout ends.
	for at := f.aborts[name].sent; !at.IsZero() && at.Before(ending.ClosedAt); at = at.Add(50 * time.Millisecond) {
		f.evidence.Interruptions = append(f.evidence.Interruptions, at)
	}
}

// changes counts a reinstall and a pool's labels and taints once, and neither a chart's CRDs nor a pool's nodes.
func (f *faultRun) changes() (count int) {
	for _, w := range f.sim.Log() {
		if w.Applied && !w.Companion && (w.Operation == simulator.OpEnable || w.Operation == simulator.OpUpdate || w.Operation == simulator.OpPool && w.Labels != nil) {
			count++
		}
	}
	return count
}

func tally(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", name, counts[name]))
	}
	return strings.Join(parts, ", ")
}
