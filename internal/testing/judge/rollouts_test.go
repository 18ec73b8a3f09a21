package judge_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

var (
	canary  = judge.Wave{Name: "canary", Count: 1}
	soaking = judge.Wave{Name: "canary", Count: 1, Soak: 2 * time.Minute}
	onlyA   = judge.Wave{Name: "dev", Clusters: []string{"a"}}
	prod    = judge.Wave{Name: "prod", Approval: true}
	newTier = judge.Claim{Pool: "edge", Labels: labels{"tier": "new"}}
	denied  = sim.Fault{Kind: sim.Error, Cluster: "a", Status: 403}
)

// staged is a play about one rollout over the clusters a, b and c, whose labels all differ.
type staged struct {
	*play
	judge.Rollout
}

func newStaged(t *testing.T) *staged {
	p := newPlay(t)
	for _, name := range []string{"a", "b", "c"} {
		require.NoError(t, p.AddCluster("ibm", sim.Cluster{
			Name: name, Addons: p.Cluster("shop").Addons, Pools: []sim.Pool{{Name: "edge", Labels: labels{"tier": name}}},
		}))
	}
	require.NoError(t, p.Publish("ibm", sim.Release{Name: "istio", Version: "1", From: []string{"2"}}))
	return &staged{play: p, Rollout: judge.Rollout{Name: "r", From: p.Now(), Lag: time.Second, Skips: map[string]time.Time{}}}
}

func (s *staged) wish(wish judge.Claim, waves ...judge.Wave) *staged {
	for _, wish.Cluster = range []string{"a", "b", "c"} {
		s.Wishes = append(s.Wishes, wish)
	}
	s.Waves = waves
	return s
}

func (s *staged) upgrade(cluster string) *play { return s.on(cluster).update("2") }
func (s *staged) relabel(cluster string)       { s.on(cluster).label("edge", `{"tier":"new"}`) }
func (s *staged) abort() *play                 { s.Aborted = s.Now(); return s.wait() }

func (s *staged) reinstall(cluster string) *play {
	return s.on(cluster).disable().wait().enable("driver", "2", saved).wait()
}

func (s *staged) getStuck() {
	refusal := s.MustInject(sim.Fault{Kind: sim.Refuse})
	s.on("a").disable().wait().enable("driver", "2", saved).enable("driver", "1", saved).wait()
	s.Clear(refusal)
}

func (s *staged) verdict() []judge.Violation {
	s.Rollouts = append(s.Rollouts, s.Rollout)
	return s.play.verdict()
}

func TestLegalRolloutsPass(t *testing.T) {
	for name, script := range map[string]func(*staged){
		"canary, soak, approval": func(s *staged) {
			s.wish(istio2, soaking, prod).upgrade("b").wait().wait()
			s.Waves[1].Approved = s.Now()
			s.upgrade("a").on("c").update("2")
		},
		"a denied canary is replaced": func(s *staged) {
			s.wish(istio2, canary, prod).fault(denied)
			s.upgrade("a").on("b").update("2")
		},
		"a failed canary is replaced": func(s *staged) {
			s.wish(istio2, canary, prod).fault(sim.Fault{Kind: sim.BadVersion, Cluster: "a"})
			s.upgrade("a").wait().on("b").update("2")
		},
		"an extra canary": func(s *staged) {
			s.wish(istio2, soaking).Wishes[1] = judge.Claim{Cluster: "b", Addon: "tool", Version: "1"}
			s.upgrade("a").on("b").enable("tool", "1", "")
		},
		"a skipped cluster": func(s *staged) { s.wish(istio2, onlyA).Skips["a"] = s.Now(); s.upgrade("b") },
		"a skipped wave":    func(s *staged) { s.wish(istio2, onlyA).Skips["dev"] = s.Now(); s.upgrade("b") },
		"a wave with no work": func(s *staged) {
			s.wish(istio2, onlyA).Wishes[0].Version = "1"
			s.upgrade("b")
		},
		"a stuck cluster is skipped": func(s *staged) {
			s.wish(driver2).getStuck()
			s.Skips["a"] = s.Now()
			s.reinstall("b").on("a").enable("driver", "2", saved)
		},
		"a stuck add-on comes back": func(s *staged) { s.wish(driver2).getStuck(); s.enable("driver", "2", saved); s.reinstall("b") },
		"a reinstall outlasts an abort": func(s *staged) {
			s.wish(driver2).on("a").disable()
			s.abort().enable("driver", "2", saved)
		},
		"a write in flight at an abort": func(s *staged) { s.wish(istio2).Aborted = s.Now(); s.upgrade("a") },
		"another run is not aborted": func(s *staged) {
			s.Rollouts = append(s.Rollouts, s.wish(istio2).Rollout)
			s.abort().on("a").update("2")
		},
		"a failure is taken back": func(s *staged) {
			s.wish(istio2).fault(sim.Fault{Kind: sim.BadVersion, Times: 1})
			s.upgrade("a").wait().update("1")
		},
		"the confirmed edits": func(s *staged) { s.wish(newTier).Shown = s.State(); s.relabel("a") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStaged(t)
			script(s)
			assert.Empty(t, s.verdict())
			assert.True(t, s.Evidence.Log[len(s.Evidence.Log)-1].Applied, "the script's last write must take effect")
		})
	}
}

