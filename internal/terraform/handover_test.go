package terraform_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/terraform"
)

// The stand-ins are terraform_data resources, which need no provider. Each
// holds the attributes of the type that it stands in for as its input.
var standIns = map[string]string{"addons": "ibm_container_addons", "pool": "ibm_container_vpc_worker_pool", "rke": "rancher2_cluster_v2"}

const (
	rootModule = `
variable "tier" { default = "edge" }
module "shop" {
  source   = "./shop"
  for_each = toset(["eu", "it's \"$(odd)\" $${a}\nb"])
  cluster  = "shop-${length(each.key)}"
}
module "lab" {
  source  = "./shop"
  count   = 1
  cluster = "lab"
}
resource "terraform_data" "pool" {
  for_each = { edge = var.tier, vault = sensitive("SECRET") }
  input    = { cluster = "lab", worker_pool_name = each.key, labels = { tier = each.value }, taints = [] }
  # lifecycle of pool
}
resource "terraform_data" "rke" {
  count = 2
  input = {
    name       = "rke-${count.index}"
    rke_config = [{ machine_pools = [for i in range(count.index + 1) : { name = "p${i}", machine_labels = { tier = var.tier }, taints = [] }] }]
  }
  # lifecycle of rke
}
`
	rootAddons = `
resource "terraform_data" "addons" {
  input = { cluster = "solo", addons = [{ name = "static-route", version = "1.0.0" }] }
}
`
	moduleAddons = `
resource "terraform_data" "addons" {
  count = 1
  input = { cluster = var.cluster, addons = [{ name = "istio", version = "1.10" }] }
}
`
	addonInstances = 4
)

type workspace struct {
	t            *testing.T
	program, dir string
}

// applied returns a workspace in which the stand-ins exist.
func applied(t *testing.T, program string) workspace {
	path, err := exec.LookPath(program)
	if err != nil && (program != "tofu" || os.Getenv("CI") == "") {
		t.Skip(program + " is not on the PATH")
	}
	require.NoError(t, err)
	w := workspace{t, path, t.TempDir()}
	require.NoError(t, os.Mkdir(filepath.Join(w.dir, "shop"), 0o755))
	w.write("cli.tfrc", "disable_checkpoint = true\n")
	w.write("main.tf", rootModule)
	w.write("addons.tf", rootAddons)
	w.write("shop/main.tf", `variable "cluster" {}`)
	w.write("shop/addons.tf", moduleAddons)
	w.run(path, "init")
	w.run(path, "apply", "-auto-approve")
	return w
}

func (w workspace) write(name, content string) {
	require.NoError(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o644))
}

func (w workspace) run(program string, args ...string) []byte {
	command := exec.CommandContext(w.t.Context(), program, args...)
	command.Dir = w.dir
	command.Env = []string{"HOME=" + w.dir, "PATH=" + os.Getenv("PATH"), "TF_CLI_CONFIG_FILE=cli.tfrc", "CHECKPOINT_DISABLE=1", "TF_INPUT=0"}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(w.t, err, "%v: %s", args, &stderr)
	return output
}

// plan counts the planned actions, other than doing nothing.
func (w workspace) plan(args ...string) map[tfjson.Action]int {
	w.run(w.program, append([]string{"plan", "-out=plan"}, args...)...)
	var plan tfjson.Plan
	require.NoError(w.t, json.Unmarshal(w.run(w.program, "show", "-json", "plan"), &plan))
	counts := map[tfjson.Action]int{}
	for _, change := range plan.ResourceChanges {
		for _, action := range change.Change.Actions {
			counts[action]++
		}
	}
	delete(counts, tfjson.ActionNoop)
	return counts
}

func (w workspace) deleteAddonResources() {
	w.write("addons.tf", "")
	w.write("shop/addons.tf", "")
}

// imported imports either form of state as if the stand-ins were the real thing.
func (w workspace) imported(state []byte) terraform.Result {
	var parsed any
	require.NoError(w.t, json.Unmarshal(state, &parsed))
	unmask(parsed)
	state, err := json.Marshal(parsed)
	require.NoError(w.t, err)
	return mustImport(w.t, string(state))
}

