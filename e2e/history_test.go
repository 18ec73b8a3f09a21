package e2e

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/testing/released"
)

// entry is what scripts read of a row of `history`.
type entry struct {
	At                                time.Time
	Cluster                           struct{ ID, Name string }
	Subject, From, To, State, Code    string
	Rollout, RunID, Wave              string
	By, ApprovedBy, Reason, Emergency string
	Settings                          []string
	Repair, Scheduled, Unconfirmed    bool
}

func (e entry) String() string {
	return strings.Join([]string{e.Subject, e.From, e.To, e.State, e.By, e.Reason}, "|")
}

func (s *story) entries(code int, filters ...string) []entry {
	s.t.Helper()
	var history struct{ Changes []entry }
	s.must(json.Unmarshal([]byte(s.starter(code, append([]string{"history", "--output", "json"}, filters...)...).Stdout), &history))
	return history.Changes
}

// onRecord waits for exactly these rows of a cluster, as a listing lags.
func (s *story) onRecord(cluster string, want ...string) (entries []entry) {
	s.t.Helper()
	var got []string
	for tries := 0; tries < 20 && !slices.Equal(got, want); tries++ {
		time.Sleep(time.Duration(min(tries, 1)) * time.Second)
		entries, got = s.entries(0, "--cluster", cluster), nil
		for _, e := range entries {
			got = append(got, e.String())
		}
	}
	require.Equal(s.t, want, got)
	return entries
}

// as runs the CLI for another operator.
func (s *story) as(user string, args ...string) {
	s.t.Helper()
	cmd := s.Command("starter", args...)
	cmd.Env = append(cmd.Env, "REFIT_USER="+user)
	p, err := s.Start(cmd)
	s.must(err)
	s.exits(0, p)
}

const (
	hostileReason = `=HYPERLINK("x") <script>alert(1)</script> | **bold**`
	secretSetting = "setting-3fa9c1"
)

func TestTheRecord(t *testing.T) {
	t.Parallel()
	world := ibmWorld + "\n    - {name: mesh, count: 2, " + hasBoth + ", " + markedPool + "}"
	for _, name := range []string{"bad", "refusing", "abandoned", "stuck", "outliving", "reset", "weekly", "sealed"} {
		world += "\n    - {name: " + name + ", " + hasBoth + ", " + markedPool + "}"
	}
	s := newStory(t, world+rancherWorld+"\n    - {name: factory, "+oldLogging+"}")
	server, worker := s.standalone("--no-worker", "--retention", "500d"), s.worker()

	t.Run("is written", func(t *testing.T) {
		s := s.within(t)
		s.chapter("with who asked, who approved and why", approvedOnRecord)
		s.chapter("for what failed, and not for what wrote nothing", failuresOnRecord)
		s.chapter("for a terminated run and its repair", terminationOnRecord)
		s.chapter("for an open run and the repair that it is told of", stuckOnRecord)
		s.chapter("for a change that outlives its rollout", orphanOnRecord)
		s.chapter("once, after a Reset", resetOnRecord)
		s.chapter("for a CRD chart, and names settings without their values", chartsOnRecord)
		s.chapter("for a schedule", scheduleOnRecord)
	})
	worker.Kill()
	all := s.entries(0)

	t.Run("is read with no worker, newest first and filtered", func(t *testing.T) { filtersOfTheRecord(s.within(t), all) })
	t.Run("needs no search attribute", func(t *testing.T) {
		s := s.within(t)
		want := s.entries(0, "--cluster", "bad")
		_, err := s.connection().OperatorService().RemoveSearchAttributes(s.soon(),
			&operatorservice.RemoveSearchAttributesRequest{Namespace: client.DefaultNamespace, SearchAttributes: []string{"RefitCluster"}})
		s.must(err)
		s.poll("the attribute is gone", func() bool {
			_, err := store.List(s.soon(), s.connection(), "RefitCluster = 'bad'")
			return err != nil
		})
		assert.Equal(t, want, s.entries(0, "--cluster", "bad"))
		assert.Equal(t, want, s.entries(0, "--cluster", s.sim.Cluster("bad").ID))
	})
	t.Run("outlasts a restart, and so does a longer retention", func(t *testing.T) {
		_, err := server.Stop(s.soon())
		s.must(err)
		s.standalone("--no-worker")
		s := s.within(t)
		assert.Equal(t, all, s.entries(0))
		s.says(s.starter(0, "history"), "Retention is 500d")
	})
	t.Run("shows a change whose key is gone", func(t *testing.T) {
		s := s.within(t)
		s.Setenv("REFIT_CODEC_KEYS=" + codecKey("lost") + "," + codecKey("story"))
		s.worker()
		s.starter(0, "upgrade", "istio", "--cluster", "sealed", "--version", "1.11", "--yes")
		s.onRecord("sealed", "istio|1.10|1.11|changed|operator|")
		s.Setenv("REFIT_CODEC_KEYS=" + codecKey("story"))
		s.says(s.starter(1, "history"), "1 change cannot be read", `"lost"`)
		entries := s.entries(1)
		assert.Equal(t, all, entries[1:])
		assert.Equal(t, []string{s.sim.Cluster("sealed").ID, "istio", "unreadable"}, []string{entries[0].Cluster.ID, entries[0].Subject, entries[0].State})
	})
}