func TestEachGateAndStopCanBeBroken(t *testing.T) {
	for _, tt := range []struct {
		name    string
		promise judge.Promise
		says    string
		script  func(*staged)
	}{
		{"another old value is no other change", judge.GatesFailClosed, "before wave prod was approved", func(s *staged) {
			s.wish(newTier, canary, prod).relabel("a")
			s.relabel("b")
		}},
		{"an extra canary from behind an approval", judge.GatesFailClosed, "before wave canary had changed", func(s *staged) {
			s.wish(istio2, canary, prod).Wishes[1] = judge.Claim{Cluster: "b", Addon: "tool", Version: "1"}
			s.upgrade("a").on("b").enable("tool", "1", "")
		}},
		{"a late approval", judge.GatesFailClosed, "was approved", func(s *staged) {
			s.wish(istio2, prod).upgrade("a").wait()
			s.Waves[0].Approved = s.Now()
		}},
		{"a denied wave", judge.GatesFailClosed, "had changed", func(s *staged) {
			s.wish(istio2, onlyA).fault(denied)
			s.upgrade("a").wait().on("b").update("2")
		}},
		{"an unread wave", judge.GatesFailClosed, "had changed", func(s *staged) { s.wish(istio2, onlyA).upgrade("b") }},
		{"a failed canary counts as passed", judge.GatesFailClosed, "had changed", func(s *staged) {
			s.wish(istio2, canary).fault(sim.Fault{Kind: sim.BadVersion, Cluster: "a"})
			s.upgrade("a").wait().on("b").update("2").on("c").update("2")
		}},
		{"a short soak", judge.GatesFailClosed, "of the soak of a to go", func(s *staged) {
			s.wish(istio2, soaking).upgrade("a").wait().on("b").update("2")
		}},
		{"a late joiner's short soak", judge.GatesFailClosed, "of the soak of b to go", func(s *staged) {
			s.wish(istio2, judge.Wave{Name: "dev", Clusters: []string{"a", "b"}, Soak: 2 * time.Minute})
			s.upgrade("a").wait().on("b").update("2").wait().on("c").update("2")
		}},
		{"a reverted canary", judge.GatesFailClosed, "at the end of its soak", func(s *staged) {
			s.wish(istio2, soaking).upgrade("a").wait().byHand(sim.Addon{Name: "istio", Version: "1"}).wait().on("b").update("2")
		}},
		{"a start beside a stuck add-on", judge.GatesFailClosed, "stuck on a", func(s *staged) {
			s.wish(driver2).getStuck()
			s.reinstall("b").on("a").enable("driver", "2", saved)
		}},
		{"a wish for no cluster", judge.GatesFailClosed, "no one cluster", func(s *staged) { s.Wishes = []judge.Claim{istio2} }},
		{"an update after an abort", judge.AbortStopsHarm, "update", func(s *staged) { s.wish(istio2).abort().on("a").update("2") }},
		{"a pool after an abort", judge.AbortStopsHarm, "pool", func(s *staged) { s.wish(newTier).abort(); s.relabel("a") }},
		{"a disable again after an abort", judge.AbortStopsHarm, "disable", func(s *staged) {
			s.wish(driver2).fault(sim.Fault{Kind: sim.Error}).on("a").disable()
			s.abort().disable().disable()
		}},
		{"both runs are aborted", judge.AbortStopsHarm, "update", func(s *staged) {
			s.wish(istio2).abort().on("a").update("2")
			s.Rollouts = append(s.Rollouts, s.Rollout)
		}},
		{"a healthy update is taken back", judge.UnknownUndoesNothing, "was normal", func(s *staged) { s.wish(istio2).upgrade("a").wait().update("1") }},
		{"a healthy reinstall is taken back", judge.UnknownUndoesNothing, "was normal", func(s *staged) {
			s.wish(driver2).reinstall("a").disable().wait().enable("driver", "1", saved)
		}},
		{"a label that was not shown is dropped", judge.WithinThePlan, "the label owner", func(s *staged) {
			s.wish(newTier).Shown = s.State()
			require.NoError(t, s.SetPool("a", sim.Pool{Name: "edge", Labels: labels{"tier": "a", "owner": "web"}}))
			s.relabel("a")
		}},
		{"a taint that was not shown is set", judge.WithinThePlan, "a taint", func(s *staged) {
			s.wish(newTier).Shown = s.State()
			s.on("a").taint(gpu)
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := newStaged(t)
			tt.script(s)
			violations := s.verdict()
			require.Len(t, violations, 1)
			assert.Equal(t, tt.promise, violations[0].Promise, violations[0].String())
			assert.Contains(t, violations[0].Detail, tt.says)
		})
	}
}
