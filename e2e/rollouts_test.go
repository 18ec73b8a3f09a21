package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const (
	threeClusters = ibmWorld + "\n    - {name: c, count: 3, addons: [" + oldDriver + ", " + oldIstio + "]}"
	upgradeIstio  = `targets: [{provider: ibm, select: {names: ["*"]}, addons: {istio: "1.11"}}]` + "\n"
)

// webhook returns a check that waits for a message with all of some phrases.
func (s *story) webhook() (hears func(phrases ...string)) {
	messages := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		assert.NoError(s.t, json.NewDecoder(r.Body).Decode(&message))
		messages <- message.Text
	}))
	s.t.Cleanup(server.Close)
	s.Setenv("REFIT_WEBHOOK_URL=" + server.URL)
	return func(phrases ...string) {
		s.t.Helper()
		s.until("the webhook hears "+strings.Join(phrases, ", "), func() bool {
			if len(messages) == 0 {
				return false
			}
			message := <-messages
			return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(message, phrase) })
		})
	}
}

func TestABadVersionStopsAtTheCanary(t *testing.T) {
	t.Parallel()
	s := newStory(t, threeClusters)
	hears := s.webhook()
	s.standalone("--no-worker")
	worker := s.worker()
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion})
	file := s.fleet("mesh", upgradeIstio)
	for range 2 {
		s.says(s.apply(1, file), "halted", "c-00001")
		s.wrote("", "update istio 1.11")
		hears("halted")
	}
	s.apply(1, s.wish("ibm", "deleted", "addons: {istio: latest}"))
	hears("Rollout deleted ended as invalid")

	worker.Kill()
	s.says(s.starter(0, "status"), "mesh", "halted")
	assert.Equal(t, []string{"c-00002", "c-00003"}, s.rolloutIn(s.starter(1, "status", "mesh", "--output", "json")).named("pending"))
}

func TestAnApprovalAndTheOtherControls(t *testing.T) {
	t.Parallel()
	s := newStory(t, threeClusters)
	hears := s.webhook()
	s.Setenv("REFIT_USER=on-call")
	s.standalone("--no-worker")
	worker := s.worker()
	s.starter(0, "apply", "--yes", "--detach", "-f", s.fleet("mesh", upgradeIstio+"rollout: {waves: [{name: canary, count: 1}, {name: prod, approval: true}]}"))
	hears("starter approve mesh prod")
	s.awaitSaying("needs approval", "status", "mesh")
	_, err := worker.Stop(s.soon())
	s.must(err)
	s.says(s.starter(3, "status", "mesh"), "needs approval")

	s.worker()
	s.says(s.starter(1, "approve", "mesh", "prd"), "these do: prod")
	s.says(s.starter(1, "skip", "mesh", "c-9"), "c-00002, c-00003")
	s.starter(0, "skip", "mesh", "c-00003")
	s.starter(0, "pause", "mesh")
	s.starter(0, "approve", "mesh", "prod")
	s.says(s.starter(0, "approve", "mesh", "prod"), "already")
	s.awaitSaying("paused by on-call", "status", "mesh")
	assert.Len(t, s.sim.Log(), 1)
	s.starter(0, "resume", "mesh")

	done := s.rolloutIn(s.starter(0, "watch", "mesh", "--output", "json"))
	assert.Equal(t, []string{"c-00001", "c-00002"}, done.named("changed"))
	require.Len(t, done.Controls, 4)
	assert.Equal(t, "on-call", done.Controls[2].By)
	hears("finished")
}

func TestARolloutIsTheSameAfterContinuingAsNew(t *testing.T) {
	t.Parallel()
	s := newStory(t, threeClusters)
	s.standalone()
	file := s.fleet("mesh", upgradeIstio+"rollout: {waves: [{name: canary, count: 1}, {name: prod, approval: true}]}")
	first := s.begin("apply", "--yes", "--output", "json", "-f", file)
	s.awaitOutput(first, "needs approval")
	s.starter(0, "skip", "mesh", "c-00003")
	s.continueAsNew("mesh")

	again := s.starter(0, "apply", "--yes", "--detach", "--output", "json", "-f", file)
	s.says(again, "Attached")
	s.starter(0, "approve", "mesh", "prod")
	done := s.rolloutIn(s.exits(0, first))
	assert.Equal(t, done.RunID, s.rolloutIn(again).RunID)
	assert.Equal(t, []string{"c-00001", "c-00002"}, done.named("changed"))
}

func TestAnAbortLetsAReinstallFinish(t *testing.T) {
	t.Parallel()
	s := newStory(t, threeClusters)
	s.Setenv("REFIT_WEBHOOK_URL=http://127.0.0.1:1/dead")
	s.standalone()
	held := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Code: "E7b85"})
	apply := s.begin("apply", "--yes", "-f", s.fleet("storage", `targets: [{provider: ibm, select: {names: ["*"]}, addons: {`+driver+`: 3.0.1}}]`))
	s.awaitWrite("c-00001", "disable "+driver)
	s.starter(0, "abort", "storage", "--yes")
	s.sim.Clear(held)
	s.says(s.exits(1, apply), "aborted")
	s.reinstalledOnce("c-00001")
	assert.Empty(t, s.sim.Writes("c-00002"))
}

