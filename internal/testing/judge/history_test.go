package judge_test

import (
	"testing"
	"time"

	sim "github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// row records a change to the cluster that gets the requests, as ending now.
func (p *play) row(subject, from, to string) *play {
	p.History.Rows = append(p.History.Rows, judge.Row{At: p.Now(), Cluster: p.cluster, Subject: subject, From: from, To: to, State: "changed", RunID: "r1", By: "sre"})
	return p
}

func TestEveryWriteNeedsItsRowInTheHistory(t *testing.T) {
	terminated := func(s *staged) *play {
		s.row("istio", "1", "").History.Rows[0].State = "failed"
		return s.play
	}
	for name, tt := range map[string]struct {
		says   string
		script func(*staged)
	}{
		"an update": {"", func(s *staged) { s.update("2").wait().row("istio", "1", "2") }},
		"a route":   {"", func(s *staged) { s.update("2").wait().update("3").wait().row("istio", "1", "3") }},
		"there and back": {"", func(s *staged) {
			s.update("2").wait().row("istio", "1", "2").wait().update("1").wait().row("istio", "2", "1")
		}},
		"a reinstall":         {"", func(s *staged) { s.reinstall("a").row("driver", "1", "2") }},
		"a label":             {"", func(s *staged) { s.relabel("a"); s.row("pool edge", "tier=a", "tier=new") }},
		"a refused write":     {"", func(s *staged) { s.fault(denied).on("a").update("2") }},
		"someone else's":      {"", func(s *staged) { s.byHand(sim.Addon{Name: "istio", Version: "2"}) }},
		"a write in flight":   {"", func(s *staged) { terminated(s).Advance(time.Second); s.update("2") }},
		"a write long after":  {"no row", func(s *staged) { terminated(s).wait().update("2") }},
		"no row":              {"no row", func(s *staged) { s.update("2").wait() }},
		"no row for a pool":   {"no row", func(s *staged) { s.relabel("a") }},
		"another cluster's":   {"no row", func(s *staged) { s.upgrade("a").wait().on("b").row("istio", "1", "2") }},
		"another add-on's":    {"no row", func(s *staged) { s.update("2").wait().row("driver", "1", "2") }},
		"no row for the undo": {"no row", func(s *staged) { s.update("2").wait().row("istio", "1", "2").wait().update("1").wait() }},
		"only the undo's":     {"begins at 2", func(s *staged) { s.update("2").wait().update("1").wait().row("istio", "2", "1") }},
		"the wrong version":   {"ends at 3", func(s *staged) { s.update("2").wait().row("istio", "1", "3") }},
		"the wrong label":     {"label tier", func(s *staged) { s.relabel("a"); s.row("pool edge", "", "tier=other") }},
		"no old label":        {"label tier", func(s *staged) { s.relabel("a"); s.row("pool edge", "", "tier=new") }},
		"a removed label":     {"", func(s *staged) { s.on("a").label("edge", `{}`).row("pool edge", "tier=a", "") }},
		"no removed label":    {"label tier", func(s *staged) { s.on("a").label("edge", `{}`).row("pool edge", "", "") }},
		"a taint":             {"", func(s *staged) { s.on("a").taint(gpu).row("pool edge", "", "gpu=yes:NoExecute") }},
		"no taint":            {"a taint", func(s *staged) { s.relabel("a"); s.taint(gpu).row("pool edge", "tier=a", "tier=new") }},
		"nobody's":            {"who asked", func(s *staged) { s.update("2").wait().row("istio", "1", "2").History.Rows[0].By = "" }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStaged(t)
			s.History = &judge.History{Lag: 10 * time.Second}
			tt.script(s)
			s.requireVerdict(judge.EveryWriteRecorded, tt.says)
		})
	}
}

func TestTheHistoryTellsRunsApart(t *testing.T) {
	for name, tt := range map[string]struct {
		toolsRun, says string
		inTurn         bool
	}{
		"one run":          {toolsRun: "r1"},
		"two runs in turn": {toolsRun: "r2", inTurn: true},
		"two runs at once": {toolsRun: "r2", says: "run r2 wrote while run r1 was changing istio"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStaged(t)
			s.History = &judge.History{}
			s.update("2").Advance(time.Second)
			if tt.inTurn {
				s.wait().row("istio", "1", "2").enable("tool", "1", "")
			} else {
				s.enable("tool", "1", "").wait().row("istio", "1", "2")
			}
			s.wait().row("tool", "", "1").History.Rows[1].RunID = tt.toolsRun
			s.requireVerdict(judge.NoTwoWriters, tt.says)
		})
	}
}