func approvedOnRecord(s *story) {
	file := s.fleet("mesh", "targets: [{provider: ibm, select: {names: [mesh-*]}, "+newIstio+", pools: {edge: {labels: {tier: core}}}}]\n"+
		"rollout: {waves: [{name: canary, count: 1}, {name: prod, count: 1, approval: true}]}")
	s.as("ana", "apply", "--yes", "--detach", "-f", file, "--reason", hostileReason)
	s.poll("it waits for an approval", func() bool { return s.progress("mesh").Waiting.Code == model.CodeApproval })
	s.reset("rollout/mesh", lastTask) // after which it continues as new, and is still the one run
	s.as("ben", "approve", "mesh", "prod")
	first := s.rolloutIn(s.starter(0, "watch", "mesh", "--output", "json"))
	for cluster, approver := range map[string]string{"mesh-00001": "", "mesh-00002": "ben"} {
		for _, e := range s.onRecord(cluster, "pool edge|tier=edge|tier=core|changed|ana|"+hostileReason, "istio|1.10|1.11|changed|ana|"+hostileReason) {
			assert.Equal(s.t, []string{"mesh", first.RunID, approver}, []string{e.Rollout, e.RunID, e.ApprovedBy})
		}
	}

	s.apply(0, file)
	assert.Len(s.t, s.status("mesh").named("unchanged"), 2)
	assert.Equal(s.t, first, s.rolloutIn(s.starter(0, "status", "mesh", "--run", first.RunID, "--output", "json")))
	s.says(s.starter(1, "status", "mesh", "--run", "nonsense"), `no run "nonsense"`)
	s.says(s.starter(0, "report", "mesh"), "No write is on record")
	s.says(s.starter(0, "report", "mesh", "--run", first.RunID), "**Asked by:** ana", "| approve prod | ben |", `\<script\>`,
		"| istio | 1.10 | 1.11 | changed | 2: mesh-00001, mesh-00002 |")
	s.says(s.starter(0, "report", "mesh", "--run", first.RunID, "--output", "html"), "Timeline", "mesh-00002", "&lt;script&gt;")

	table, err := csv.NewReader(strings.NewReader(s.starter(0, "history", "--rollout", "mesh", "--output", "csv").Stdout)).ReadAll()
	s.must(err)
	require.Len(s.t, table, 5)
	assert.Equal(s.t, "'"+hostileReason, table[1][slices.Index(table[0], "reason")])
}

func failuresOnRecord(s *story) {
	s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "refusing", Operation: simulator.OpUpdate})
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "bad"})
	s.apply(1, s.wish("ibm", "refusing", newIstio))
	s.apply(1, s.wish("ibm", "bad", newIstio))
	assert.Equal(s.t, "unhealthy", s.onRecord("bad", "istio|1.10|1.11|failed|operator|")[0].Code)
	assert.Empty(s.t, s.entries(0, "--cluster", "refusing"))
	s.says(s.starter(0, "report", "bad"), "ended as halted", "Failures and exceptions")
}

func terminationOnRecord(s *story) {
	s.abandon("abandoned")
	const terminated = driver + "|3.0.0|absent|failed|operator|"
	assert.Equal(s.t, "terminated", s.onRecord("abandoned", terminated)[0].Code)
	s.as("cleo", "repair", "--yes", "--cluster", "abandoned", "--addon", driver, "--reason", "INC-7")
	entries := s.onRecord("abandoned", driver+"|absent|3.0.0|changed|cleo|INC-7", terminated)
	assert.True(s.t, entries[0].Repair)
	assert.Equal(s.t, entries, s.entries(0, "--rollout", "abandoned"))
	s.says(s.starter(0, "report", "abandoned"), "interrupted", "repair, by cleo: INC-7")
}

func stuckOnRecord(s *story) {
	s.getStuck("stuck")
	assert.True(s.t, s.onRecord("stuck", driver+"|3.0.0|3.0.1|running|operator|")[0].Unconfirmed)
	s.as("cleo", "repair", "--yes", "--cluster", "stuck", "--addon", driver, "--version", "4.0", "--reason", "INC-8")
	s.onRecord("stuck", driver+"|absent|4.0|changed|cleo|INC-8", driver+"|3.0.0|4.0|failed|operator|")
}

func orphanOnRecord(s *story) {
	run := s.rolloutIn(s.starter(0, "apply", "--yes", "--detach", "--output", "json", "-f", s.wish("ibm", "outliving", newIstio+", pools: {edge: {labels: {}}}")))
	s.awaitWrite("outliving", "update istio 1.11")
	s.terminate("rollout/outliving")
	s.awaitWrite("outliving", "pool edge")
	for _, e := range s.onRecord("outliving", "pool edge|tier=edge||changed|operator|", "istio|1.10|1.11|changed|operator|") {
		assert.Equal(s.t, run.RunID, e.RunID)
	}
}

