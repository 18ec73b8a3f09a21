//go:build deploy

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
	"github.com/refit/refit/internal/text"
)

// firstRelease is built from the checkout's history.
const firstRelease = "60c10f6"

func TestReleasedPrograms(t *testing.T) {
	old := buildRelease(t, firstRelease)
	t.Run("its starter drives today's workers", func(t *testing.T) { releasedStarter(t, old) })
	t.Run("today's worker takes over from its worker", func(t *testing.T) { releasedWorker(t, old) })
	t.Run("its open run keeps to the shared rules", func(t *testing.T) { releasedRunUnderRules(t, old) })
}

// buildRelease returns the folder with a commit's starter and worker.
func buildRelease(t *testing.T, commit string) string {
	s, dir := &story{t: t}, t.TempDir()
	s.run(exec.CommandContext(t.Context(), "git", "-C", "..", "archive", "--output", filepath.Join(dir, "source.tar"), commit))
	for _, args := range [][]string{{"tar", "-xf", "source.tar"}, {"go", "build", "-ldflags=-s -w", "-o", "bin/", "./cmd/starter", "./cmd/worker"}} {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = dir
		s.run(cmd)
	}
	return filepath.Join(dir, "bin")
}

func releasedStarter(t *testing.T, old string) {
	world := ibmWorld + "\n    - {name: mesh, count: 3, " + hasIstio + "}\n    - {name: confirmed, " + hasBoth + ", " + markedPool + "}"
	for _, name := range []string{"aborted", "bad", "weekly", "stuck", "hopeless", "restored", "forgotten", "rerun"} {
		world += "\n    - {name: " + name + ", " + hasBoth + "}"
	}
	s := newStory(t, world)
	s.standalone()
	s.Bin = old

	s.chapter("a confirmed plan", confirmedPlanChapter)
	s.chapter("status, skip, approve and watch", controlsChapter)
	s.chapter("abort", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "aborted", Delay: time.Hour})
		apply := s.begin("apply", "--yes", "--output", "json", "-f", s.wish("ibm", "aborted", newIstio))
		s.awaitWrite("aborted", "update istio 1.11")
		s.starter(0, "abort", "aborted", "--yes")
		assert.Equal(s.t, "aborted", s.rolloutIn(s.exits(1, apply)).Phase)
	})
	s.chapter("a failure", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "bad"})
		done := s.rolloutIn(s.starter(1, "upgrade", "istio", "--cluster", "bad", "--version", "1.11", "--yes", "--output", "json"))
		assert.Equal(s.t, "halted", done.Phase)
		assert.Equal(s.t, []string{"bad"}, done.named("failed"))
		assert.NotEmpty(s.t, done.Clusters[0].Reason)
	})
	s.chapter("a schedule", func(s *story) {
		s.starter(0, "schedule", "set", "--yes", "-f", s.fleet("weekly", "targets: [{provider: ibm, select: {names: [weekly]}, "+newIstio+"}]\n"+distantSchedule()))
		s.starter(0, "schedule", "trigger", "weekly")
		s.starter(0, "watch", "weekly")
		s.wrote("weekly", "update istio 1.11")
	})
	repairChapters(s)
}

func confirmedPlanChapter(s *story) {
	file := s.wish("ibm", "confirmed", newOfEach+", "+newTier)
	s.exits(1, s.answering("n", "apply", "-f", file))
	s.wrote("confirmed")
	s.exits(0, s.answering("y", "apply", "-f", file))
	s.driverIs("confirmed", "3.0.1")
	cluster := s.sim.Cluster("confirmed")
	assert.Equal(s.t, "1.11", cluster.Addon("istio").Version)
	assert.Equal(s.t, map[string]string{"tier": "web"}, cluster.Pools[0].Labels)
}

// answering starts the CLI on a terminal, which util-linux's script provides, and types an answer.
func (s *story) answering(answer string, args ...string) *rig.Process {
	starter := s.Command("starter", args...)
	var line []string
	for _, word := range starter.Args {
		line = append(line, text.ShellWord(word))
	}
	keys, typing, err := os.Pipe()
	s.must(err)
	s.t.Cleanup(func() { _, _ = keys.Close(), typing.Close() })
	cmd := exec.CommandContext(s.soon(), "script", "--quiet", "--return", "--command", strings.Join(line, " "), os.DevNull)
	cmd.Env, cmd.Stdin = slices.Concat(starter.Env, []string{"TERM=dumb"}), keys
	p, err := s.Start(cmd)
	s.must(err)
	s.awaitOutput(p, "[y/N]")
	_, err = typing.WriteString(answer + "\n")
	s.must(err)
	return p
}

