package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

var (
	deadDisable = simulator.Fault{Kind: simulator.Error, Operation: simulator.OpDisable}
	throttled   = simulator.Fault{Kind: simulator.Error, Status: http.StatusTooManyRequests, RetryAfter: time.Second}
)

func TestADisableThatNeverTakesEffect(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld)
	s.standalone()
	leavesNoTrace := func(r *steered) {
		r.heal()
		r.wrote(r.of("a"))
		assert.NotContains(r.t, r.starter(0, "repair").Stdout, r.name)
	}

	s.chapter("is not sent after an abort", func(s *story) {
		r := s.steer("aborted", 1, driverWish)
		r.inject("a", deadDisable)
		r.start().awaitSent("a", simulator.OpDisable)
		r.abort()
		r.endsAs("aborted", "stopped")
		leavesNoTrace(r)
	})
	s.chapter("fails the change if it is never answered", func(s *story) {
		r := s.steer("erring", 1, driverWish)
		r.inject("a", deadDisable)
		r.start().endsAs("halted", "failed")
		leavesNoTrace(r)
	})
	// One that was accepted may only be slow, so its settings are kept.
	s.chapter("shows as stuck and halts the rollout if it was accepted", func(s *story) {
		r := s.steer("dropped", 1)
		r.inject("a", simulator.Fault{Kind: simulator.Dropped})
		s.says(s.apply(1, s.fleet(r.name, `rollout: {retryFor: 5s}
targets: [{provider: ibm, select: {names: [dropped-a]}, addons: {`+driver+`: {version: 3.0.1, timeout: 8s}}}]`)), "halted", "still listed")
		s.says(s.starter(0, "repair"), r.of("a")+" "+driver+" stuck")
		s.wrote(r.of("a"))
	})
}

// A 429 pauses a whole API, so each chapter has a cloud to itself.
func TestEndlessThrottling(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld+civoWorld+"\n    - {name: blog}"+rancherWorld+"\n    - {name: factory}")
	s.standalone()

	for step, on := range map[string]struct{ cloud, cluster string }{"listing": {"civo", ""}, "survey": {"rancher", "survey-a"}} {
		s.chapter("an abort ends the "+step, func(s *story) {
			r := s.steerOn(on.cloud, step, tierWish)
			r.add()
			fault := throttled
			fault.Cloud, fault.Cluster = on.cloud, on.cluster
			s.sim.MustInject(fault)
			r.start()
			time.Sleep(3 * time.Second) // to be refused a few times
			r.abort()
			assert.Equal(s.t, "aborted", r.end().Phase)
			assert.Empty(s.t, r.written())
		})
	}
	s.chapter("an add-on's timeout fires", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "shop", Delay: time.Hour})
		apply := s.begin("apply", "--yes", "-f", s.wish("ibm", "shop", "addons: {istio: {version: '1.11', timeout: 10s}}"))
		s.awaitWrite("shop", "update istio 1.11")
		fault := throttled
		fault.Cloud = "ibm"
		s.sim.MustInject(fault)
		s.says(s.exits(1, apply), "1 failed")
		s.wrote("shop", "update istio 1.11")
	})
}
