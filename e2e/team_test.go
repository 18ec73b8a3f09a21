package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

const teamWorld = ibmWorld + `
    - {name: pair, count: 2, addons: [{name: istio, version: "1.10"}]}
    - {name: night-east, region: east, addons: [{name: istio, version: "1.10"}]}
    - {name: night-west, region: west, tags: ["side:west"], addons: [{name: istio, version: "1.10"}]}
    - {name: night-none, region: none, addons: [{name: istio, version: "1.10"}]}
    - {name: many, count: 25, addons: [{name: istio, version: "1.10"}]}
    - {name: busy, addons: [{name: istio, version: "1.10"}]}
    - {name: far, count: 2, addons: [{name: istio, version: "1.10"}]}`

func TestATeamSharesOneRefit(t *testing.T) {
	t.Parallel()
	s := newStory(t, teamWorld)
	hears := s.webhook()
	s.standalone()

	s.prologue("the morning's overview", morningOverview)
	// These are one chapter, as the webhook's messages come in one row.
	s.chapter("people are told what they have to decide", func(s *story) {
		secondPersonApproves(s, hears)
		unreachableClusterHolds(s, hears)
		triggerIsNoSecondPerson(s)
	})
	s.chapter("regions keep their own nights", regionsKeepTheirNights)
	s.chapter("a log has every event", logHasEveryEvent)
	s.chapter("a cluster waits for another run's lock", clusterWaitsForALock)
}

// by runs the CLI as that person.
func (s *story) by(person string, code int, args ...string) rig.Result {
	s.t.Helper()
	command := s.Command("starter", args...)
	command.Env = append(command.Env, "REFIT_USER="+person)
	p, err := s.Start(command)
	s.must(err)
	return s.exits(code, p)
}

func (s *story) istioFleet(name, version, rollout string) string {
	return s.fleet(name, fmt.Sprintf("targets: [{provider: ibm, select: {names: [%s*]}, addons: {istio: %q}}]\nrollout: %s", name, version, rollout))
}

func (s *story) awaitStatus(name, phrase string) (result rig.Result) {
	s.t.Helper()
	s.until("the status of "+name+" says "+phrase, func() bool {
		result, _ = s.Starter(s.soon(), "status", name)
		return result.Says(phrase)
	})
	return result
}

func secondPersonApproves(s *story, hears func(...string)) {
	file := s.istioFleet("pair", "1.11", "{waves: [{name: canary, count: 1}, {name: prod, secondPerson: true}]}")
	s.by("ana", 0, "apply", "--yes", "--detach", "--reason", "CHG-7", "-f", file)
	briefing := []string{
		"Started by ana: CHG-7", "Done: istio: update in place 1.10 → 1.11, on pair-00001",
		"Will change: istio: update in place 1.10 → 1.11, on pair-00002", "starter approve pair prod",
	}
	hears(briefing...)
	s.says(s.awaitStatus("pair", "Before you approve wave prod"), briefing...)
	s.says(s.by("Ana", 1, "approve", "pair", "prod"), "needs a second person, and ana started this run")
	s.wrote("pair-00002")
	s.by("ben", 0, "approve", "pair", "prod")
	s.says(s.starter(0, "watch", "pair"), "approved by ben")
}

func unreachableClusterHolds(s *story, hears func(...string)) {
	s.sim.MustInject(simulator.Fault{Kind: simulator.Down, Cluster: "far-00001"})
	s.starter(0, "apply", "--yes", "--detach", "-f", s.istioFleet("far", "1.11", "{waves: [{name: dev, select: {names: [far-00001]}}]}"))
	hears("wave dev changed no cluster", "it halts at about")
	s.says(s.awaitStatus("far", "If nothing changes, it halts at"), "far-00001")
	s.wrote("far-00002")
	s.starter(0, "skip", "far", "far-00001")
	s.starter(0, "watch", "far")
}

func triggerIsNoSecondPerson(s *story) {
	file := s.istioFleet("pair", "absent", "{waves: [{name: prod, secondPerson: true}]}\nschedule: {cron: '@yearly'}")
	s.by("ana", 0, "schedule", "set", "--yes", "-f", file)
	s.by("ben", 0, "schedule", "trigger", "pair")
	s.says(s.by("ben", 1, "approve", "pair", "prod"), "ben set or triggered this schedule")
	s.starter(0, "abort", "pair", "--yes")
}