func TestTwoRolloutsTakeTurnsOnACluster(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	s.standalone()
	held := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Code: "E7b85"})
	first := s.begin(upgradeDriver...)
	s.awaitWrite("shop", "disable "+driver)
	second := s.begin("apply", "--yes", "-f", s.fleet("mesh", upgradeIstio))
	s.awaitOutput(second, "locked by rollout/shop."+driver)
	s.sim.Clear(held)
	s.exits(0, first)
	s.exits(0, second)
	s.wrote("shop", "disable "+driver, "enable "+driver+" 3.0.1", "update istio 1.11")
	s.judged(judge.Evidence{})
}

// The update is doomed, but for a while shows the new version with the old one's health.
func TestNoRunTakesAnotherRunsStaleHealthForSuccess(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n    - {name: c, count: 3, addons: ["+oldIstio+"]}")
	s.must(s.UseAccounts("accounts: [{name: default, provider: ibm, settle: 9s, grace: 2s}]"))
	s.sim.MustInject(simulator.Fault{Kind: simulator.StaleHealth, Delay: 8 * time.Second})
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion})
	s.standalone()
	for cluster, first := range map[string]struct {
		is  string
		end func(s *story, cluster string)
	}{
		"c-00001": {"open", func(*story, string) {}},
		"c-00002": {"aborted", func(s *story, cluster string) {
			s.starter(0, "abort", cluster, "--yes")
			s.starter(1, "watch", cluster)
		}},
		"c-00003": {"terminated", func(s *story, cluster string) { s.terminateAll(cluster, cluster, "istio") }},
	} {
		s.chapter("the first run is "+first.is, func(s *story) {
			s.starter(0, "apply", "--yes", "--detach", "-f", s.wish("ibm", cluster, "addons: {istio: '1.11'}"))
			s.awaitWrite(cluster, "update istio 1.11")
			first.end(s, cluster)
			s.says(s.starter(1, "upgrade", "istio", "--cluster", cluster, "--version", "1.11", "--yes"), "1 failed")
			s.wrote(cluster, "update istio 1.11")
		})
	}
}

func TestASchedule(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	s.standalone()
	// Half a year away, so that only a trigger fires it.
	month := time.Now().AddDate(0, 6, 0).Format("Jan")
	file := s.fleet("weekly", upgradeIstio+"rollout: {waves: []}\nschedule: {cron: '0 22 1 "+month+" *', timezone: Europe/Berlin}")
	s.says(s.starter(0, "schedule", "set", "--yes", "-f", file), "Created", "22:00")
	s.says(s.starter(0, "schedule", "set", "--yes", "-f", file), "Updated")
	fire := func(code int) rollout {
		s.awaitSaying("Started rollout", "schedule", "trigger", "weekly")
		return s.rolloutIn(s.starter(code, "watch", "weekly", "--output", "json"))
	}
	add := func(name string) {
		s.must(s.sim.AddCluster("ibm", simulator.Cluster{Name: name, Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}))
	}

	add("later")
	assert.Equal(t, []string{"later", "shop"}, fire(0).named("changed"))

	add("unlucky")
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion})
	assert.Equal(t, []string{"unlucky"}, fire(1).named("failed"))
	s.awaitSaying("Paused because the rollout halted", "schedule", "list")
	s.says(s.starter(0, "schedule", "resume", "weekly"), "Resumed")
	s.starter(0, "schedule", "delete", "weekly", "--yes")
	s.says(s.starter(1, "schedule", "trigger", "weekly"), "no schedule is named")
}

func TestAFiringOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	s.standalone()
	s.starter(0, "schedule", "set", "--yes", "-f", s.fleet("weekly", upgradeIstio+"rollout: {waves: []}\n"+distantSchedule()))
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpClusters, Status: http.StatusServiceUnavailable, For: 20 * time.Second})
	s.awaitSaying("Started rollout", "schedule", "trigger", "weekly")
	s.starter(0, "watch", "weekly")
	s.wrote("shop", "update istio 1.11")
}

func TestAFiringNeverOverlapsAManualRun(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	s.standalone()
	file := s.fleet("weekly", upgradeIstio+"rollout: {waves: [{name: all, approval: true}]}\nschedule: {cron: '0 22 * * sat'}")
	manual := s.rolloutIn(s.starter(0, "apply", "--yes", "--detach", "--output", "json", "-f", file))
	s.starter(0, "schedule", "set", "--yes", "-f", file)
	s.says(s.starter(0, "schedule", "trigger", "weekly"), "this firing is skipped")
	s.awaitSaying("needs approval", "status", "weekly")
	assert.Equal(t, manual.RunID, s.status("weekly").RunID)
}