func unmask(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			unmask(item)
		}
	case map[string]any:
		if value["type"] != "terraform_data" {
			for _, item := range value {
				unmask(item)
			}
			return
		}
		value["type"] = standIns[value["name"].(string)]
		instances, stored := value["instances"].([]any)
		if !stored {
			value["values"], value["sensitive_values"] = field(value, "values", "input"), field(value, "sensitive_values", "input")
		}
		for _, instance := range instances {
			instance.(map[string]any)["attributes"] = field(instance, "attributes", "input", "value")
			paths, _ := field(instance, "sensitive_attributes").([]any)
			for i, path := range paths {
				paths[i] = path.([]any)[1:]
			}
		}
	}
}

func field(value any, keys ...string) any {
	for _, key := range keys {
		value = value.(map[string]any)[key]
	}
	return value
}

// handover is the hand-over file, with the stand-ins' type back in its addresses.
func (w workspace) handover() string {
	text := string(w.imported([]byte(readFile(w.t, w.dir, "terraform.tfstate"))).Handover())
	for name, typeName := range standIns {
		text = strings.ReplaceAll(text, typeName+"."+name, "terraform_data."+name)
	}
	return text
}

func TestHandoverWithRealPrograms(t *testing.T) {
	for _, program := range []string{"tofu", "terraform"} {
		for name, test := range map[string]func(*testing.T, workspace){
			"both forms of state agree":      bothFormsAgree,
			"removed blocks destroy nothing": removedBlocksDestroyNothing,
			"state rm destroys nothing":      stateRemoveDestroysNothing,
			"ignore_changes stops undoing":   ignoreChangesStopsUndoing,
		} {
			t.Run(program+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t, applied(t, program))
			})
		}
	}
}

func bothFormsAgree(t *testing.T, w workspace) {
	stored := w.imported(w.run(w.program, "state", "pull"))
	shown := w.imported(w.run(w.program, "show", "-json"))
	assert.Len(t, stored.Fleet.Targets, 5)
	assert.Equal(t, stored.Fleet, shown.Fleet)
	assert.Equal(t, string(stored.Handover()), string(shown.Handover()))
	want := []string{`ibm_container_vpc_worker_pool.pool["vault"]: skipped the labels of pool "vault": a value in labels is marked sensitive`}
	assert.Equal(t, want, stored.Warnings)
	assert.Equal(t, want, shown.Warnings)
}

func removedBlocksDestroyNothing(t *testing.T, w workspace) {
	handover := w.handover()
	w.deleteAddonResources()
	assert.Equal(t, map[tfjson.Action]int{tfjson.ActionDelete: addonInstances}, w.plan(), "without the hand-over")

	w.write("handover.tf", handover)
	w.run(w.program, "fmt", "-check", "handover.tf")
	assert.Equal(t, map[tfjson.Action]int{tfjson.ActionForget: addonInstances}, w.plan())
	w.run(w.program, "apply", "plan")
	assert.Empty(t, w.plan())
}

func stateRemoveDestroysNothing(t *testing.T, w workspace) {
	lines := regexp.MustCompile(`(?m)^#   terraform (state rm .*)$`).FindAllStringSubmatch(w.handover(), -1)
	require.Len(t, lines, addonInstances)
	for _, line := range lines {
		w.run("sh", "-c", `"$0" `+line[1], w.program)
	}
	w.deleteAddonResources()
	assert.Empty(t, w.plan())
}

func ignoreChangesStopsUndoing(t *testing.T, w workspace) {
	assert.Equal(t, map[tfjson.Action]int{tfjson.ActionUpdate: 3}, w.plan("-var", "tier=other"), "without the hand-over")

	module := rootModule
	attribute := regexp.MustCompile(`([\[ ])(labels|taints|rke_config)\b`)
	for _, advice := range regexp.MustCompile(`(?s)# In terraform_data\.(\w+):\n(.*?#   }\n)`).FindAllStringSubmatch(w.handover(), -1) {
		lifecycle := attribute.ReplaceAllString(strings.ReplaceAll(advice[2], "#", ""), "${1}input.$2")
		module = strings.Replace(module, "# lifecycle of "+advice[1], lifecycle, 1)
	}
	w.write("main.tf", module)
	assert.Contains(t, w.handover(), "In terraform_data.pool, Terraform keeps labels")
	assert.Equal(t, map[tfjson.Action]int{tfjson.ActionUpdate: 1}, w.plan("-var", "tier=other"), "all but the block with a sensitive label")
}

