package fleet_test

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/text/yamldoc"
)

func withChecks(checks string) string {
	return withTarget("provider: ibm, select: {names: [a]}, checks: [" + checks + "]")
}

func withCheck(fields string) string {
	return withChecks("{name: c, kubernetes: {kind: Pod}, " + fields + "}")
}
func withObjects(fields string) string { return withChecks("{name: c, kubernetes: {" + fields + "}}") }
func withQuery(fields string) string   { return withChecks("{name: c, prometheus: {" + fields + "}}") }

const checkedFile = `version: 1
name: f
targets:
  - provider: ibm
    select: {names: ["shop-*"]}
    pools:
      edge: {labels: {tier: edge}, verify: Nodes}
    checks:
      - name: gateway
        kubernetes: {apiVersion: apps/v1, kind: Deployment, namespace: istio-system, names: [b, a]}
        interval: 5s
        passes: 3
        timeout: 1m
        before: Skip
      - name: volumes
        kubernetes: {kind: PersistentVolumeClaim, labels: "app=db,tier in (a, b)", expect: "self.status.phase == 'Bound'"}
        ifEmpty: PASS
      - name: errors
        prometheus:
          source: thanos
          query: |
            sum(rate(errors{cluster="${cluster.name}"}[2m]))
          min: 0
          max: 1e-7
        delay: 2m
`

func schemaError(t *testing.T, text string) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("schema.json")
	require.NoError(t, err)
	doc, err := yamldoc.Read("f.yaml", strings.NewReader(text))
	require.NoError(t, err)
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(doc.Root().JSON()))
	require.NoError(t, err)
	return schema.Validate(instance)
}

func TestChecksSurviveAFileAndAHistory(t *testing.T) {
	f := mustRead(t, checkedFile)
	assert.NoError(t, schemaError(t, checkedFile))
	assert.Equal(t, fleet.VerifyNodes, f.Targets[0].Pools[0].Verify)
	assert.Equal(t, []fleet.Check{{
		Name:       "gateway",
		Kubernetes: &fleet.KubernetesCheck{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "istio-system", Names: []string{"b", "a"}},
		Interval:   fleet.Duration(5 * time.Second), Passes: 3, Timeout: fleet.Duration(time.Minute), Before: "skip",
	}, {
		Name:       "volumes",
		Kubernetes: &fleet.KubernetesCheck{Kind: "PersistentVolumeClaim", Labels: "app=db,tier in (a, b)", Expect: "self.status.phase == 'Bound'"},
		IfEmpty:    "pass",
	}, {
		Name:       "errors",
		Prometheus: &fleet.PrometheusCheck{Source: "thanos", Query: `sum(rate(errors{cluster="${cluster.name}"}[2m]))`, Min: new(0.0), Max: new(1e-7)},
		Delay:      fleet.Duration(2 * time.Minute),
	}}, f.Targets[0].Checks)

	file, err := fleet.Marshal(f)
	require.NoError(t, err)
	assert.Equal(t, f, mustRead(t, string(file)))

	stored, err := json.Marshal(f)
	require.NoError(t, err)
	var loaded fleet.Fleet
	require.NoError(t, json.Unmarshal(stored, &loaded))
	assert.Equal(t, f, loaded)
}

func TestTheDigestCoversChecksButNotTheirOrder(t *testing.T) {
	digest := func(text string) string { return mustRead(t, text).Digest() }
	const a, b = "{name: a, kubernetes: {kind: Node, names: [x, z]}}", "{name: b, prometheus: {source: s, query: up, min: 1}}"
	both := digest(withChecks(a + "," + b))
	assert.Equal(t, both, digest(withChecks(b+","+strings.Replace(a, "x, z", "z, x", 1))))
	assert.NotEqual(t, both, digest(withChecks(a+","+strings.Replace(b, "min", "max", 1))))
	assert.NotEqual(t, digest(withPool("labels: {}")), digest(withPool("labels: {}, verify: nodes")))
	assert.Equal(t, digest(withSelect("{names: [a]}")), digest(withSelect("{names: [a]}, checks: []")))
}

