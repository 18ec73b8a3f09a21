package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

func TestAFailedClusterIsPutBack(t *testing.T) {
	t.Parallel()
	s := newStory(t, emptyWorld).withPrometheus()
	hears := s.webhook()
	s.standalone("--no-worker")
	worker := s.worker()

	s.prologue("through a freeze, an abort and a restart", func(s *story) { putBackRegardless(s, worker) })
	t.Run("side by side", func(t *testing.T) { putBackChapters(s.within(t), hears) })
	assert.Equal(t, 7, s.accountedFor(0))
}

func putBackChapters(s *story, hears func(...string)) {
	s.chapter("after a soak, and a later rollback finds it back", func(s *story) {
		r := s.steer("soaked", 2).checked(gatewayCheck.within(shortly))
		wish := r.ownVersion("2")
		r.wishes = []judge.Claim{wish, tierWish}
		r.staged(rollsBack, judge.Wave{Name: "canary", Count: 1, Soak: time.Minute}).start().awaitWaiting("soak")
		r.breakGateway(wish, 0)
		assert.Equal(s.t, 1, r.endPutBack().PutBack.Back)
		s.says(s.starter(1, "status", r.name), "in the soak, check gateway fails", "1 failed cluster put back", "banned "+driver+" 3.0.2 on ibm")
		s.says(s.starter(0, "ban", "list"), "3.0.2", "failed on soaked-a")
		s.says(s.starter(0, "history", "--cluster", r.of("a"), "--output", "json"), "onFailure: rollback, after in the soak")
		writes := r.applied(r.of("a"))
		s.starter(0, "rollback", r.name, "--yes")
		s.says(s.starter(1, "plan", "-f", r.fleetFile()), "banned")
		assert.Equal(s.t, writes, r.applied(r.of("a")))
	})
	s.chapter("with no way back", func(s *story) {
		r := s.steer("stranded", 2, istioWish).staged(rollsBack, oneCanary)
		r.inject("a", simulator.Fault{Kind: simulator.BadVersion})
		assert.Equal(s.t, []string{r.of("a")}, r.start().endPutBack().PutBack.Troubled)
		s.says(s.starter(1, "status", r.name), "COULD NOT BE PUT BACK", "--allow-reinstall")
		hears("stranded-a", "COULD NOT BE PUT BACK", "needs a person")
		s.wrote(r.of("a"), "update istio 1.11")
	})
}

func putBackRegardless(s *story, worker *rig.Process) {
	r := s.steer("regardless", 2).checked(gatewayCheck.within(shortly))
	wish := r.ownVersion("3")
	r.wishes = []judge.Claim{wish}
	r.breakGateway(wish, 0)
	held := r.inject("a", simulator.Fault{Kind: simulator.Refuse, Code: "E7b85", Operation: simulator.OpDisable, Skip: 1})
	r.staged(rollsBack, oneCanary).start().awaitSent("a", simulator.OpDisable)
	s.starter(0, "freeze", "set", "incident", "--reason", "an outage")
	r.await("the way back is held up", func() bool {
		return slices.ContainsFunc(r.sent("a", simulator.OpDisable), func(w simulator.Write) bool { return w.Fault == simulator.Refuse })
	})
	s.says(s.starter(3, "status", r.name), "being put back")
	r.abort()
	worker.Kill()
	s.sim.Clear(held)
	s.worker()

	ending := r.endPutBack().PutBack
	assert.Equal(s.t, []int{1, 1}, []int{ending.Back, len(ending.Banned)})
	assert.Equal(s.t, driverOptions, s.sim.Cluster(r.of("a")).Addon(driver).Options)
	s.wrote(r.of("a"), "disable "+driver, "enable "+driver+" 3.0.3", "disable "+driver, "enable "+driver+" 3.0.0")
	s.wrote(r.of("b"))
	s.starter(0, "freeze", "end", "incident")
}
