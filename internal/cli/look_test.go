package cli

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

func TestPlanExitCodes(t *testing.T) {
	sim := simulate(t, world)
	changes := fleetOf(istioOn("shop, blog", "1.11"))
	run(t, 0, "validate -f -", changes).says("valid: rollout test, 1 target")
	run(t, 0, "plan -f -", changes).says("shop", "1.10 → 1.11")
	run(t, 2, "plan -f - --detailed-exitcode", changes)
	run(t, 0, "plan -f - --detailed-exitcode", fleetOf(istioOn("blog", "1.11")))
	run(t, 1, "plan -f - --detailed-exitcode", fleetOf(istioOn("shop", "1.11"), istioOn("blog", "9.9"))).says("9.9")

	sim.MustInject(simulator.Fault{Kind: simulator.Error, Cluster: "blog", Status: http.StatusForbidden})
	run(t, 1, "plan -f - --detailed-exitcode", changes).says("blog", "1.10 → 1.11")
}

func TestList(t *testing.T) {
	simulate(t, world)
	run(t, 0, "list --provider ibm", "").says("blog", "shop", "istio 1.10 1.11 normal")
	assert.NotContains(t, run(t, 0, "list --outdated", "").says("shop").stdout, "blog")
	assert.NotContains(t, run(t, 0, "list --cluster bl*", "").says("blog").stdout, "shop")
}

func TestAnExportPlansNothing(t *testing.T) {
	simulate(t, world)
	for _, format := range []string{"text", "json"} {
		exported := run(t, 0, "export --output "+format, "").says("istio", "tier")
		run(t, 0, "plan -f - --detailed-exitcode", exported.stdout)
	}
}

func TestNoOutputHoldsACloudsControlCharacters(t *testing.T) {
	const name = "a\u202eb\u009bc"
	simulate(t, `
ibm:
  catalog: [{name: istio, version: "1.10"}, {name: istio, version: "1.11", from: ["1.10"], default: true}]
  clusters: [{name: "a\u202eb\u009bc", addons: [{name: istio, version: "1.10"}]}]`)
	for _, line := range []string{"list", "plan -f -", "export"} {
		for _, format := range []string{"text", "json"} {
			printed := run(t, 0, line+" --output "+format, fleetOf(istioOn(`"*"`, "1.11")))
			assert.NotRegexp(t, "[\u202e\u009b]", printed.stdout+printed.stderr, line)
			if format == "json" && line != "export" { // an export falls back on the ID
				assert.Contains(t, stringsIn(printed.json()), name, line)
			}
		}
	}
}

// stringsIn lists every string value in decoded JSON.
func stringsIn(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, stringsIn(item)...)
		}
	case map[string]any:
		for _, item := range value {
			all = append(all, stringsIn(item)...)
		}
	}
	return all
}
