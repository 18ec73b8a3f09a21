package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

// Bans are shared, so each chapter that may ban has an add-on to itself.
const rollbackWorld = `
timings: {upgrade: 500ms, removal: 500ms, staleHealth: 200ms}
ibm:
  noRateLimit: true
  catalog:
    - {name: vpc-block-csi-driver, version: 3.0.0}
    - {name: vpc-block-csi-driver, version: 3.0.1}
    - {name: istio, version: "1.10"}
    - {name: istio, version: "1.11", from: ["1.10"]}
    - {name: debug-tool, version: "1.0"}
    - {name: debug-tool, version: "2.0", from: ["1.0"]}
    - {name: debug-tool, version: "3.0", from: ["2.0"]}
    - {name: alb-oauth-proxy, version: "1.0"}
    - {name: alb-oauth-proxy, version: "2.0", from: ["1.0"]}
  clusters:
    - {name: halt, count: 3, addons: [` + oldIstio + `]}
    - {name: cut, count: 2, addons: [` + oldDriver + `]}
    - {name: once, addons: [{name: debug-tool, version: "1.0"}]}
    - {name: drift, count: 3, addons: [{name: debug-tool, version: "1.0"}]}
    - {name: nightly, addons: [{name: alb-oauth-proxy, version: "1.0"}]}
    - {name: bare}
    - {name: frozen, tags: ["season:sale"], ` + markedPool + `}
    - {name: lagging, ` + markedPool + `}
    - {name: pools, ` + markedPool + `}` +
	civoWorld + `
    - {name: blog}` +
	rancherWorld + `
    - {name: logs, ` + oldLogging + `}`

func TestRollback(t *testing.T) {
	t.Parallel()
	s := newStory(t, rollbackWorld)
	hears := s.webhook()
	s.standalone()

	s.chapter("after a halt", func(s *story) { rollbackAfterAHalt(s, hears) })
	s.chapter("after a termination, with a change still under way", rollbackAfterATermination)
	s.chapter("what has changed since is left alone", rollbackLeavesDriftAlone)
	s.chapter("a schedule does not bring the version back", rollbackOfAFiring)
	s.chapter("a one-off command, one run at a time", rollbackOfOneOffs)
	s.chapter("a listing that lags does not pass off an older run as the last", rollbackWhileTheListingLags)
	s.chapter("what was installed goes only if allowed", func(s *story) {
		s.starter(0, "enable", "debug-tool", "--cluster", "bare", "--version", "1.0", "--yes")
		s.says(s.rollBack(1, "bare.debug-tool"), "--allow-removal")
		s.wrote("bare", "enable debug-tool 1.0")
		s.rollBack(0, "bare.debug-tool", "--allow-removal")
		s.wrote("bare", "enable debug-tool 1.0", "disable debug-tool")
	})
	s.chapter("only the keys that the run changed, under the longest name", func(s *story) {
		name := strings.Repeat("p", 128)
		s.apply(0, s.fleet(name, "targets: [{provider: ibm, select: {names: [pools]}, pools: {edge: {labels: {tier: new, zone: a}, taints: []}}}]"))
		s.must(s.sim.SetPool("pools", simulator.Pool{Name: "edge", Labels: map[string]string{"tier": "new", "zone": "a", "owner": "ana"}}))
		s.rollBack(0, name)
		pool := s.sim.Cluster("pools").Pool("edge")
		assert.Equal(s.t, map[string]string{"tier": "edge", "owner": "ana"}, pool.Labels)
		assert.Equal(s.t, []string{"dedicated=edge:NoSchedule"}, pool.Taints)
	})
	s.prologue("a shared freeze holds it, short of an emergency", func(s *story) {
		s.apply(0, s.wish("ibm", "frozen", newTier))
		s.starter(0, "freeze", "set", "sale", "--tag", "season:sale", "--reason", "the winter sale")
		s.rollBack(0, "frozen", "--detach")
		s.until("the rollback waits", func() bool { return strings.Contains(s.progress("frozen.rollback").Waiting.Reason, "the winter sale") })
		s.wrote("frozen", "pool edge")
		s.starter(0, "abort", "frozen.rollback", "--yes")
		s.starter(1, "watch", "frozen.rollback")
		s.rollBack(0, "frozen", "--emergency", "pods cannot be placed")
		assert.Equal(s.t, map[string]string{"tier": "edge"}, s.sim.Cluster("frozen").Pool("edge").Labels)
		s.starter(0, "freeze", "end", "sale")
	})
	s.chapter("Rancher goes back to its values, and keeps the CRDs", func(s *story) {
		s.apply(0, s.wish("rancher", "logs", "addons: {logging: {version: 2.0.0, settings: {replicas: 5, debug: true}}}"))
		s.rollBack(0, "logs")
		logs := s.sim.Cluster("logs")
		assert.Equal(s.t, []string{"1.0.0", "2.0.0"}, []string{logs.Addon("logging").Version, logs.Addon("logging-crd").Version})
		assert.EqualValues(s.t, 3, logs.Addon("logging").Values["replicas"])
		assert.NotContains(s.t, logs.Addon("logging").Values, "debug")
		assert.Equal(s.t, []string{"rancher 2.0.0"}, s.bansOf("logging"))
	})
	s.chapter("Civo cannot go back, and says so", func(s *story) {
		s.apply(0, s.wish("civo", "blog", "addons: {cert-manager: present}"))
		s.says(s.starter(1, "rollback", "blog", "--allow-removal", "--dry-run"), "cert-manager: refused")
		assert.Equal(s.t, []string{"blog"}, s.rolloutIn(s.rollBack(1, "blog", "--allow-removal", "--output", "json")).named("blocked"))
		assert.Len(s.t, s.sim.Writes("blog"), 1)
	})
}