func TestBadChecksAreRefusedWithTheirLine(t *testing.T) {
	shapes := []badFile{
		{withPool("verify: pods"), `"verify" cannot be "pods"`},
		{withPool("verify: "), `"verify" is empty`},
		{withChecks("{name: c}"), `either "kubernetes" or "prometheus"`},
		{withChecks("{kubernetes: {kind: Pod}}"), `"name" is required`},
		{withChecks(strings.Repeat("{name: c, kubernetes: {kind: Pod}},", 51)), "at most 50 checks"},
		{withCheck("prometheus: {source: s, query: up, min: 1}"), `either "kubernetes" or "prometheus"`},
		{withCheck("command: ls"), `unknown key "command"`},
		{withCheck("passes: 0"), "at least 1"},
		{withCheck("passes: -1"), "from 1 to 1000"},
		{withCheck("delay: -1s"), "cannot be negative"},
		{withCheck("interval: 15"), "must be a duration"},
		{withCheck("before: never"), `"before" cannot be "never"`},
		{withCheck("ifEmpty: ok"), `"ifEmpty" cannot be "ok"`},
		{withObjects("namespace: a"), `"kind" is required`},
		{withObjects("kind: Secret"), "cannot read Secrets"},
		{withObjects("kind: secrets, apiVersion: v1"), "cannot read Secrets"},
		{withObjects("kind: pods/log"), "must be one word"},
		{withObjects("kind: Pod, apiVersion: v1/namespaces/a/secrets"), "must look like v1"},
		{withObjects("kind: Pod, apiVersion: apps"), "must look like v1"},
		{withObjects("kind: Pod, namespace: a/secrets"), "the namespace"},
		{withObjects("kind: Pod, namespace: ''"), `"namespace" is empty`},
		{withObjects("kind: Pod, names: []"), `"names" is empty`},
		{withObjects("kind: Pod, names: [a], labels: b"), "not both"},
		{withObjects("kind: Pod, labels: {app: db}"), "as a selector"},
		{withObjects("kind: Pod, expect: ''"), `"expect" is empty`},
		{withQuery("source: 'http://127.0.0.1', query: up, min: 1"), "never a URL"},
		{withQuery("source: s, query: up"), `needs "min", "max" or both`},
		{withQuery("source: s, query: up, max: NaN"), "must be a number"},
		{withQuery("source: s, query: up, max: '0,5'"), "must be a number"},
		{withQuery("source: s, query: up, max: 5%"), "must be a number"},
	}
	meanings := []badFile{
		{withChecks("{name: c, kubernetes: {kind: Pod}}, {name: c, kubernetes: {kind: Node}}"), `check "c" is repeated`},
		{withCheck("timeout: 0s"), "longer than zero"},
		{withObjects("kind: Pod, names: [../secrets/a]"), "not the name of an object"},
		{withObjects("kind: Pod, names: ['web-*']"), "not the name of an object"},
		{withObjects("kind: Pod, labels: 'app in db'"), "must be a selector"},
		{withObjects("kind: Pod, expect: ! self.spec.paused"), "YAML drops the !"},
		{withObjects("kind: Pod, labels: ! canary"), "YAML drops the !"},
		{withObjects("kind: Pod, expect: 'self.a =='"), "does not compile: Syntax error"},
		{withObjects("kind: Pod, expect: 'status.ready'"), "start a field with self"},
		{withObjects("kind: Pod, expect: 'size(self.a)'"), "must give true or false"},
		{withObjects(`kind: Pod, expect: "self.a.matches('(')"`), "does not compile"},
		{withObjects("kind: Pod, expect: '" + strings.Repeat("(", 99) + "true" + strings.Repeat(")", 99) + "'"), "does not compile"},
		{withQuery("source: s, query: up, min: 2, max: 1"), `"min" is 2, which is above "max", 1`},
		{withQuery(`source: s, query: 'up{c=${cluster.name}}', min: 1`), "inside a string"},
		{withQuery(`source: s, query: 'up{c="${cluster.nmae}"}', min: 1`), "is not ${cluster.name}"},
	}
	for _, c := range append(meanings, shapes...) {
		_, err := read(c.text)
		if assert.ErrorContains(t, err, c.want) {
			assert.Regexp(t, `^f\.yaml:5: [^\n]+$`, err.Error())
		}
	}
	for _, c := range shapes {
		assert.Error(t, schemaError(t, c.text), c.text)
	}

	mustRead(t, withObjects("kind: Pod, labels: '!canary', expect: '! self.spec.paused'"))

	_, err := read(strings.Replace(checkedFile, "min: 0", "min: 3", 1))
	assert.ErrorContains(t, err, "f.yaml:23: ")

	f := mustRead(t, checkedFile)
	f.Targets[0].Checks[2].Prometheus.Max = new(math.NaN())
	assert.ErrorContains(t, f.Validate(), "must be finite")
}
