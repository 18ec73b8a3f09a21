package cli

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/simulator"
)

const world = `
ibm:
  noRateLimit: true
  catalog:
    - {name: istio, version: "1.10"}
    - {name: istio, version: "1.11", from: ["1.10"], default: true}
  clusters:
    - {name: shop, id: ibm-shop, addons: [{name: istio, version: "1.10"}], pools: [{name: edge, labels: {tier: edge, old: x}}]}
    - {name: blog, addons: [{name: istio, version: "1.11"}]}
civo:
  clusters:
    - {name: shop, id: civo-shop, pools: [{name: edge}]}
rancher:
  clusters:
    - {name: plant, pools: [{name: edge}]}
`

// simulate points the environment at a simulator, and at an address where no Temporal listens.
// Whatever the test then runs must leave the clouds as they were.
func simulate(t *testing.T, text string) *simulator.Simulator {
	t.Helper()
	parsed, err := simulator.ReadWorld(strings.NewReader(text))
	require.NoError(t, err)
	sim, err := simulator.New(parsed)
	require.NoError(t, err)
	server := httptest.NewServer(sim)
	t.Cleanup(func() {
		server.Close()
		assert.Empty(t, sim.Log(), "writes")
	})
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		switch family, _, _ := strings.Cut(name, "_"); family {
		case "REFIT", "TEMPORAL", "IBMCLOUD", "IC", "CIVO", "RANCHER":
			t.Setenv(name, "")
		}
	}
	for name, value := range sim.Env(server.URL) {
		t.Setenv(name, value)
	}
	t.Setenv("TEMPORAL_ADDRESS", "127.0.0.1:1")
	t.Setenv("TEMPORAL_CONFIG_FILE", filepath.Join(t.TempDir(), "none.toml"))
	return sim
}

type output struct {
	t              *testing.T
	stdout, stderr string
}

// run requires a command line, split at spaces, to end with code.
func run(t *testing.T, code int, line, stdin string) output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	a := &app{console: &console.Console{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr}, now: time.Now}
	got := a.execute(t.Context(), strings.Fields(line))
	require.Equal(t, code, got, "starter %s\n%s%s", line, &stdout, &stderr)
	return output{t, stdout.String(), stderr.String()}
}

// says ignores how the text is spaced and wrapped.
func (o output) says(phrases ...string) output {
	o.t.Helper()
	for _, phrase := range phrases {
		assert.Contains(o.t, strings.Join(strings.Fields(o.stdout+o.stderr), " "), phrase)
	}
	return o
}

func (o output) json() (object map[string]any) {
	o.t.Helper()
	require.NoError(o.t, json.Unmarshal([]byte(o.stdout), &object), o.stdout)
	return object
}

func fleetOf(targets ...string) string {
	return "version: 1\nname: test\ntargets: [" + strings.Join(targets, ", ") + "]\n"
}

func istioOn(cluster, version string) string {
	return `{provider: ibm, select: {names: [` + cluster + `]}, addons: {istio: "` + version + `"}}`
}
