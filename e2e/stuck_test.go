package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

func TestAStuckReinstallHoldsItsRollout(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld)
	s.standalone()

	s.chapter("until its cluster is skipped", func(s *story) {
		r := s.stuckAmongThree("skipped", "")
		time.Sleep(3 * time.Second) // for a start that must not come
		assert.Equal(s.t, r.all("ab"), r.written())
		r.skip(r.of("a"))
		assert.Equal(s.t, r.all("bc"), r.end().named("changed"))
		r.comesBackAlone()
	})
	s.chapter("after retryFor it halts", func(s *story) {
		r := s.stuckAmongThree("halted", "retryFor: 15s")
		r.endsAs("halted", "failed", "changed", "pending")
		r.comesBackAlone()
	})
	s.chapter("after an abort it closes", func(s *story) {
		r := s.stuckAmongThree("aborted", "")
		r.abort()
		r.endsAs("aborted", "stopped", "changed", "pending")
		r.comesBackAlone()
	})
	s.chapter("and no other rollout finds all well", func(s *story) {
		s.must(s.sim.AddCluster("ibm", simulator.Cluster{Name: "starred", Addons: []simulator.Addon{{Name: driver, Version: "3.0.0", Options: driverOptions}}}))
		s.getStuck("starred")
		s.says(s.apply(1, s.everyAddonOf("starred")), "locked by rollout/starred")
	})
}

// everyAddonOf writes a fleet file that names no add-on.
func (s *story) everyAddonOf(cluster string) string {
	return s.fleet("every-"+cluster, `rollout: {retryFor: 5s}
targets: [{provider: ibm, select: {names: [`+cluster+`]}, addons: {"*": latest}}]`)
}

// stuckAmongThree returns when the first cluster is stuck, the second has changed, and the third could take its place.
func (s *story) stuckAmongThree(name, policy string) *steered {
	r := s.steer(name, 3, driverWish).staged("concurrency: 2, " + policy)
	r.inject("a", simulator.Fault{Kind: simulator.Refuse})
	held := r.holdEnable("b")
	r.start()
	s.awaitSaying(r.of("a")+" "+driver+" stuck", "repair")
	time.Sleep(r.lag)
	s.sim.Clear(held)
	r.awaitStatus("the second has changed", func(now model.Progress) bool { return now.Counts.Changed > 0 })
	return r
}

// comesBackAlone requires the first cluster's reinstall to have outlived its rollout, with the lock.
func (r *steered) comesBackAlone() {
	r.t.Helper()
	r.says(r.starter(0, "repair"), r.of("a")+" "+driver+" stuck")
	other := r.begin("upgrade", "istio", "--cluster", r.of("a"), "--version", "1.11", "--yes")
	r.awaitOutput(other, "locked")
	assert.False(r.t, r.hasClosed(r.workflowID(model.ClusterWorkflow, "a")))
	r.heal()
	r.exits(0, other)
	assert.Equal(r.t, driverOptions, r.sim.Cluster(r.of("a")).Addon(driver).Options)
}
