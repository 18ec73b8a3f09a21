package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/testing/judge"
)

const guardedWorld = ibmWorld + `
    - {name: prod, tags: ["env:prod"], ` + hasBoth + `}
    - {name: dev, ` + hasBoth + `}`

func TestSharedRules(t *testing.T) {
	t.Parallel()
	const why = "checkout-5d1f is down"
	s := newStory(t, guardedWorld)
	s.Setenv("REFIT_USER=ana", "REFIT_CODEC_KEYS="+codecKey("first"))
	hears := s.webhook()
	file := s.fleet("mesh", "targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: '1.11'}}]\nrollout: {waves: [{name: canary, count: 1}]}")
	s.says(s.starter(0, "plan", "-f", file), "shared rules were not read")

	// Rules are set and read with no worker, and outlive the server.
	server := s.standalone("--no-worker")
	s.says(s.starter(0, "freeze", "list"), "No freezes")
	s.starter(0, "freeze", "set", "incident", "--reason", why, "--tag", "env:prod")
	s.starter(0, "ban", "add", driver, "3.0.1", "--reason", "it leaks")
	server.Kill()
	s.standalone("--no-worker")
	s.says(s.starter(0, "__complete", "freeze", "end", ""), "incident")
	s.says(s.starter(0, "__complete", "ban", "remove", driver, ""), "3.0.1")
	s.says(s.starter(0, "plan", "-f", file), "freeze incident", "by ana: "+why, "it holds prod")
	s.says(s.starter(0, "list", "--outdated"), driver+" 3.0.1 is banned (by ana on", "it leaks")
	s.says(s.starter(1, "upgrade", driver, "--cluster", "dev", "--version", "3.0.1", "--dry-run"), "refused", "is banned")
	assert.False(t, holds(s.stored(), why), "a reason is stored in the clear")

	// The freeze holds only what it covers.
	worker := s.worker()
	s.starter(0, "apply", "--yes", "--detach", "-f", file)
	s.until("dev is changed", func() bool { return s.progress("mesh").Counts.Changed == 1 })
	s.awaitSaying("held by freeze incident for clusters tagged env:prod until it is ended (by ana: "+why, "status", "mesh")
	hears("held by freeze incident")
	s.waitsForFree("mesh")
	s.editsAtOnce()

	// A terminated workflow means unknown rules, and no edit starts an empty set.
	s.terminate(model.GuardrailsID)
	s.says(s.starter(1, "ban", "add", "istio", "1.12", "--reason", "x"), "starter guardrails restore")
	s.says(s.starter(1, "freeze", "list"), "terminated")
	s.says(s.starter(0, "plan", "-f", file), "shared rules were not read", "terminated")
	s.awaitSaying("starter guardrails restore", "status", "mesh")
	s.says(s.starter(0, "guardrails", "restore"), "9 bans and 1 freeze")
	s.awaitSaying("held by freeze incident", "status", "mesh")
	s.wrote("prod")

	// An emergency passes it, and is announced.
	s.says(s.starter(0, "apply", "--yes", "-f", file, "--emergency", "CVE-1"), "an emergency, by ana")
	hears("is an emergency, by ana", "CVE-1")
	s.wrote("prod", "update istio 1.11")
	assert.Equal(t, "CVE-1", s.onRecord("prod", "istio|1.10|1.11|changed|ana|")[0].Emergency)
	assert.Empty(t, s.onRecord("dev", "istio|1.10|1.11|changed|ana|")[0].Emergency, "it had changed before the emergency")
	s.says(s.starter(1, "upgrade", driver, "--cluster", "prod", "--version", "3.0.1", "--yes", "--emergency", "CVE-1"), "is banned")
	s.starter(0, "ban", "remove", driver, "3.0.1")
	s.starter(0, "upgrade", driver, "--cluster", "prod", "--version", "3.0.1", "--yes", "--detach")
	s.awaitSaying("held by freeze incident", "status", "prod."+driver)
	s.starter(0, "freeze", "end", "incident")
	s.awaitWrite("prod", "disable "+driver)
	s.starter(0, "watch", "prod."+driver)
	s.judged(judge.Evidence{})

	worker.Kill()
	s.rulesOutliveTheirKey()
}