func resetOnRecord(s *story) {
	key := "ibm/" + s.sim.Cluster("reset").ID
	s.starter(0, "label", "--cluster", "reset", "--pool", "edge", "tier=core", "--yes")
	s.reset("pool/"+key+"/edge", lastTask)
	_, faults := s.getStuck("reset")
	s.reset("addon/"+key+"/"+driver, firstTask)
	s.sim.Clear(faults...)
	s.awaitWrite("reset", "enable "+driver+" 3.0.1")
	s.poll("the rollout ends", func() bool { return s.hasClosed("rollout/reset") })
	s.onRecord("reset", driver+"|3.0.0|3.0.1|changed|operator|", "pool edge|tier=edge|tier=core|changed|operator|")
}

func chartsOnRecord(s *story) {
	s.apply(0, s.wish("rancher", "factory", "addons: {logging: {version: 2.0.0, settings: {token: "+secretSetting+"}}}"))
	entries := s.onRecord("factory", "logging|1.0.0|2.0.0|changed|operator|", "logging-crd|1.0.0|2.0.0|changed|operator|")
	assert.Equal(s.t, []string{"token"}, entries[0].Settings)
	assert.Equal(s.t, entries[1:], s.entries(0, "--addon", "logging-crd"))
	for _, line := range []string{"history", "history -o csv", "history -o json", "report factory", "report factory -o html", "report factory -o json"} {
		printed := s.starter(0, strings.Fields(line)...).Stdout
		assert.Contains(s.t, printed, "token", line)
		assert.NotContains(s.t, printed, secretSetting, line)
	}
}

func scheduleOnRecord(s *story) {
	file := s.fleet("weekly", "schedule: {cron: '0 0 29 2 *'}\ntargets: [{provider: ibm, select: {names: [weekly]}, "+newIstio+"}]")
	s.as("dana", "schedule", "set", "--yes", "-f", file, "--reason", "patch policy")
	s.starter(0, "schedule", "trigger", "weekly")
	s.starter(0, "watch", "weekly")
	s.must(s.sim.SetAddon("weekly", simulator.Addon{Name: "istio", Version: "1.10"}))
	s.as("eli", "schedule", "trigger", "weekly", "--reason", "CVE-1")
	s.starter(0, "watch", "weekly")
	entries := s.onRecord("weekly", "istio|1.10|1.11|changed|eli|CVE-1", "istio|1.10|1.11|changed|dana|patch policy")
	assert.True(s.t, entries[0].Scheduled && entries[1].Scheduled)
	assert.Equal(s.t, entries, s.entries(0, "--rollout", "weekly"))
}

func filtersOfTheRecord(s *story, all []entry) {
	t := s.t
	require.Len(t, all, 17)
	assert.True(t, slices.IsSortedFunc(all, func(a, b entry) int { return b.At.Compare(a.At) }))
	only := func(keep func(entry) bool) []entry {
		return slices.DeleteFunc(slices.Clone(all), func(e entry) bool { return !keep(e) })
	}
	middle := all[8].At
	for filters, want := range map[string][]entry{
		"--limit 3": all[:3],
		"--since 1d --until " + time.Now().UTC().Format(time.DateOnly): all,
		"--until 1d": {},
		"--since " + middle.Format(time.RFC3339Nano): only(func(e entry) bool { return !e.At.Before(middle) }),
		"--until " + middle.Format(time.RFC3339Nano): only(func(e entry) bool { return !e.At.After(middle) }),
		"--addon istio":    only(func(e entry) bool { return e.Subject == "istio" }),
		"--cluster mesh-*": only(func(e entry) bool { return e.Rollout == "mesh" }),
		"--cluster bad," + s.sim.Cluster("factory").ID: only(func(e entry) bool { return e.Rollout == "bad" || e.Rollout == "factory" }),
		"--cluster o'brien --rollout a'b":              {},
	} {
		assert.Equal(t, want, s.entries(0, strings.Fields(filters)...), filters)
	}
	assert.NotContains(t, s.starter(0, "history", "--output", "json").Stdout, savedOption)
}

// The first release's results hold no record, and its changes were not told who asked.
func TestTheRecordOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	s := openReleased(t, released.Find(t, releases, "unfinished-encrypted/data.zip")[0])
	s.standalone("--no-worker")
	s.onRecord("abandoned-a", driver+"|3.0.0|absent|failed|operator|")
	s.onRecord("stuck-a", driver+"|3.0.0|3.0.1|running|operator|")
	entries := s.entries(0, "--rollout", "approval")
	require.Len(t, entries, 2)
	for _, e := range entries {
		assert.Equal(t, []string{"approval-a", "changed", "operator", s.status("approval").RunID}, []string{e.Cluster.Name, e.State, e.By, e.RunID})
	}
	s.says(s.starter(0, "report", "approval"), "**Asked by:** operator", "| istio | 1.10 | 1.11 | changed |")
}
