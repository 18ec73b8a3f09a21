package cli

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/planfile"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
)

// savedPlan saves a plan, and returns its path and content.
func savedPlan(t *testing.T, code int, file string) (path, content string) {
	path = filepath.Join(t.TempDir(), "plan.json")
	run(t, code, "plan -f - --out "+path, file).says("Saved the plan")
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	return path, string(saved)
}

func TestASavedPlanHoldsNoSecret(t *testing.T) {
	sim := simulate(t, `
ibm:
  noRateLimit: true
  catalog: [{name: vpc-block-csi-driver, version: 3.0.0}, {name: vpc-block-csi-driver, version: 3.0.1}]
  clusters: [{name: shop, addons: [{name: vpc-block-csi-driver, version: 3.0.0, options: "data: {class: from-the-cluster}"}]}]
rancher:
  catalog: [{name: logs, version: 1.0.0}]
  clusters: [{name: plant, addons: [{name: logs, version: 1.0.0, values: {level: from-the-cluster, token: from-the-cluster}}]}]`)
	_, content := savedPlan(t, 0, fleetOf(
		`{provider: ibm, select: {names: [shop]}, addons: {vpc-block-csi-driver: 3.0.1}}`,
		`{provider: rancher, select: {names: [plant]}, addons: {logs: {version: 1.0.0, settings: {level: from-the-file}}}}`))
	for _, secret := range append(sim.Secrets(), "from-the-cluster") {
		assert.NotContains(t, content, secret)
	}
	assert.Contains(t, content, "from-the-file")
	run(t, 0, "apply - --dry-run", content).says("reinstall 3.0.0 → 3.0.1", "set level", "2 to change")
}

func TestARefusedClusterIsLeftOutOfASavedPlanWhole(t *testing.T) {
	simulate(t, world)
	file := fleetOf(`{provider: ibm, select: {names: [shop]}, addons: {istio: "1.11", nothing: latest}}`, istioOn("blog", "1.11"))
	path, content := savedPlan(t, 1, file)
	assert.NotContains(t, content, `"route"`)
	run(t, 1, "apply --dry-run "+path, "").says("left out of the saved plan: nothing:", "1 already as asked, 1 with refusals")
	run(t, 1, "plan -f - -o markdown --out "+path, file).says("makes none of these changes", "will end incomplete: shop")
}

func TestASavedPlanIsShownUnderTheRulesOfToday(t *testing.T) {
	simulate(t, world)
	path, content := savedPlan(t, 0, fleetOf(istioOn("shop", "1.11")))
	run(t, 0, "apply --dry-run "+path, "").says("1 to change", "The shared rules were not read")
	file, err := planfile.Read(path, strings.NewReader(content))
	require.NoError(t, err)
	under := func(rules model.Guardrails) preview.Plan {
		return preview.OfSaved(file.Input(), preview.SharedRules{Guardrails: rules})
	}

	ban := model.Ban{Addon: "Istio", Version: "1.11"}
	banned := under(model.Guardrails{Bans: []model.Ban{{Addon: "other", Version: "1.11"}, ban}})
	assert.Equal(t, preview.Tally{Total: 1, Refused: 1}, banned.Tally())
	assert.Equal(t, []model.Ban{ban}, banned.Rules.Bans)

	ban.Provider = "civo"
	frozen := under(model.Guardrails{Bans: []model.Ban{ban}, Freezes: []model.Freeze{{Name: "all"}, {Name: "some", Tags: []string{"env:prod"}}}})
	assert.Equal(t, preview.Tally{Total: 1, Changing: 1}, frozen.Tally())
	assert.Empty(t, frozen.Rules.Bans)
	require.Len(t, frozen.Rules.Freezes, 2)
	assert.Len(t, frozen.Rules.Freezes[0].Covered, 1)
	assert.Empty(t, frozen.Rules.Freezes[1].Covered)
}

func TestASavedPlanAsPeopleKeepItIsTheSamePlan(t *testing.T) {
	simulate(t, world)
	_, content := savedPlan(t, 1, fleetOf(istioOn("shop", "1.11"), `{provider: ibm, select: {names: [blog]}, addons: {istio: {version: "1.11", settings: {ratio: 1.10}}}}`))
	want, err := planfile.Read("plan", strings.NewReader(content))
	require.NoError(t, err)
	assert.Equal(t, "1.10", string(want.Fleet.Targets[1].Addons[0].Settings["ratio"]))

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	require.NoError(t, err)
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(content), &fields))
	sorted, err := json.Marshal(fields)
	require.NoError(t, err)
	for name, variant := range map[string]string{
		"BOM": "\ufeff" + content, "CRLF": strings.ReplaceAll(content, "\n", "\r\n"), "UTF-16": utf16, "sorted, on one line": string(sorted),
	} {
		got, err := planfile.Read("plan", strings.NewReader(variant))
		require.NoError(t, err, name)
		assert.Equal(t, want.Input(), got.Input(), name)
	}
}