func TestANameThatIsNoAddressStaysOutOfTheHandover(t *testing.T) {
	result := mustImport(t, stateOf(goodAddons, managed("ibm_container_addons", "a\n}\nresource", `{"attributes": {}}`)))
	assert.Equal(t, mustImport(t, stateOf(goodAddons)).Handover(), result.Handover())
	assert.Equal(t, []string{`skipped "ibm_container_addons.a\n}\nresource", and left it out of the hand-over file: it is not a valid Terraform address`}, result.Warnings)
}

func TestWhatTheImportSkippedIsNotReleased(t *testing.T) {
	app := func(key, chart, release string) string {
		return `{"index_key": "` + key + `", "attributes": {"cluster_id": "c", "chart_name": "` + chart + `", "chart_version": "1.0.0",
			"repo_name": "r", "namespace": "n", "name": "` + release + `", "values": "a: b"}}`
	}
	for name, skipped := range map[string]string{
		"a second release of a chart": managed("rancher2_app_v2", "kept", app("a", "redis", "second")),
		"one instance of two":         managed("rancher2_app_v2", "kept", app("a", "other", "other")+","+app("b", "redis", "second")),
		"an unreadable app":           managed("rancher2_app_v2", "kept", `{"attributes": {"cluster_id": "c"}}`),
		"a name that is a glob":       managed("rancher2_app_v2", "kept", app("a", "a*", "glob")),
		"one add-on of two": managed("ibm_container_addons", "kept",
			`{"attributes": {"cluster": "c1", "addons": [{"name": "a"}, {"name": "istio", "version": "1.10"}]}}`),
	} {
		handover := string(mustImport(t, stateOf(managed("rancher2_app_v2", "taken", app("a", "redis", "first")), skipped)).Handover())
		assert.Contains(t, handover, "from = rancher2_app_v2.taken", name)
		assert.Contains(t, handover, ".kept stays with Terraform", name)
		assert.NotRegexp(t, `(from =|state rm) .*kept`, handover, name)
	}
}

func TestWhatTheImportSkippedIsNotIgnored(t *testing.T) {
	const taints = `"taints": [{"key": "a", "value": "b", "effect": "NoSchedule"}]`
	pool := func(key, labels string) string {
		return `{"index_key": "` + key + `", "attributes": {"cluster": "c1", "worker_pool_name": "` + key + `", "labels": ` + labels + `, ` + taints + `}}`
	}
	const ibmPool = "ibm_container_worker_pool"
	for name, tc := range map[string]struct{ resource, ignored, kept string }{
		"nothing skipped":     {managed(ibmPool, "p", pool("a", `{"a": "1"}`)), "[labels, taints]", ""},
		"no labels":           {managed(ibmPool, "p", pool("a", `{}`)), "[labels, taints]", ""},
		"unreadable labels":   {managed(ibmPool, "p", pool("a", `7`)), "[taints]", "labels"},
		"invalid labels":      {managed(ibmPool, "p", pool("a", `{"a b": "1"}`)), "", "labels"},
		"one instance of two": {managed(ibmPool, "p", pool("a", `{"a": "1"}`)+","+pool("b", `7`)), "[taints]", "labels"},
		"no cluster":          {managed(ibmPool, "p", `{"attributes": {"worker_pool_name": "a"}}`), "", "labels"},
		"one pool of two": {
			managed("rancher2_cluster_v2", "p", `{"attributes": {"name": "r", "cluster_v1_id": "c-1", "rke_config": [{"machine_pools": [
				{"name": "a", "machine_labels": {"a": "1"}, "taints": []}, {"name": "b", "machine_labels": 7, "taints": []}]}]}}`),
			"machine_pools[0].machine_labels", "rke_config[0].machine_pools[1].machine_labels"},
	} {
		before, ignored, _ := strings.Cut(string(mustImport(t, stateOf(goodAddons, tc.resource)).Handover()), "ignore_changes = ")
		assert.Contains(t, ignored, tc.ignored, name)
		if tc.kept == "" {
			assert.NotContains(t, before, "Terraform keeps", name)
			continue
		}
		assert.Contains(t, before, "Terraform keeps "+tc.kept, name)
		assert.NotContains(t, ignored, tc.kept, name)
	}
}
