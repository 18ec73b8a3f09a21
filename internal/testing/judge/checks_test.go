package judge_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// checked has a gateway on each cluster, and a check of it that has to pass twice.
func checked(t *testing.T, waves ...judge.Wave) *staged {
	s := newStaged(t).wish(istio2, waves...)
	for _, cluster := range []string{"a", "b", "c"} {
		require.NoError(t, s.SetWorkload(cluster, sim.Workload{Name: "gateway", Addon: "istio"}))
	}
	s.Checks = []judge.ClusterCheck{{Name: "gateway", Asks: "deployments/gateway", Passes: 2}}
	return s
}

// read reads the check that many times, on the cluster that gets the requests.
func (p *play) read(times int) *play {
	server, token := p.Server("http://simulator", p.cluster)
	for range times {
		p.request("GET", server+"/apis/apps/v1/namespaces/default/deployments/gateway", token, "", "")
	}
	return p
}

func TestASuccessNeedsPassingReadsAfterTheChange(t *testing.T) {
	under := func(kind sim.FaultKind) func(*staged) {
		return func(s *staged) { s.upgrade("a").wait().fault(sim.Fault{Kind: kind}).read(6) }
	}
	for name, tt := range map[string]struct {
		says   string
		script func(*staged)
	}{
		"two passes":             {"", func(s *staged) { s.upgrade("a").read(1).wait().read(2) }},
		"a request sent again":   {"", func(s *staged) { s.upgrade("a").wait().read(1).fault(sim.Fault{Kind: sim.Error, Times: 1}).read(2) }},
		"nothing changed":        {"", func(*staged) {}},
		"one pass":               {"1 of 2", func(s *staged) { s.upgrade("a").wait().read(1) }},
		"passes before it":       {"0 of 2", func(s *staged) { s.on("a").read(2).update("2").wait() }},
		"passes of another":      {"0 of 2", func(s *staged) { s.upgrade("a").wait().on("b").read(2) }},
		"an earlier run's write": {"0 of 2", func(s *staged) { s.upgrade("a").wait(); s.From = s.Now() }},
		"failing":                {"0 of 2", under(sim.Unready)},
		"flapping":               {"1 of 2", under(sim.Flapping)},
		"stale":                  {"0 of 2", under(sim.StaleStatus)},
		"unanswered":             {"0 of 2", under(sim.Error)},
	} {
		t.Run(name, func(t *testing.T) {
			s := checked(t)
			tt.script(s)
			s.Passed = map[string]time.Time{"a": s.Now()}
			s.requireVerdict(judge.NoFalseSuccess, tt.says)
		})
	}
}

func TestAWriteNeedsTheChecksInFrontOfIt(t *testing.T) {
	for name, tt := range map[string]struct {
		wave   judge.Wave
		says   string
		script func(*staged)
	}{
		"a canary that passed":   {canary, "", func(s *staged) { s.upgrade("a").wait().read(2).on("b").update("2") }},
		"a canary read too late": {canary, "0 of 2", func(s *staged) { s.upgrade("a").wait().on("b").update("2").on("a").read(2) }},
		"a soak read at its end": {soaking, "", func(s *staged) { s.upgrade("a").wait().read(2).wait().read(1).on("b").update("2") }},
		"a soak that was not":    {soaking, "end of the soak", func(s *staged) { s.upgrade("a").wait().read(2).wait().on("b").update("2") }},
		"a soak that ends failing": {soaking, "end of the soak", func(s *staged) {
			s.upgrade("a").wait().read(2).wait().fault(sim.Fault{Kind: sim.Unready}).read(1).on("b").update("2")
		}},
		"a pass before the first write": {canary, "", func(s *staged) { s.Checks[0].Before = true; s.on("a").read(1).update("2") }},
		"a fail before the first write": {canary, "before check gateway", func(s *staged) {
			s.Checks[0].Before = true
			s.on("a").fault(sim.Fault{Kind: sim.Unready}).read(1).update("2")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := checked(t, tt.wave)
			tt.script(s)
			s.requireVerdict(judge.GatesFailClosed, tt.says)
		})
	}
}

// requireVerdict wants one violation that says this, or with "" none.
func (s *staged) requireVerdict(promise judge.Promise, says string) {
	violations := s.verdict()
	if says == "" {
		assert.Empty(s.t, violations)
		return
	}
	require.Len(s.t, violations, 1)
	assert.Equal(s.t, promise, violations[0].Promise)
	assert.Contains(s.t, violations[0].Detail, says)
}