func regionsKeepTheirNights(s *story) {
	clock := func(hours time.Duration) string { return time.Now().UTC().Add(hours * time.Hour).Format("15:04") }
	file := s.istioFleet("night", "1.11", fmt.Sprintf(`{waves: [{name: canary, count: 1}], windows: [
  {from: %q, to: %q, select: {regions: [east]}}, {from: %q, to: %q, select: {tags: ["side:west"]}}]}`, clock(5), clock(7), clock(-1), clock(1)))
	s.says(s.starter(1, "plan", "-f", file), "no window covers it in wave rest", "1. canary: night-west", "UTC, for regions east", "Earliest start: now")
	s.says(s.starter(1, "plan", "-f", file, "--output", "json"), `"earliestStart"`, `"windows"`)

	log := s.begin("apply", "--yes", "-f", file)
	s.awaitOutput(log, "waiting: wave rest: outside the window for regions east, until")
	s.starter(0, "skip", "night", "night-east")
	s.says(s.exits(1, log), "night-none: blocked: cluster: no window covers it")
	s.wrote("night-west", "update istio 1.11")
	s.wrote("night-east")
	s.wrote("night-none")
}

func logHasEveryEvent(s *story) {
	file := s.istioFleet("many", "absent", "{concurrency: 25, waves: [{name: most, select: {exclude: [many-00025]}}, {name: last, approval: true}]}")
	command := s.Command("starter", "apply", "--yes", "-f", file)
	command.Env = append(command.Env, "IBMCLOUD_API_KEY=", "REFIT_ACCOUNTS=")
	first, err := s.Start(command)
	s.must(err)
	s.awaitOutput(first, "To approve, run: starter approve many last")
	// The memo has long lost the first events by now.
	late := s.begin("watch", "many", "--verbose")
	s.awaitOutput(late, "To approve")
	s.starter(0, "approve", "many", "last")

	event := regexp.MustCompile(`(?m)^\S+ (many-\d+: (started|changed)|warning: istio: .*)$`)
	whole, verbose := s.exits(0, first), s.exits(0, late)
	assert.Len(s.t, event.FindAllString(whole.Stderr, -1), 2*25+1, whole.Stderr)
	assert.Equal(s.t, event.FindAllString(whole.Stderr, -1), event.FindAllString(verbose.Stderr, -1))
	assert.NotContains(s.t, whole.Stderr+verbose.Stderr, "not shown")
	assert.Equal(s.t, 24, strings.Count(verbose.Stdout, ": changed, in wave most"))
}

func clusterWaitsForALock(s *story) {
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "busy", Delay: time.Hour})
	s.starter(0, "upgrade", "istio", "--cluster", "busy", "--version", "1.11", "--yes", "--detach")
	s.awaitStatus("busy.istio", "waiting until normal")
	log := s.begin("apply", "--yes", "-f", s.wish("ibm", "busy", "addons: {static-route: present}"))
	s.awaitOutput(log, "set aside: locked by rollout/busy.istio")
	s.awaitStatus("busy", "locked by rollout/busy.istio")
	s.starter(0, "abort", "busy", "--yes")
	assert.NotContains(s.t, s.exits(1, log).Stderr, "waiting until normal")
	s.starter(0, "abort", "busy.istio", "--yes")
}

func morningOverview(s *story) {
	s.by("ana", 0, "freeze", "set", "launch", "--reason", "big day", "--tag", "team:none")
	s.by("ana", 0, "ban", "add", "debug-tool", "2.0.0", "--reason", "leaks")
	s.starter(0, "schedule", "set", "--yes", "-f", s.fleet("yearly", "targets: [{provider: ibm, select: {names: [none]}, addons: {istio: latest}}]\nschedule: {cron: '@yearly'}"))
	s.starter(0, "schedule", "pause", "yearly")
	var overview rig.Result
	s.until("the schedule is listed", func() bool {
		overview = s.starter(0, "status")
		return overview.Says("starter schedule resume yearly")
	})
	s.says(overview, "in force: freeze launch", "big day", "debug-tool 2.0.0 is banned", "Stuck add-ons: none", "Workers: 1 up")
	s.says(s.starter(0, "status", "--output", "json"), `"kind": "rollouts"`, `"disabled": []`, `"inForce": true`, `"up": true`, `"unread": []`)
	s.starter(0, "freeze", "end", "launch")
}
