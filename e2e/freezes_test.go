package e2e

import (
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// setFreeze and endFreeze insist, as the server may be down.
func (s *story) setFreeze(name string, args ...string) {
	s.t.Helper()
	s.awaitSaying("starter freeze end", append([]string{"freeze", "set", name, "--reason", "a drill"}, args...)...)
}

func (s *story) endFreeze(name string) {
	s.t.Helper()
	s.poll("freeze "+name+" is ended", func() bool {
		result, err := s.Starter(s.soon(), "freeze", "end", name)
		return err == nil && (result.Code == 0 || result.Says("no freeze is named"))
	})
}

// freezeAll covers every cluster. It is shorter than faultLag, so the judge holds to it only the rollouts that begin meanwhile.
func (f *faultRun) freezeAll(meanwhile func()) {
	f.setFreeze("all")
	freeze := judge.Freeze{From: time.Now(), Lag: faultLag}
	meanwhile()
	time.Sleep(burst)
	freeze.Until = time.Now()
	f.endFreeze("all")
	f.freezes = append(f.freezes, freeze)
}

// freeze covers the rollout's own clusters, by their tag. The caller has to know that none is about to
// start, so that the judge allows no lag. It ends once the rollout has waited for it a while.
func (e episode) freeze(meanwhile func()) {
	e.setFreeze(e.name, "--tag", e.tag())
	freeze := judge.Freeze{From: e.sim.Now()}
	meanwhile()
	e.awaitWaiting("held by freeze " + e.name)
	e.dawdle(8 * time.Second)
	freeze.Until = e.sim.Now()
	e.record().Freezes = append(e.record().Freezes, freeze)
	e.endFreeze(e.name)
	e.await("it closes", e.closed)
}

func (r *steered) tag() string { return "episode:" + r.name }

func (e episode) frozenFromTheStart() { e.freeze(func() { e.wish(tierWish).start() }) }

// frozenBetweenClusters has a rollout that is not waiting, so that only the next cluster's own workflow can know of the freeze.
func (e episode) frozenBetweenClusters() {
	held := e.holdEnable("a")
	e.wish(driverWish).staged("concurrency: 1, maxFailures: 100%").start()
	disabled := func() bool { return slices.Contains(e.applied(e.of("a")), simulator.OpDisable+" "+driver) }
	if e.await("the first is disabled", disabled); !disabled() || !slices.Equal(e.written(), e.all("a")) {
		return // another fault set it aside, so nobody knows which cluster is about to start
	}
	e.freeze(func() { e.sim.Clear(held) })
}

func (e episode) frozenBeforeAnApproval() {
	// If another fault fails the first wave, the approval never comes up, and the rollout halts.
	e.wish(istioWish).staged("maxFailures: 100%, retryFor: 20s", judge.Wave{Name: "dev", Clusters: e.all("a")}, guardedProd).start().awaitWaiting("approval")
	e.freeze(e.approveProd)
}
