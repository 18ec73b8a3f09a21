package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// The cloud slows down once the add-on is gone, and until it is back. Slower still would only take longer.
func TestAReinstallFinishesOnASlowCloud(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld)
	s.standalone()
	r := s.steer("slow", 1, driverWish)
	held := r.holdEnable("a")
	r.start().awaitSent("a", simulator.OpEnable)
	r.inject("a", simulator.Fault{Kind: simulator.Delay, Delay: 29 * time.Second})
	s.sim.Clear(held)
	s.awaitWrite(r.of("a"), "enable "+driver+" 3.0.1")
	r.heal()
	r.endsAs("succeeded", "changed")
	s.driverIs(r.of("a"), "3.0.1")
}

func TestADisableThatLandsLateIsMadeGood(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld)
	s.must(s.UseAccounts("accounts: [{name: default, provider: ibm, rate: unlimited, settle: 1s, grace: 20s}]"))
	s.standalone()
	r := s.steer("late", 1, driverWish)
	r.inject("a", simulator.Fault{Kind: simulator.LateWrite, Operation: simulator.OpDisable, Times: 1, Delay: 10 * time.Minute})
	r.start()
	s.until("the new driver is healthy", func() bool {
		addon := s.sim.Cluster(r.of("a")).Addon(driver)
		return addon.Version == "3.0.1" && addon.Health == simulator.Normal
	})
	time.Sleep(10 * time.Second) // long enough to see that, and well within the grace
	assert.False(t, s.hasClosed(r.workflowID(model.ClusterWorkflow, "a")), "the lock was given up")
	s.sim.Advance(10 * time.Minute)
	r.endsAs("succeeded", "changed")
	s.driverIs(r.of("a"), "3.0.1")
	assert.Len(t, r.sent("a", simulator.OpEnable), 2)
}

// Encryption turns the nil that clears a memo into data.
func TestClearedSettingsStayClearedWhenEncrypted(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld).encrypted()
	s.standalone()
	r := s.steer("refused", 1, driverWish)
	r.inject("a", simulator.Fault{Kind: simulator.Refuse, Operation: simulator.OpDisable})
	for range 2 {
		r.start().endsAs("halted", "failed")
		s.says(s.starter(0, "repair"), "No add-on")
	}
	r.heal()
	r.start().endsAs("succeeded", "changed")
	s.says(s.starter(0, "repair"), "No add-on")
}

func TestAReinstallSurvivesTheWebUI(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld)
	s.standalone()
	disabled := func(s *story, name string) *steered {
		r := s.steer(name, 2, driverWish).staged("concurrency: 1")
		r.holdEnable("a")
		r.start().awaitSent("a", simulator.OpEnable)
		return r
	}

	goesThrough := func(r *steered) {
		time.Sleep(3 * time.Second) // so that the new run meets an add-on disabled
		r.heal()
		assert.Equal(r.t, "succeeded", r.end().Phase)
		for _, cluster := range r.clusters {
			r.wrote(cluster, "disable "+driver, "enable "+driver+" 3.0.1")
			r.driverIs(cluster, "3.0.1")
		}
	}

	for _, tt := range []struct {
		workflowType, which string
		task                func([]int64) int64
	}{
		{model.AddonWorkflow, "first", firstTask},
		{model.AddonWorkflow, "middle", middleTask},
		{model.ClusterWorkflow, "first", firstTask},
		{model.ClusterWorkflow, "last", lastTask},
		{model.RolloutWorkflow, "first", firstTask},
	} {
		s.chapter("a reset of the "+tt.workflowType+" to its "+tt.which+" task", func(s *story) {
			r := disabled(s, tt.workflowType+"-"+tt.which)
			s.reset(r.workflowID(tt.workflowType, "a"), tt.task)
			goesThrough(r)
		})
	}
	s.chapter("a reset of the Rollout to before a cluster finished", func(s *story) {
		r := disabled(s, "rewound")
		earlier, err := s.completedTasks(s.soon(), model.RolloutID(r.name))
		s.must(err)
		r.heal()
		r.holdEnable("b")
		r.awaitSent("b", simulator.OpEnable)
		s.reset(model.RolloutID(r.name), func([]int64) int64 { return lastTask(earlier) })
		goesThrough(r)
	})
	s.chapter("a reset of the Cluster to before its add-on finished", func(s *story) {
		r := s.steer("replayed", 1, driverWish, tierWish)
		held := r.holdEnable("a")
		r.inject("a", simulator.Fault{Kind: simulator.Error, Operation: simulator.OpPool, Status: http.StatusServiceUnavailable})
		r.start().awaitSent("a", simulator.OpEnable)
		id := r.workflowID(model.ClusterWorkflow, "a")
		earlier, err := s.completedTasks(s.soon(), id)
		s.must(err)
		s.sim.Clear(held)
		r.awaitSent("a", simulator.OpPool)
		s.reset(id, func([]int64) int64 { return lastTask(earlier) })
		r.heal()
		assert.Equal(s.t, "succeeded", r.end().Phase)
		s.wrote(r.of("a"), "disable "+driver, "enable "+driver+" 3.0.1", "pool edge")
	})
	s.chapter("a terminated Cluster stays locked until its children close", func(s *story) {
		r := disabled(s, "orphan")
		s.terminate(r.workflowID(model.ClusterWorkflow, "a"))
		r.end()
		other := s.begin("label", "--cluster", r.of("a"), "--pool", "edge", "tier=new", "--yes")
		s.awaitOutput(other, "locked")
		r.heal()
		s.exits(0, other)
		s.wrote(r.of("a"), "disable "+driver, "enable "+driver+" 3.0.1", "pool edge")
	})
}
