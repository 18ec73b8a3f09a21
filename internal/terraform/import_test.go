package terraform_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/terraform"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata")

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

func mustImport(t *testing.T, state string) terraform.Result {
	t.Helper()
	result, err := terraform.Import(strings.NewReader(state))
	require.NoError(t, err)
	return result
}

// outputs is all that a user sees of an import, by file extension.
func outputs(t *testing.T, state string) map[string]string {
	t.Helper()
	result := mustImport(t, state)
	file, err := fleet.Marshal(result.Fleet)
	require.NoError(t, err)
	return map[string]string{".yaml": string(file), ".handover": string(result.Handover()), ".warnings": strings.Join(result.Warnings, "\n") + "\n"}
}

func TestRealisticStates(t *testing.T) {
	for _, provider := range []string{"ibm", "civo", "rancher"} {
		t.Run(provider, func(t *testing.T) {
			state := readFile(t, "testdata", provider+".tfstate")
			require.Contains(t, state, "SECRET")
			got := outputs(t, state)
			for extension, output := range got {
				if *update {
					require.NoError(t, os.WriteFile(filepath.Join("testdata", provider+extension), []byte(output), 0o644))
				}
				assert.Equal(t, readFile(t, "testdata", provider+extension), output)
				assert.NotContains(t, output, "SECRET")
			}

			var parsed map[string]any
			require.NoError(t, json.Unmarshal([]byte(state), &parsed))
			slices.Reverse(parsed["resources"].([]any))
			reversed, err := json.Marshal(parsed)
			require.NoError(t, err)
			wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(state)
			require.NoError(t, err)
			for form, same := range map[string]string{"reversed": string(reversed), "BOM": "\ufeff" + state, "UTF-16": wide} {
				assert.Equal(t, got, outputs(t, same), form)
			}
		})
	}
}

func stateOf(resources ...string) string {
	return `{"version": 4, "resources": [` + strings.Join(resources, ",") + `]}`
}

func managed(typeName, name, instance string) string {
	return fmt.Sprintf(`{"mode": "managed", "type": %q, "name": %q, "instances": [%s]}`, typeName, name, instance)
}

var goodAddons = managed("ibm_container_addons", "good", `{"attributes": {"cluster": "c1", "addons": [{"name": "istio", "version": "1.10"}]}}`)

func TestAnOddAttributeCostsOneItemAndAWarning(t *testing.T) {
	const pool = `"cluster": "c1", "worker_pool_name": "edge"`
	for name, c := range map[string]struct{ typeName, instance, warning string }{
		"no attributes":     {"ibm_container_addons", `{"attributes_flat": {"id": "c1"}}`, "skipped the add-ons: cluster is missing"},
		"add-ons as a map":  {"ibm_container_addons", `{"attributes": {"cluster": "c1", "addons": {"a": "1"}}}`, "addons is not a list"},
		"numeric version":   {"ibm_container_addons", `{"attributes": {"cluster": "c1", "addons": [{"name": "a", "version": 1.10}, {"name": "istio", "version": "1.10"}]}}`, `skipped add-on "a": version is not text`},
		"null add-on":       {"ibm_container_addons", `{"attributes": {"cluster": "c1", "addons": [null]}}`, "skipped an add-on: name is missing"},
		"labels as text":    {"ibm_container_worker_pool", `{"attributes": {` + pool + `, "labels": "a=b"}}`, `skipped the labels of pool "edge": labels is not a map`},
		"one odd label":     {"ibm_container_worker_pool", `{"attributes": {` + pool + `, "labels": {"a": "b", "c": 1}}}`, "a value in labels is not text"},
		"one odd taint":     {"ibm_container_worker_pool", `{"attributes": {` + pool + `, "taints": [{"key": "a", "effect": "NoSchedule"}, {"key": "b"}]}}`, `skipped the taints of pool "edge": effect is missing`},
		"an invalid label":  {"ibm_container_worker_pool", `{"attributes": {` + pool + `, "labels": {"a": "b", "c": "d\ne: f"}}}`, `skipped the labels of pool "edge"`},
		"nameless cluster":  {"ibm_container_vpc_cluster", `{"attributes": {"worker_labels": {"a": "b"}}}`, "name is missing, and id is missing"},
		"application list":  {"civo_kubernetes_cluster", `{"attributes": {"id": "c", "applications": ["a"]}}`, "applications is not text"},
		"nameless pool":     {"civo_kubernetes_cluster", `{"attributes": {"id": "c", "pools": [{"labels": {"a": "b"}}]}}`, "skipped a pool: label is missing"},
		"odd rke_config":    {"rancher2_cluster_v2", `{"attributes": {"name": "c", "rke_config": {}}}`, "rke_config is not a list"},
		"app with no chart": {"rancher2_app_v2", `{"attributes": {"cluster_id": "c"}}`, "chart_name is missing"},
		"odd instances":     {"rancher2_app_v2", `7`, "its instances cannot be read"},
		"a sensitive label": {
			"ibm_container_worker_pool",
			`{"attributes": {` + pool + `, "labels": {"a": "SECRET"}}, "sensitive_attributes": [[{"type": "get_attr", "value": "labels"}, {"type": "index", "value": {"value": "a", "type": "string"}}]]}`,
			"a value in labels is marked sensitive",
		},
		"a sensitive taint": {
			"ibm_container_worker_pool",
			`{"attributes": {` + pool + `, "taints": [{"key": "a", "value": "SECRET", "effect": "NoSchedule"}]}, "sensitive_attributes": [[{"value": "taints"}, {"value": {"value": 0}}, {"value": "value"}]]}`,
			"value is marked sensitive",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := mustImport(t, stateOf(goodAddons, managed(c.typeName, "odd", c.instance)))
			assert.Equal(t, mustImport(t, stateOf(goodAddons)).Fleet, result.Fleet)
			require.Len(t, result.Warnings, 1)
			assert.Contains(t, result.Warnings[0], c.warning)
			assert.NotContains(t, result.Warnings[0], "SECRET")
		})
	}
}

