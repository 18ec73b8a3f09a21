package e2e

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

// emptyWorld needs one cluster to have an account. Its stories add the rest.
const emptyWorld = ibmWorld + "\n    - {name: bystander}"

var (
	deniedWrites = simulator.Fault{Kind: simulator.Error, Operation: simulator.AnyWrite, Status: http.StatusForbidden}
	spoiled      = simulator.Fault{Kind: simulator.BadVersion}
)

func TestGatesFailClosed(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld)
	s.standalone()

	s.chapter("six old values are one change", func(s *story) {
		r := s.steer("labels", 6, tierWish).staged("", oneCanary, guardedProd).start()
		r.awaitWaiting("approval")
		assert.Len(s.t, r.written(), 1)
		r.approveProd()
		assert.Len(s.t, r.end().named("changed"), 6)
	})
	s.chapter("a change behind an approval is tried alone there", changeBehindAnApproval)
	s.chapter("no canary comes from behind a shut window", changeBehindAWindow)
	s.chapter("a denied canary holds the next wave, and then halts", func(s *story) {
		r := s.deniedCanary("denied", simulator.AnyWrite, "retryFor: 8s")
		assert.Equal(s.t, "halted", r.end().Phase)
		assert.Equal(s.t, r.all("a"), r.written())
	})
	for name, target := range map[string]string{"excused": "excused-a", "waived": "dev"} {
		s.chapter("a canary that cannot be read holds it until the skip of "+target, func(s *story) {
			r := s.deniedCanary(name, simulator.AnyRead, "")
			r.awaitWaiting("dev")
			assert.Empty(s.t, r.written())
			r.skip(target)
			assert.Equal(s.t, r.all("bc"), r.end().named("changed"))
		})
	}
	s.chapter("a canary that fails within the budget is replaced", func(s *story) {
		r := s.steer("replaced", 4, istioWish).staged("maxFailures: 1", oneCanary, guardedProd)
		r.inject("a", spoiled)
		r.start().awaitWaiting("approval")
		assert.Equal(s.t, r.all("ab"), r.written())
		r.approveProd()
		r.endsAs("incomplete", "failed", "changed", "changed", "changed")
	})
	s.chapter("a soak vouches for the version", func(s *story) {
		r := s.soakingCanary("reverted", "maxFailures: 100%")
		r.byHand("a", simulator.Addon{Name: "istio", Version: "1.10"})
		assert.Contains(s.t, r.endsAs("halted", "failed", "pending").cluster(r.of("a")).Reason, "1.10")
	})
	s.chapter("a soak that cannot be read halts, and fails no cluster", func(s *story) {
		r := s.soakingCanary("blind", "retryFor: 5s")
		r.inject("a", simulator.Fault{Kind: simulator.Down})
		r.endsAs("halted", "changed", "pending")
	})
	s.chapter("a late joiner soaks in full", lateJoiner)
	s.chapter("a pool write stays within the confirmed plan", poolDriftsAfterTheYes)
}

// withOtherChanges has one cluster that needs istio, and then two that need the driver.
func (s *story) withOtherChanges(name string) *steered {
	r := s.steer(name, 0, istioWish, driverWish)
	r.add(simulator.Addon{Name: driver, Version: "3.0.1"}, simulator.Addon{Name: "istio", Version: "1.10"})
	for range 2 {
		r.add(simulator.Addon{Name: driver, Version: "3.0.0", Options: driverOptions}, simulator.Addon{Name: "istio", Version: "1.11"})
	}
	return r
}

func changeBehindAnApproval(s *story) {
	r := s.withOtherChanges("guarded").staged("", oneCanary, guardedProd)
	s.says(s.starter(0, "plan", "-f", r.fleetFile()), "no earlier wave tries: "+r.of("b"))
	r.start().awaitWaiting("approval")
	assert.Equal(s.t, r.all("a"), r.written())
	r.approveProd()
	r.endsAs("succeeded", "changed", "changed", "changed")
	tried, next := r.sent("b", simulator.OpEnable), r.sent("c", simulator.OpDisable)
	require.NotEmpty(s.t, tried)
	require.NotEmpty(s.t, next)
	assert.True(s.t, next[0].At.After(tried[0].Settles), "the second driver was disabled before the first was healthy")
}

func changeBehindAWindow(s *story) {
	r := s.withOtherChanges("shut")
	day := time.Now().UTC().AddDate(0, 0, 3).Format("Mon")
	s.starter(0, "apply", "--yes", "--detach", "-f", s.fleet(r.name, "targets: ["+targetOf(r.cloud, "shut-?", r.wishes, 0)+"]\n"+
		"rollout: {waves: [{name: canary, count: 1}, {name: night, windows: [{days: ["+day+"], from: '01:00', to: '02:00'}]}]}"))
	r.awaitWaiting("window")
	assert.Equal(s.t, r.all("a"), r.written())
}

func (s *story) deniedCanary(name, operation, policy string) *steered {
	r := s.steer(name, 3, istioWish)
	denial := deniedWrites
	denial.Operation = operation
	r.inject("a", denial)
	return r.staged("maxFailures: 1, "+policy, judge.Wave{Name: "dev", Clusters: r.all("a")}).start()
}

func (s *story) soakingCanary(name, policy string) *steered {
	r := s.steer(name, 2, istioWish).staged(policy, judge.Wave{Name: "canary", Count: 1, Soak: 15 * time.Second}).start()
	r.awaitWaiting("soak")
	return r
}

// The judge measures the soak.
func lateJoiner(s *story) {
	r := s.steer("joiner", 3, istioWish)
	r.inject("b", simulator.Fault{Kind: simulator.Down})
	r.staged("", judge.Wave{Name: "dev", Clusters: r.all("ab"), Soak: 25 * time.Second}).start()
	r.awaitStatus("the first has changed", func(now model.Progress) bool { return now.Counts.Changed > 0 })
	r.heal()
	r.endsAs("succeeded", "changed", "changed", "changed")
}

// The pool drifts after the run has read it, while the add-on that goes first is still changing.
func poolDriftsAfterTheYes(s *story) {
	r := s.steer("confirmed", 2, driverWish, tierWish)
	r.holdEnable("a")
	r.note()
	r.record().Shown = s.sim.State()
	drifted := map[string]string{"tier": r.of("a"), "owner": "payments"}
	var colleague sync.WaitGroup
	defer colleague.Wait()
	colleague.Go(func() {
		assert.NoError(s.t, rig.Until(s.soon(), func() bool { return len(r.sent("a", simulator.OpDisable)) > 0 }))
		assert.NoError(s.t, s.sim.SetPool(r.of("a"), simulator.Pool{Name: "edge", Labels: drifted}))
		r.heal()
	})
	s.applyAndConfirm(1, r.fleetFile())
	assert.Contains(s.t, r.endsAs("incomplete", "blocked", "changed").cluster(r.of("a")).Reason, "remove label owner")
	assert.Equal(s.t, drifted, s.sim.Cluster(r.of("a")).Pool("edge").Labels)
}