// rollBack runs with no cloud credentials.
func (s *story) rollBack(code int, name string, args ...string) rig.Result {
	s.t.Helper()
	cmd := s.Command("starter", append([]string{"rollback", name, "--yes"}, args...)...)
	cmd.Env = append(cmd.Env, "REFIT_ACCOUNTS=", "IBMCLOUD_API_KEY=", "CIVO_TOKEN=", "RANCHER_TOKEN_KEY=")
	p, err := s.Start(cmd)
	s.must(err)
	return s.exits(code, p)
}

func (s *story) bansOf(addon string) (banned []string) {
	var listed struct {
		Bans []struct{ Provider, Addon, Version string }
	}
	s.must(json.Unmarshal([]byte(s.starter(0, "ban", "list", "--output", "json").Stdout), &listed))
	for _, ban := range listed.Bans {
		if ban.Addon == addon {
			banned = append(banned, ban.Provider+" "+ban.Version)
		}
	}
	return banned
}

func (s *story) versionsOf(addon string, clusters ...string) (versions []string) {
	for _, name := range clusters {
		found := s.sim.Cluster(name).Addon(addon)
		versions = append(versions, found.Version+" "+found.Health)
	}
	return versions
}

func numbered(stem string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("%s-%05d", stem, i+1))
	}
	return names
}

// The second of three clusters fails a check in a run that needs an approval. A rerun stops at the same cluster, and writes nothing.
func rollbackAfterAHalt(s *story, hears func(...string)) {
	clusters := numbered("halt", 3)
	for _, name := range clusters {
		s.furnish(name)
	}
	s.spoil(clusters[1], 0)
	file := s.fleet("mesh", "rollout: {concurrency: 1, waves: [{name: all, approval: true}]}\ntargets: ["+
		targetOf("ibm", "halt-*", []judge.Claim{istioWish}, 0, gatewayCheck.within(shortly))+"]")
	s.starter(0, "apply", "--yes", "--detach", "-f", file)
	s.says(s.rollBack(1, "mesh"), "starter abort mesh")
	s.starter(0, "approve", "mesh", "all")
	s.says(s.starter(1, "watch", "mesh"), "starter rollback mesh", "starter ban add istio 1.11 --provider ibm")
	hears("mesh", "halted", "starter rollback mesh")
	halted := s.starter(1, "status", "mesh", "--output", "json")
	s.says(halted, `"command": "starter rollback mesh"`)
	s.apply(1, file)
	assert.NotContains(s.t, s.starter(1, "status", "mesh", "--run", s.rolloutIn(halted).RunID).Stdout, "Next:", "that would be about the later run")
	s.must(os.Remove(file))

	s.says(s.starter(1, "rollback", "mesh", "--dry-run"), "--allow-reinstall")
	s.says(s.rollBack(1, "mesh", "--cluster", clusters[2]), "is not among the clusters")
	forward, reads := len(s.sim.Log()), len(s.sim.Reads(clusters[1]))
	s.says(s.confirming(0, "rollback", "mesh", "--allow-reinstall", "--reason", "broken gateway"), "Bans istio 1.11 on ibm", "Change 2 clusters?")
	assert.Equal(s.t, slices.Repeat([]string{"1.10 normal"}, 3), s.versionsOf("istio", clusters...))
	var order []string
	for _, write := range s.sim.Log()[forward:] {
		if slices.Contains(clusters, write.Cluster) {
			order = append(order, write.Cluster)
		}
	}
	assert.Equal(s.t, []string{clusters[1], clusters[0]}, slices.Compact(order), "the failed cluster goes first")
	after := s.sim.Reads(clusters[1])[reads:]
	require.NotEmpty(s.t, after, "its check is read")
	writes := s.sim.Writes(clusters[1])
	assert.True(s.t, after[0].At.After(writes[len(writes)-1].At), "and only after the change")
	assert.Equal(s.t, []string{"ibm 1.11"}, s.bansOf("istio"))
	s.says(s.starter(0, "ban", "list"), "broken gateway")
	s.says(s.starter(0, "report", "mesh.rollback"), "Banned istio 1.11 on ibm.")
	s.says(s.starter(0, "report", "mesh", "--run", s.rolloutIn(halted).RunID), "A rollback of this run began")

	assert.Equal(s.t, clusters[:2], s.rolloutIn(s.rollBack(0, "mesh", "--allow-reinstall", "--output", "json")).named("unchanged"))
	assert.Len(s.t, s.sim.Writes(clusters[1]), len(writes), "twice does no more than once")
	s.says(s.rollBack(1, "mesh.rollback"), "is itself a rollback")
}