func TestWhichPoolLabelsBelongTo(t *testing.T) {
	result := mustImport(t, stateOf(
		managed("ibm_container_vpc_worker_pool", "a", `{"attributes": {"cluster": "shop", "worker_pool_name": "default", "labels": {"from": "pool"}}},
			{"deposed": "00000001", "attributes": {"cluster": "shop", "worker_pool_name": "gone", "labels": {"from": "deposed"}}}`),
		managed("ibm_container_vpc_cluster", "b", `{"attributes": {"id": "c1", "name": "shop", "worker_labels": {"from": "cluster"}}}`),
		managed("ibm_container_cluster", "c", `{"attributes": {"id": "c2", "name": "gated", "labels": {"a": "b"}, "worker_pools": [{"name": "gateway"}, {"name": "compute"}]}}`),
	))
	assert.Equal(t, []fleet.Target{
		{Provider: "ibm", Select: fleet.Selector{Names: []string{"gated"}}, Pools: []fleet.Pool{{Name: "compute", Labels: map[string]string{"a": "b"}}}},
		{Provider: "ibm", Select: fleet.Selector{Names: []string{"shop"}}, Pools: []fleet.Pool{{Name: "default", Labels: map[string]string{"from": "pool"}}}},
	}, result.Fleet.Targets)
}

func TestWhatMayBeAnotherAccountIsPointedOut(t *testing.T) {
	twin := func(id string) string {
		return fmt.Sprintf(`{"mode": "managed", "type": "ibm_container_cluster", "name": %q, "provider": "provider.ibm.%[1]s",
			"instances": [{"attributes": {"id": %[1]q, "name": "twin"}}]}`, id)
	}
	result := mustImport(t, stateOf(twin("c1"), twin("c2"), goodAddons, managed("ibm_container_addons", "named", `{"attributes": {"cluster": "twin"}}`)))
	assert.Equal(t, []string{"c1"}, result.Fleet.Targets[0].Select.Names)
	require.Len(t, result.Warnings, 2)
	assert.Contains(t, result.Warnings[0], `2 clusters are named "twin"`)
	assert.Contains(t, result.Warnings[1], "configurations of the ibm provider")
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestWhatIsNotAStateIsNamed(t *testing.T) {
	for state, want := range map[string]string{
		"":                                    "the file is empty",
		`resource "a" "b" {}`:                 "not Terraform state",
		`["SECRET"]`:                          "not Terraform state",
		`{"name": "app", "version": "1.0.0"}`: "JSON, but not Terraform state",
		`{"version": 1, "name": "platform"}`:  "JSON, but not Terraform state",
		"{\n\"version\": 4,\n\"a\": SECRET":   "at line 3",
		"PK\x03\x04tfplan":                    "a saved plan",
		`{"format_version": "1.2", "planned_values": {}}`:                         "a plan, not a state",
		`{"serial": 1, "lineage": "a", "meta": {}, "encrypted_data": "SECRET"}`:   "the state is encrypted",
		`{"version": 3, "serial": 1, "modules": []}`:                              "format version 3",
		`{"version": 5, "resources": []}`:                                         "format version 5",
		`{"version": 3, "backend": {"type": "s3"}}`:                               "only says where the state is kept",
		`{"version": 4, "resources": {}}`:                                         "not laid out as in Terraform state",
		`{"format_version": "9.0"}`:                                               "unsupported state format version",
		`{"format_version": "1.0"}`:                                               "nothing to import",
		stateOf(managed("aws_instance", "a", `{"attributes": {"id": "SECRET"}}`)): "nothing to import",
	} {
		_, err := terraform.Import(strings.NewReader(state))
		require.ErrorContains(t, err, want, state)
		assert.NotContains(t, err.Error(), "SECRET")
	}
	_, err := terraform.Import(io.MultiReader(strings.NewReader("{"), spaces{}))
	assert.ErrorContains(t, err, "limit of 256 MiB")
}

func TestAFleetTooLargeForAFileSaysSo(t *testing.T) {
	var instances []string
	for i := range 6000 {
		instances = append(instances, fmt.Sprintf(
			`{"index_key": %d, "attributes": {"cluster": "c%[1]d", "worker_pool_name": "edge", "labels": {"a": "%063[1]d", "b": "%063[1]d"}}}`, i))
	}
	_, err := fleet.Marshal(mustImport(t, stateOf(managed("ibm_container_worker_pool", "a", strings.Join(instances, ",")))).Fleet)
	assert.ErrorContains(t, err, "limit of 1 MiB")
}