func controlsChapter(s *story) {
	file := s.fleet("mesh", "targets: [{provider: ibm, select: {names: [mesh-*]}, "+newIstio+"}]\nrollout: {"+canaryThenProd+"}")
	s.starter(0, "apply", "--yes", "--detach", "-f", file)
	s.poll("it waits for approval", func() bool { return waits(s.status("mesh")) })
	s.says(s.starter(3, "status", "mesh"), "prod")
	s.says(s.starter(0, "status"), "mesh")
	s.says(s.starter(0, "apply", "--yes", "--detach", "-f", file), "Attached")
	s.starter(1, "approve", "mesh", "prd")
	s.starter(0, "skip", "mesh", "mesh-00003")
	s.starter(0, "pause", "mesh")
	s.starter(0, "approve", "mesh", "prod")
	s.starter(0, "resume", "mesh")
	done := s.rolloutIn(s.starter(0, "watch", "mesh", "--output", "json"))
	assert.Equal(s.t, []string{"mesh-00001", "mesh-00002"}, done.named("changed"))
	assert.Equal(s.t, []string{"mesh-00003"}, done.named("skipped"))
	assert.Len(s.t, done.Controls, 4)
	s.wrote("mesh-00003")
}

// The released starter takes a repair's exit code from the wording of the worker's result.
func repairChapters(s *story) {
	s.chapter("repair --version", func(s *story) {
		s.getStuck("stuck")
		s.repair(1, "stuck", "--version", "9.9")
		s.repair(0, "stuck", "--version", "4.0")
		s.driverIs("stuck", "4.0")
		s.starter(1, "watch", "stuck")
	})
	s.chapter("repair --release", func(s *story) {
		s.getStuck("hopeless")
		s.repair(0, "hopeless", "--release")
		s.starter(1, "watch", "hopeless")
		assert.NotContains(s.t, s.starter(0, "repair").Stdout, "hopeless")
	})
	s.chapter("repair of an abandoned add-on", func(s *story) {
		s.abandon("restored")
		s.repair(0, "restored")
		s.driverIs("restored", "3.0.0")
		s.repair(1, "restored")
	})
	s.chapter("release of an abandoned add-on", func(s *story) {
		s.abandon("forgotten")
		s.repair(0, "forgotten", "--release")
		assert.NotContains(s.t, s.starter(0, "repair").Stdout, "forgotten")
	})
	s.chapter("a rerun after a termination", func(s *story) {
		s.apply(0, s.abandon("rerun"))
		s.driverIs("rerun", "3.0.1")
	})
}

// The worker changes with the canary done, one add-on disabled, one update under way and two clusters to go.
func releasedWorker(t *testing.T, old string) {
	s := newStory(t, ibmWorld+"\n    - {name: c, count: 5, "+hasBoth+", "+markedPool+"}")
	s.standalone("--no-worker")
	s.Bin = old
	worker := s.worker()

	held := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "c-00002", Code: "E7b85"})
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "c-00003", Addon: "istio", Delay: time.Hour})
	apply := s.begin("apply", "--yes", "--output", "json", "-f", s.fleet("all", "targets: [{provider: ibm, select: {names: ['*']}, "+
		newOfEach+", "+newTier+"}]\nrollout: {concurrency: 2, waves: [{name: canary, count: 1, soak: 2s}]}"))
	s.awaitWrite("c-00002", "disable "+driver)
	s.awaitWrite("c-00003", "update istio 1.11")
	worker.Kill()
	s.wrote("c-00004")

	s.sim.Clear(held)
	s.sim.Advance(time.Hour)
	s.Bin = *bin
	s.worker()
	done := s.rolloutIn(s.exits(0, apply))
	assert.Len(t, done.named("changed"), 5)
	assert.Equal(t, done.named("changed"), s.status("all").named("changed"))
	for _, name := range done.named("changed") {
		writes := slices.Compact(slices.Sorted(slices.Values(s.applied(name))))
		assert.Equal(t, []string{"disable " + driver, "enable " + driver + " 3.0.1", "pool edge", "update istio 1.11"}, writes, name)
		s.driverIs(name, "3.0.1")
	}
	s.judged(judge.Evidence{})
}
