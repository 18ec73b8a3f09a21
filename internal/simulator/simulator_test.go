package simulator_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
)

func TestFaultsOnAnUpdate(t *testing.T) {
	for _, tt := range []struct {
		name   string
		fault  sim.Fault
		status int
		after  string
	}{
		{"error", sim.Fault{Kind: sim.Error, Status: 429, Format: sim.Text}, 429, "1.22 normal"},
		{"lost as 500", sim.Fault{Kind: sim.LostReply}, 500, "1.23 normal"},
		{"lost as HTML", sim.Fault{Kind: sim.LostReply, Format: sim.HTML}, 502, "1.23 normal"},
		{"cut", sim.Fault{Kind: sim.LostReply, Format: sim.Cut}, 0, "1.23 normal"},
		{"dropped", sim.Fault{Kind: sim.Dropped}, 200, "1.22 normal"},
		{"bad version", sim.Fault{Kind: sim.BadVersion, Version: "1.23"}, 200, "1.23 critical"},
		{"slow", sim.Fault{Kind: sim.SlowChange, Delay: time.Hour}, 200, "1.23 updating"},
		{"refused", sim.Fault{Kind: sim.Refuse, Operation: sim.OpUpdate}, 400, "1.22 normal"},
		{"down", sim.Fault{Kind: sim.Down, Region: "EU-DE"}, 502, "1.22 normal"},
		{"another cluster", sim.Fault{Kind: sim.Error, Cluster: "shop-us"}, 200, "1.23 normal"},
		{"another cloud", sim.Fault{Kind: sim.Down, Cloud: sim.CloudCivo}, 200, "1.23 normal"},
		{"another add-on", sim.Fault{Kind: sim.Error, Addon: "debug-tool"}, 200, "1.23 normal"},
		{"reads only", sim.Fault{Kind: sim.Error, Operation: sim.AnyRead}, 200, "1.23 normal"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := start(t)
			c.MustInject(tt.fault)
			assert.Equal(t, tt.status, c.do("PATCH", shopAddons, updateIstio).status)
			c.settle()
			istio := c.Cluster("shop").Addon("istio")
			assert.Equal(t, tt.after, istio.Version+" "+istio.Health)
			assert.Equal(t, tt.status, c.lastWrite().Status)
			assert.Equal(t, istio.Version == "1.23", c.lastWrite().Applied)
		})
	}
}

func (c *client) statuses(n int) []int {
	var statuses []int
	for range n {
		statuses = append(statuses, c.get(shopAddons).status)
	}
	return statuses
}

func TestFaultsEnd(t *testing.T) {
	c := start(t)
	c.MustInject(sim.Fault{Kind: sim.Error, Skip: 1, Times: 2})
	assert.Equal(t, []int{200, 500, 500, 200}, c.statuses(4))
	c.MustInject(sim.Fault{Kind: sim.Error, For: time.Minute})
	id := c.MustInject(sim.Fault{Kind: sim.Error, Status: 503})
	assert.Equal(t, []int{500}, c.statuses(1))
	c.settle()
	assert.Equal(t, []int{503}, c.statuses(1))
	c.Clear(id)
	assert.Equal(t, []int{200}, c.statuses(1))
}

func TestAbandonedRequestDoesNothing(t *testing.T) {
	c := start(t)
	c.MustInject(sim.Fault{Kind: sim.Delay, Delay: time.Hour})
	ctx, hangUp := context.WithCancel(t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodPatch, c.url+shopAddons, strings.NewReader(updateIstio))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + c.iamToken}, "Content-Type": {"application/json"}}
	go http.DefaultClient.Do(request) //nolint:errcheck,bodyclose // it is cancelled before any answer
	require.Eventually(t, func() bool { return c.Counts().ByFault["delay"] == 1 }, time.Minute, time.Millisecond)
	hangUp()
	require.Eventually(t, func() bool { return len(c.Log()) == 1 }, time.Minute, time.Millisecond)
	assert.False(t, c.lastWrite().Applied)
}

func TestLateWriteLandsAtItsOwnTime(t *testing.T) {
	c := start(t)
	c.MustInject(sim.Fault{Kind: sim.LateWrite, Delay: time.Hour, Times: 1})
	assert.Equal(t, []int{200}, c.statuses(1), "a read does not spend it")
	assert.Equal(t, 504, c.do("PATCH", shopAddons, updateIstio).status)
	c.Clear()
	c.Advance(59 * time.Minute)
	assert.Equal(t, "1.22", c.Cluster("shop").Addon("istio").Version)
	c.Advance(12 * time.Minute)
	istio := c.Cluster("shop").Addon("istio")
	assert.Equal(t, "1.23 normal", istio.Version+" "+istio.Health)

	log := c.Log()
	require.Len(t, log, 2)
	assert.Equal(t, log[:1], c.Writes(""))
	assert.False(t, log[0].Applied)
	assert.True(t, log[1].Applied)
	assert.Equal(t, log[0].At, log[1].Sent)
	assert.Equal(t, time.Hour, log[1].At.Sub(log[1].Sent))
}

