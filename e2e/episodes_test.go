package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// An episode is a rollout of the fault run that has clusters and a mishap of its own, on top of
// those that hit everyone. These may change how it ends, so only the judge says whether it did well.
type episode struct {
	*steered
	dice *rand.Rand
	// rolledBackAs counts how a rollback ended, for the run's summary.
	rolledBackAs func(ending string)
}

const (
	episodesAtOnce = 9
	// faultLag allows for a kill between a decision and its write.
	faultLag = 25 * time.Second
)

// playEpisodes goes through the plots again and again while more is true. It goes through them all at least once.
func (f *faultRun) playEpisodes(more func() bool) {
	var lanes sync.WaitGroup
	var begun atomic.Int64
	for range episodesAtOnce {
		lanes.Go(func() {
			for n := int(begun.Add(1)); n <= len(plots) || more(); n = int(begun.Add(1)) {
				plot := plots[(n-1)%len(plots)]
				f.t.Run(plot.name, func(t *testing.T) {
					e := episode{f.within(t).steer(fmt.Sprintf("e%d", n), 3), rand.New(rand.NewPCG(*seed, uint64(n))), func(ending string) { f.count(f.rollbacks, ending) }}
					e.lag, e.policy = faultLag, "maxFailures: 100%"
					t.Cleanup(e.heal)
					plot.play(e)
					f.count(f.episodes, plot.name+": "+e.windUp())
				})
			}
		})
	}
	lanes.Wait()
}

// windUp ends the episode's faults, repairs what was abandoned, and returns how its rollout ended.
func (e episode) windUp() (phase string) {
	e.heal()
	ending := e.end()
	e.t.Logf("%s: %+v", ending.Phase, ending.Clusters)
	e.awaitUnlocked()
	e.handOver()
	e.poll("no add-on of "+e.name+" needs repair", e.repairAll)
	e.awaitUnlocked()
	for _, cluster := range e.clusters {
		if e.cloud == simulator.CloudIBM {
			assert.Equal(e.t, driverOptions, e.sim.Cluster(cluster).Addon(driver).Options, cluster)
		}
	}
	return ending.Phase
}

func (e episode) awaitUnlocked() {
	e.poll("the clusters of "+e.name+" are free", func() bool {
		return !slices.ContainsFunc(e.clusters, func(cluster string) bool {
			letter := strings.TrimPrefix(cluster, e.of(""))
			return !e.hasClosed(e.workflowID(model.ClusterWorkflow, letter)) || !e.hasClosed(e.workflowID(model.AddonWorkflow, letter))
		})
	})
}

// repairAll reports whether there was nothing to repair.
func (e episode) repairAll() bool {
	var list struct {
		Disabled []struct{ Cluster struct{ Name string } }
	}
	result, err := e.Starter(e.soon(), "repair", "--output", "json")
	done := err == nil && json.Unmarshal([]byte(result.Stdout), &list) == nil
	for _, d := range list.Disabled {
		if slices.Contains(e.clusters, d.Cluster.Name) {
			done = false
			_, err := e.Starter(e.soon(), "repair", "--yes", "--cluster", d.Cluster.Name, "--addon", driver)
			e.must(err)
		}
	}
	return done
}

func (e episode) wish(wishes ...judge.Claim) *steered {
	e.wishes = wishes
	return e.steered
}

func (e episode) dawdle(most time.Duration) { time.Sleep(time.Duration(e.dice.Int64N(int64(most)))) }

func (e episode) anyTask(tasks []int64) int64 { return tasks[e.dice.IntN(len(tasks))] }