func rollbackAfterATermination(s *story) {
	clusters := numbered("cut", 2)
	// Until this is cleared, the second cluster's change has begun and cannot write.
	held := s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: clusters[1], Operation: simulator.AnyWrite, Status: http.StatusTooManyRequests, RetryAfter: time.Second})
	s.starter(0, "apply", "--yes", "--detach", "-f", s.fleet("cut", "rollout: {waves: []}\ntargets: ["+targetOf("ibm", "cut-*", []judge.Claim{driverWish}, 0)+"]"))
	s.until("one cluster is done", func() bool { return s.progress("cut").Counts.Changed == 1 })
	s.terminate("rollout/cut")

	s.rollBack(0, "cut", "--detach")
	s.says(s.rollBack(0, "cut", "--detach"), "Attached to rollout cut.rollback")
	s.says(s.rollBack(1, "cut", "--detach", "--no-ban"), "still running a different change")
	s.until("the rollback waits for the change", func() bool { return s.progress("cut.rollback").Counts.SetAside == 1 })
	s.sim.Clear(held)
	s.starter(0, "watch", "cut.rollback")
	for _, name := range clusters {
		s.wrote(name, "disable "+driver, "enable "+driver+" 3.0.1", "disable "+driver, "enable "+driver+" 3.0.0")
		s.driverIs(name, "3.0.0")
	}
}

func rollbackLeavesDriftAlone(s *story) {
	clusters := numbered("drift", 3)
	s.apply(0, s.fleet("drift", `targets: [{provider: ibm, select: {names: ["drift-*"]}, addons: {debug-tool: "2.0"}}]
rollout: {waves: [{name: first, count: 1}, {name: rest}]}`))
	s.must(s.sim.SetAddon(clusters[2], simulator.Addon{Name: "debug-tool", Version: "3.0"}))
	s.rollBack(0, "drift", "--wave", "first", "--allow-reinstall")
	assert.Equal(s.t, []string{"1.0 normal", "2.0 normal", "3.0 normal"}, s.versionsOf("debug-tool", clusters...))

	ending := s.rolloutIn(s.rollBack(1, "drift", "--no-ban", "--allow-reinstall", "--output", "json"))
	assert.Equal(s.t, clusters, slices.Concat(ending.named("unchanged"), ending.named("changed"), ending.named("blocked")))
	assert.Equal(s.t, []string{"1.0 normal", "1.0 normal", "3.0 normal"}, s.versionsOf("debug-tool", clusters...))
	assert.Empty(s.t, s.bansOf("debug-tool"))
}

func rollbackOfAFiring(s *story) {
	const proxy = "alb-oauth-proxy"
	s.starter(0, "schedule", "set", "--yes", "-f", s.fleet("nightly", "targets: [{provider: ibm, select: {names: [nightly]}, addons: {"+proxy+": latest}}]\n"+distantSchedule()))
	s.fireAndWatch(0, "nightly")
	s.fireAndWatch(0, "nightly")
	s.says(s.rollBack(0, "nightly", "--allow-reinstall"), "starter schedule pause nightly")
	s.fireAndWatch(0, "nightly")
	s.wrote("nightly", "update "+proxy+" 2.0", "disable "+proxy, "enable "+proxy+" 1.0")
}

func rollbackOfOneOffs(s *story) {
	const name = "once.debug-tool"
	s.says(s.rollBack(1, name), "no rollout is named")
	upgrade := func(version string) string {
		return s.rolloutIn(s.starter(0, "upgrade", "debug-tool", "--cluster", "once", "--version", version, "--yes", "--output", "json")).RunID
	}
	idle := upgrade("1.0")
	s.says(s.rollBack(1, name), "nothing to put back")
	first := upgrade("2.0")
	upgrade("3.0")
	s.says(s.rollBack(1, name, "--run", idle), "changed nothing")
	s.rollBack(0, name, "--cluster", "once", "--allow-reinstall")
	assert.Equal(s.t, []string{"2.0 normal"}, s.versionsOf("debug-tool", "once"))
	s.rollBack(0, name, "--run", first, "--no-ban", "--allow-reinstall")
	assert.Equal(s.t, []string{"1.0 normal"}, s.versionsOf("debug-tool", "once"))
}