func TestSeedDecidesChance(t *testing.T) {
	run := func(seed uint64) ([]int, time.Duration) {
		c := start(t, func(w *sim.World) { w.Seed, w.Timings.UpgradeMax = seed, time.Hour })
		c.do("PATCH", shopAddons, updateIstio)
		c.MustInject(sim.Fault{Kind: sim.Error, Probability: 0.5})
		return c.statuses(30), c.lastWrite().Settles.Sub(c.lastWrite().At)
	}
	statuses, took := run(1)
	sameStatuses, sameTime := run(1)
	otherStatuses, otherTime := run(2)
	assert.Equal(t, statuses, sameStatuses)
	assert.Equal(t, took, sameTime)
	assert.NotEqual(t, statuses, otherStatuses)
	assert.NotEqual(t, took, otherTime)
	assert.True(t, took >= 10*time.Minute && took <= time.Hour, took)
}

func TestEverySecretIsOnTheWireAndListed(t *testing.T) {
	c := start(t)
	wire := strings.Join(c.Environ(""), " ") + c.login(c.Env("")["IBMCLOUD_API_KEY"]).body + c.get(c.blog("")).body +
		c.get(factory+"secrets/cattle-logging-system/sh.helm.release.v1.rancher-logging.v1?includeHelmData=true").body
	for _, secret := range slices.DeleteFunc(c.Secrets(), func(s string) bool { return strings.Contains(s, "cr-token") }) {
		assert.Contains(t, wire, secret)
		wire = strings.ReplaceAll(wire, secret, "")
	}
	assert.NotContains(t, wire, "planted")
}

func TestControlsOverHTTP(t *testing.T) {
	c := start(t)
	post := func(path, body string) {
		t.Helper()
		a := c.do("POST", "/_simulator/"+path, body)
		require.Equal(t, 200, a.status, a.body)
	}
	post("clusters/ibm", "{name: big, count: 10000, addons: [{name: istio, version: 1.10}]}")
	assert.Equal(t, "1.10", c.get("/_simulator/state/big-10000").text("addons 0 version"))
	post("catalog/ibm", `{"name": "istio", "version": "1.25", "from": ["1.22"]}`)
	post("state/shop/addons", "{name: istio, health: critical, code: H1509}")
	assert.Equal(t, `["1.23","1.25"]`, c.get(shopAddons).text("0 allowed_upgrade_versions"))
	assert.Contains(t, c.get(shopAddons).text("0 healthStatus"), "(H1509)")
	post("state/shop/pools", "{name: edge, labels: {a: 1}}")
	assert.Equal(t, "frontend", c.get("/_simulator/log").text("1 poolBefore labels tier"))
	post("faults", "{kind: error, retryAfter: 5s}")
	assert.Equal(t, "5", c.get(shopAddons).header.Get("Retry-After"))
	c.do("DELETE", "/_simulator/faults", "")
	assert.Equal(t, []int{200}, c.statuses(1))
	assert.Equal(t, "4", c.get("/_simulator/counts").text("byOperation addons"))
	for _, bad := range []string{"{kind: eror}", "{kind: error, clster: shop}", "{kind: error, cluster: shp}", "{kind: delay}", ""} {
		assert.Equal(t, 400, c.do("POST", "/_simulator/faults", bad).status, bad)
	}
}

func TestBadWorldFilesAreRefused(t *testing.T) {
	for text, says := range map[string]string{
		"ibm: {clustres: []}":                                           "line 1: field clustres",
		"ibm: {clusters: [{name: a, count: 999999}]}":                   "at most",
		"civo: {clusters: [{name: a, kind: classic}]}":                  "k3s, talos",
		"ibm: {clusters: [{name: a, id: x}, {name: b, id: x}]}":         "twice",
		"ibm: {clusters: [{name: a, pools: [{name: p, taints: [a]}]}]}": "taint",
		"timings: {upgrade: 2s, upgradeMax: 1s}":                        "upgradeMax",
		"seed: 1\n---\nseed: 2":                                         "more than one",
	} {
		path := filepath.Join(t.TempDir(), "world.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		assert.ErrorContains(t, sim.Run(t.Context(), sim.Options{Listen: "127.0.0.1:0", WorldFile: path}, io.Discard, io.Discard), says)
	}
}

func TestRunWritesItsVariablesAndStops(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	path, done := filepath.Join(t.TempDir(), "env"), make(chan error, 1)
	messages, stderr := io.Pipe()
	go func() {
		done <- sim.Run(ctx, sim.Options{Listen: "127.0.0.1:0", EnvFile: path}, io.Discard, stderr)
		stderr.Close()
	}()
	_, err := bufio.NewReader(messages).ReadString('\n')
	require.NoError(t, err)
	exports, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `(?m)^export RANCHER_URL='http://127\.0\.0\.1:[1-9]\d*'$`, string(exports))
	stop()
	assert.NoError(t, <-done)
}
