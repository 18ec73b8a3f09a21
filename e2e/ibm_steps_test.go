package e2e

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/testing/rig"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// Istio's workloads have to be restarted between its minor versions.
func TestAStepThatNeedsAPersonEndsTheRoute(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmRulesWorld+`
    - {name: by-hand, addons: [`+istio126+`]}
    - {name: rerun, count: 2, addons: [`+istio126+`]}
    - {name: listed, addons: [`+istio126+`]}
    - {name: listed-and-failed, state: deploy_failed, addons: [`+istio126+`]}
    - {name: halted, addons: [`+istio126+`]}
    - {name: every, addons: [`+istio126+`, {name: `+driver+`, version: "5.1"}]}`).encrypted()
	s.standalone()
	t.Cleanup(func() { s.judged(judge.Evidence{}) })

	s.chapter("latest takes one minor version in a run", func(s *story) {
		s.says(s.starter(0, "upgrade", "istio", "--cluster", "by-hand", "--yes"), "before the next step, to 1.28", "sidecars")
		s.wrote("by-hand", "update istio 1.27")
		s.starter(0, "upgrade", "istio", "--cluster", "by-hand", "--yes")
		s.wrote("by-hand", "update istio 1.27", "update istio 1.28")
	})
	s.chapter("a rerun takes no second step", rerunCase)
	s.chapter("a schedule that lists it moves at each firing", func(s *story) {
		s.says(s.scheduleLatest("listed", "listed*", "istio"), "Warning", "one minor version at each firing")
		s.fireAndWatch(1, "listed")
		s.fireAndWatch(1, "listed")
		s.wrote("listed", "update istio 1.27", "update istio 1.28")
	})
	s.chapter("but not at the one after a halt", func(s *story) {
		s.scheduleLatest("halted", "halted", "istio")
		s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "halted", Times: 1})
		s.fireAndWatch(1, "halted")
		s.must(s.sim.SetAddon("halted", simulator.Addon{Name: "istio"}))
		s.says(s.fireAndWatch(0, "halted"), "has not succeeded since")
		s.wrote("halted", "update istio 1.27")
	})
	s.chapter("a schedule of every add-on holds it back", func(s *story) {
		assert.False(s.t, s.scheduleLatest("every", "every", "*").Says("Warning"))
		s.says(s.starter(0, "plan", "-f", filepath.Join(s.Dir, "every.yaml")), "schedule holds back the step of istio")
		s.says(s.fireAndWatch(0, "every"), "held back: 1.27 is offered")
		s.wrote("every", "update "+driver+" 5.2")
		s.says(s.starter(0, "plan", "--detailed-exitcode", "-f", filepath.Join(s.Dir, "every.yaml")), "does not count as drift")
	})
}

func rerunCase(s *story) {
	file := s.fleet("rerun", "targets: [{provider: ibm, select: {names: [rerun-*]}, addons: {istio: latest}}]\nrollout: {waves: []}")
	refusal := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "rerun-00002", Operation: simulator.OpUpdate})
	s.apply(1, file)
	s.apply(1, file)
	s.sim.Clear(refusal)

	s.says(s.applyAndConfirm(0, file), "Change 1 cluster?", "has not succeeded since")
	s.wrote("rerun-00001", "update istio 1.27")
	s.wrote("rerun-00002", "update istio 1.27")

	s.apply(0, file)
	s.wrote("rerun-00001", "update istio 1.27", "update istio 1.28")
}

// applyAndConfirm runs apply on a terminal, and says yes to its plan.
func (s *story) applyAndConfirm(code int, file string) rig.Result {
	s.t.Helper()
	return s.confirming(code, "apply", "-f", file)
}

// confirming runs the CLI on a terminal, and says yes to its question.
func (s *story) confirming(code int, args ...string) rig.Result {
	s.t.Helper()
	cmd := s.Command("starter", args...)
	cmd.Env = append(cmd.Env, "TERM=dumb")
	terminal, err := pty.Start(cmd)
	s.must(err)
	defer terminal.Close()
	defer context.AfterFunc(s.soon(), func() { _ = cmd.Process.Kill() })()
	_, err = terminal.WriteString("y\n")
	s.must(err)
	shown, _ := io.ReadAll(terminal) // it ends with an error when the program exits
	_ = cmd.Wait()
	require.Equal(s.t, code, cmd.ProcessState.ExitCode(), "%s", shown)
	return rig.Result{Code: code, Stdout: string(shown)}
}

// scheduleLatest sets a schedule that is half a year away, so that only a trigger fires it.
func (s *story) scheduleLatest(name, clusters, addon string) rig.Result {
	s.t.Helper()
	month := time.Now().AddDate(0, 6, 0).Format("Jan")
	return s.starter(0, "schedule", "set", "--yes", "-f", s.fleet(name, fmt.Sprintf(
		"targets: [{provider: ibm, select: {names: [%q]}, addons: {%q: latest}}]\nrollout: {waves: []}\nschedule: {cron: '0 22 1 %s *'}", clusters, addon, month)))
}

func (s *story) fireAndWatch(code int, name string) rig.Result {
	s.t.Helper()
	s.awaitSaying("Started rollout", "schedule", "trigger", name)
	return s.starter(code, "watch", name)
}
