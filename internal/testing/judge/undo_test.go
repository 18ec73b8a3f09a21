package judge_test

import (
	"testing"
	"time"

	sim "github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

func TestOnlyAFailureThatWasShownIsUndone(t *testing.T) {
	const unfounded = "which was normal"
	under := func(faults ...sim.FaultKind) func(*staged) {
		return func(s *staged) {
			s.upgrade("a").wait()
			for _, kind := range faults {
				s.fault(sim.Fault{Kind: kind, Operation: sim.OpKubernetes})
			}
			s.read(3).update("1")
		}
	}
	withPool := func(s *staged) *play {
		s.wish(newTier).upgrade("a").wait()
		s.relabel("a")
		return s.wait()
	}
	for name, tt := range map[string]struct {
		says   string
		script func(*staged)
	}{
		"a failed check": {"", under(sim.Unready)},
		"an unhealthy version": {"", func(s *staged) {
			s.fault(sim.Fault{Kind: sim.BadVersion, Times: 1}).on("a").update("2").wait().update("1")
		}},
		"a pool, on a failed check": {"", func(s *staged) { withPool(s).fault(sim.Fault{Kind: sim.Unready}).read(2).label("edge", `{"tier":"a"}`) }},
		"the sibling of one that turned unhealthy": {"", func(s *staged) {
			withPool(s).byHand(sim.Addon{Name: "istio", Version: "2", Health: sim.Critical}).label("edge", `{"tier":"a"}`)
		}},
		"checks that pass":        {unfounded, under()},
		"an unanswered check":     {unfounded, under(sim.Error)},
		"a stale status":          {unfounded, under(sim.StaleStatus, sim.Unready)},
		"a file that never asked": {unfounded, func(s *staged) { s.PutsBack = false; under(sim.Unready)(s) }},
		"a failure before the change": {unfounded, func(s *staged) {
			s.on("a").fault(sim.Fault{Kind: sim.Unready, Times: 1}).read(1).update("2").wait().update("1")
		}},
		"another cluster's failure": {unfounded, func(s *staged) {
			s.upgrade("a").wait().fault(sim.Fault{Kind: sim.Unready}).on("b").read(2).on("a").update("1")
		}},
		"a stop on the way": {unfounded, func(s *staged) { s.Wishes[0].Version = "3"; s.upgrade("a").wait().update("1") }},
		"a pool, on unknown": {"the pool", func(s *staged) {
			withPool(s).fault(sim.Fault{Kind: sim.StaleStatus}).read(2).label("edge", `{"tier":"a"}`)
		}},
		"a taint, on unknown": {"the pool", func(s *staged) {
			withPool(s).taint(gpu).wait().fault(sim.Fault{Kind: sim.StaleStatus}).read(2).taint(`{}`)
		}},
		"a slow change": {"which was pending", func(s *staged) {
			s.Wishes = nil
			s.wish(driver2).fault(sim.Fault{Kind: sim.SlowChange, Operation: sim.OpEnable, Times: 1, Delay: time.Hour})
			s.reinstall("a").fault(sim.Fault{Kind: sim.Unready}).read(2)
			s.Interruptions = []time.Time{s.Now()}
			s.disable().wait().enable("driver", "1", saved)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := checked(t)
			s.PutsBack = true
			tt.script(s)
			s.requireVerdict(judge.UnknownUndoesNothing, tt.says)
		})
	}
}

func TestAnAbortLetsOnlyAWayBackThatWasDueGoOn(t *testing.T) {
	unready := sim.Fault{Kind: sim.Unready}
	for says, script := range map[string]func(*staged){
		"":                func(s *staged) { s.upgrade("a").wait().fault(unready).read(2); s.abort().update("1") },
		"after its abort": func(s *staged) { s.upgrade("a").wait(); s.abort().fault(unready).read(2).update("1") },
	} {
		s := checked(t)
		s.PutsBack = true
		script(s)
		s.requireVerdict(judge.AbortStopsHarm, says)
	}
}