func TestWhatIsNoSoundPlanIsRefused(t *testing.T) {
	sim, file := simulate(t, world), fleetOf(istioOn("shop", "1.11"))
	path, content := savedPlan(t, 0, file)
	printed := run(t, 0, "plan -f - -o json", file).stdout
	sim.ResetCounts()
	for name, c := range map[string]struct{ content, want string }{
		"empty":           {"", "the file is empty"},
		"cut short":       {content[:len(content)/2], "cut short"},
		"a stray comma":   {strings.Replace(content, ",", ",,", 1), "the plan is damaged"},
		"twice":           {content + content, "more text follows"},
		"edited":          {strings.Replace(content, `"to": "1.11"`, `"to": "1.12"`, 1), "edited or damaged"},
		"with a new key":  {strings.Replace(content, "{", `{"x": 1,`, 1), "edited or damaged"},
		"newer":           {strings.Replace(content, `"version": 1`, `"version": 2`, 1), "has version 2, and this starter reads only version 1"},
		"a fleet file":    {file, "this is a fleet file"},
		"a fleet in JSON": {`{"version": 1, "name": "x", "targets": []}`, "this is a fleet file"},
		"a printed plan":  {printed, "the output of `plan --output json`"},
		"other JSON":      {"[1]", "this is not a saved plan"},
		"too large":       {content + strings.Repeat(" ", planfile.MaxBytes), "limit of 32 MiB"},
	} {
		t.Run(name, func(t *testing.T) { run(t, 1, "apply -", c.content).says(c.want) })
	}
	run(t, 1, "apply --yes -f "+path, "").says("this is a saved plan, and not a fleet file")
	run(t, 1, "apply -f - "+path, file).says("either a fleet file with -f, or a saved plan")
	run(t, 1, "apply", "").says(`"file" not set`)
	assert.Empty(t, sim.Counts().ByRoute)
}

func TestAPlanThatFailsLeavesNoPlanAndLosesNoOtherFile(t *testing.T) {
	simulate(t, world)
	file := fleetOf(istioOn("shop", "1.11"))
	for _, bad := range []string{"name: [", fleetOf(istioOn("nowhere", "1.11"))} {
		path, _ := savedPlan(t, 0, file)
		run(t, 1, "plan -f - --out "+path, bad).says("earlier plan", "was removed")
		left, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		assert.Empty(t, left)
	}

	dir := t.TempDir()
	kept := filepath.Join(dir, "fleet.yaml")
	require.NoError(t, os.WriteFile(kept, []byte(file), 0o600))
	for out, want := range map[string]string{kept: "is not a saved plan", dir: "not a regular file", dir + "/no/plan": "no such file", "-": "the name of a file"} {
		assert.Empty(t, run(t, 1, "plan -f - --out "+out, file).says(want).stdout)
	}
	assert.FileExists(t, kept)
}

// The worst case: no name or ID compresses, and no two clusters have the same edits.
func TestThePlanOfTheLargestFleetFits(t *testing.T) {
	f, err := fleet.Read("fleet", strings.NewReader(fleetOf(`{provider: ibm, select: {names: ["*"]}, addons: {istio: "2"}, pools: {edge: {labels: {tier: edge}}}}`)))
	require.NoError(t, err)
	listing := plan.Listing{Provider: "ibm", Account: fleet.DefaultAccount}
	random := rand.New(rand.NewPCG(1, 2))
	for range plan.MaxClusters {
		id, name := fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()), fmt.Sprintf("production-%016x", random.Uint64())
		listing.Clusters = append(listing.Clusters, model.Cluster{Provider: "ibm", Account: fleet.DefaultAccount, ID: id, Name: name})
	}
	selection, err := plan.Select(f, []plan.Listing{listing})
	require.NoError(t, err)
	var readings []preview.Reading
	for _, selected := range selection.Clusters {
		readings = append(readings, preview.Reading{Facts: plan.Facts{
			Cluster: selected.Cluster, Catalog: model.Catalog{{Name: "istio", Version: "2"}},
			Pools: []model.Pool{{Name: "edge", Labels: map[string]string{"owner": fmt.Sprintf("%016x", random.Uint64())}}},
		}})
	}
	saved := planfile.File{Fleet: f, Plan: preview.Assemble(f, model.Inventory{Selection: selection}, readings, time.Now()).Saved()}
	require.Len(t, saved.Plan.Groups, plan.MaxClusters)
	require.NoError(t, checkPlanSize(saved))
	content, err := planfile.Marshal(saved)
	require.NoError(t, err)
	read, err := planfile.Read("plan", bytes.NewReader(content))
	require.NoError(t, err)

	again, err := plan.SelectSaved(read.Fleet, read.Plan, []plan.Listing{listing})
	require.NoError(t, err)
	assert.Len(t, again.Clusters, plan.MaxClusters)
	assert.Empty(t, again.Blocked)
}

func TestAPlanThatTemporalWouldNotTakeIsNotSaved(t *testing.T) {
	noise := make([]byte, payloadLimit)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	assert.ErrorContains(t, checkPlanSize(planfile.File{Plan: model.SavedPlan{Outages: []string{hex.EncodeToString(noise)}}}), "split the fleet file")
}

func TestASuggestedCommandQuotesItsPath(t *testing.T) {
	simulate(t, world)
	path := filepath.Join(t.TempDir(), "plan(1).json")
	run(t, 0, "plan -f - --out "+path, fleetOf(istioOn("shop", "1.11"))).says("`starter apply '" + path + "'`")
	run(t, 1, "apply --yes -f "+path, "").says("`starter apply '" + path + "'`")
}