func TestNoRuleKeepsAnAddonDisabled(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n    - {name: abandoned, "+hasBoth+"}\n    - {name: stuck, "+hasBoth+"}")
	s.standalone()
	s.abandon("abandoned")
	_, refusals := s.getStuck("stuck")
	s.setFreeze("incident")
	s.starter(0, "ban", "add", driver, "3.0.0", "--reason", "it leaks")

	s.repair(0, "abandoned")
	s.driverIs("abandoned", "3.0.0")

	assert.Contains(t, s.addonDetails("stuck"), "starter repair")
	s.sim.Clear(refusals[0])
	s.starter(1, "watch", "stuck")
	s.driverIs("stuck", "3.0.0")
	assert.Empty(t, s.addonDetails("stuck"), "the Web UI still shows the alarm")
}

// waitsForFree requires a rollout to read the rules again with no event added to its history.
func (s *story) waitsForFree(name string) {
	lengths := map[int64]int32{}
	s.until("a read of the rules costs no history", func() bool {
		described, err := s.connection().DescribeWorkflowExecution(s.soon(), model.RolloutID(name), "")
		if err != nil || len(described.GetPendingActivities()) != 1 {
			return false
		}
		length, attempt := described.GetWorkflowExecutionInfo().GetHistoryLength(), described.GetPendingActivities()[0].GetAttempt()
		lengths[length] = cmp.Or(lengths[length], attempt)
		return attempt >= lengths[length]+2
	})
}

// editsAtOnce has edits meet the workflow as it continues as new.
func (s *story) editsAtOnce() {
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() {
			result, err := s.Starter(s.soon(), "ban", "add", "other", fmt.Sprint(i), "--reason", "at once")
			assert.NoError(s.t, err)
			assert.Zero(s.t, result.Code, result.Stderr)
		})
	}
	editors.Wait()
	assert.Equal(s.t, 8, strings.Count(s.starter(0, "ban", "list").Stdout, "at once"))
}

func (s *story) rulesOutliveTheirKey() {
	keys := func(ids ...string) {
		for i, id := range ids {
			ids[i] = codecKey(id)
		}
		s.Setenv("REFIT_CODEC_KEYS=" + strings.Join(ids, ","))
	}
	keys("second")
	s.says(s.starter(1, "ban", "list"), "cannot be decoded", "--empty")
	s.says(s.starter(1, "guardrails", "restore"), "nothing was changed")
	keys("second", "first")
	s.starter(0, "guardrails", "restore")
	keys("second")
	s.says(s.starter(0, "ban", "list"), "at once")
	keys("third")
	s.starter(0, "guardrails", "restore", "--empty", "--yes")
	s.says(s.starter(0, "ban", "list"), "No bans")
}

func releasedRunUnderRules(t *testing.T, old string) {
	s := newStory(t, guardedWorld)
	s.standalone("--no-worker")
	s.Bin = old
	worker := s.worker()
	s.starter(0, "apply", "--yes", "--detach", "-f", s.fleet("mesh", upgradeIstio+"rollout: {retryFor: 5s, waves: [{name: all, approval: true}]}"))
	s.awaitSaying("needs approval", "status", "mesh")
	worker.Kill()

	s.Bin = *bin
	s.worker()
	s.setFreeze("incident", "--tag", "env:prod")
	s.says(s.starter(1, "resume", "mesh", "--emergency", "CVE-1"), "earlier release", "starter abort mesh")
	s.starter(0, "approve", "mesh", "all")
	s.says(s.starter(1, "watch", "mesh"), "held by freeze incident")
	s.wrote("dev", "update istio 1.11")
	s.wrote("prod")
}
