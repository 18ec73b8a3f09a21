package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const shopState = `{"version": 4, "resources": [{"mode": "managed", "type": "ibm_container_addons", "name": "shop",
	"instances": [{"attributes": {"cluster": "shop", "addons": [{"name": "istio", "version": "1.10"}]}}]}]}`

// recipeSettings gives each recipe of docs/recipes.md its world, and says what it has to leave there.
var recipeSettings = map[string]struct {
	world         string
	before, after func(*story)
}{
	"Upgrade one add-on": {
		world: ibmWorld + "\n    - {name: shop, addons: [" + oldIstio + "]}",
		after: func(s *story) { s.wrote("shop", "update istio 1.11") },
	},
	"Relabel a fleet": {
		world: ibmWorld + "\n    - {name: shop, count: 2, tags: ['env:prod'], pools: [{name: edge, labels: {team: web, old: x}}]}",
		after: func(s *story) {
			assert.Equal(s.t, map[string]string{"team": "web", "tier": "edge"}, s.sim.Cluster("shop-00002").Pool("edge").Labels)
		},
	},
	"Recover from a halt": {
		world:  ibmWorld + "\n    - {name: shop, count: 2, addons: [{name: istio, version: '1.11'}]}",
		before: func(s *story) { s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Version: "1.12"}) },
		after: func(s *story) {
			s.wrote("shop-00001", "update istio 1.12", "disable istio", "enable istio 1.11")
			s.wrote("shop-00002")
			s.starter(0, "plan", "--detailed-exitcode", "-f", s.Dir+"/mesh.yaml")
		},
	},
	"Prepare a Kubernetes upgrade": {
		world: `
ibm:
  catalog:
    - {name: istio, version: "1.10", kubeRange: ">=1.29.0 <1.32.0"}
    - {name: istio, version: "1.11", kubeRange: ">=1.30.0 <1.33.0", from: ["1.10"]}
    - {name: istio, version: "1.12", kubeRange: ">=1.31.0 <1.34.0", from: ["1.11"]}
  clusters: [{name: shop, kubeVersion: 1.31.4, addons: [` + oldIstio + "]}]",
		after: func(s *story) { s.wrote("shop", "update istio 1.11") },
	},
	"Move from Terraform": {
		world:  ibmWorld + "\n    - {name: shop, addons: [" + oldIstio + "]}",
		before: func(s *story) { s.file("terraform.tfstate", shopState) },
		after:  func(s *story) { assert.FileExists(s.t, s.Dir+"/handover.tf") },
	},
}

var fencedBlock = regexp.MustCompile("(?s)```(yaml|sh)\n(.*?)```")

func TestRecipes(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/recipes.md")
	require.NoError(t, err)
	recipes := strings.Split(string(page), "\n## ")[1:]
	require.Len(t, recipes, len(recipeSettings))
	for _, recipe := range recipes {
		title, _, _ := strings.Cut(recipe, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			require.Contains(t, recipeSettings, title)
			setting := recipeSettings[title]
			s := newStory(t, setting.world)
			s.standalone()
			if setting.before != nil {
				setting.before(s)
			}
			for _, block := range fencedBlock.FindAllStringSubmatch(recipe, -1) {
				s.follow(block[1], block[2])
			}
			setting.after(s)
			s.judged(judge.Evidence{})
		})
	}
}

// follow saves a block of YAML under the name in its first line, and runs each line of a shell block.
func (s *story) follow(language, block string) {
	if language == "yaml" {
		name, _, _ := strings.Cut(strings.TrimPrefix(block, "# "), "\n")
		s.file(name, block)
		return
	}
	for line := range strings.Lines(block) {
		code := 0
		if strings.Contains(line, "# exits 1") {
			code = 1
		}
		cmd := exec.CommandContext(s.soon(), "sh", "-c", line)
		cmd.Dir, cmd.Env = s.Dir, slices.Concat(s.Command("starter").Env, []string{"PATH=" + s.Bin})
		p, err := s.Start(cmd)
		s.must(err)
		s.exits(code, p)
	}
}
