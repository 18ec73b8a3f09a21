package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

func TestOneOffCommandsPlanWhatTheyName(t *testing.T) {
	simulate(t, world)
	run(t, 0, "upgrade istio --cluster ibm-shop --dry-run", "").says("1.10 → 1.11")
	run(t, 1, "upgrade istio --cluster blog --version 1.10 --dry-run", "").says("downgrade")
	run(t, 1, "upgrade isito --cluster blog --dry-run", "").says("did you mean istio?")
	run(t, 1, "upgrade istio --cluster blgo --dry-run", "").says("did you mean blog?")
	assert.NotContains(t, run(t, 0, "enable istio --cluster ibm-shop --dry-run", "").stdout, "1.11", "any version is present")

	labelled := run(t, 0, "label --cluster ibm-shop --pool edge new=1 old- --dry-run", "").says("new=1", "old=x")
	assert.NotContains(t, labelled.stdout, "tier", "other keys stay")
	run(t, 0, "taint --cluster ibm-shop --pool edge a=1:NoSchedule --dry-run", "").says("a=1:NoSchedule")
}

func TestANameIsTrustedOnlyWhenEveryAccountHasAnswered(t *testing.T) {
	sim := simulate(t, world+"    - {name: local, id: local, pools: [{name: edge}]}")
	const label = "label --pool edge new=1 --dry-run --cluster "
	run(t, 1, label+"shop", "").says("2 clusters have that name", "ibm-shop", "civo-shop")

	sim.MustInject(simulator.Fault{Kind: simulator.Error, Cloud: "civo", Status: http.StatusForbidden})
	for _, command := range []string{label, "taint --pool edge a=1:NoSchedule --dry-run --cluster ", "upgrade istio --dry-run --cluster ",
		"enable istio --dry-run --cluster ", "disable istio --dry-run --cluster "} {
		refused := run(t, 1, command+"shop", "").says("another cluster may also be named shop", "give its ID, ibm-shop", "civo account default")
		assert.Empty(t, refused.stdout)
	}
	run(t, 1, label+"local", "").says("may also be named local", "found, add --provider rancher --account default")

	run(t, 1, label+"ibm-shop", "").says("new=1", "civo account default")
	run(t, 0, label+"shop --provider ibm --account default", "").says("new=1")
	run(t, 0, "plan -f -", fleetOf(istioOn("shop", "1.11"))).says("1.10 → 1.11")
	run(t, 1, "list --cluster shop", "").says("istio", "civo account default")
}

// A rerun attaches to an open run by this name.
func TestOneOffNames(t *testing.T) {
	assert.Equal(t, "shop.istio", oneOffName([]string{"", "", "shop", "istio"}))
	assert.Equal(t, "ibm.prod.shop.pool.edge", oneOffName([]string{"ibm", "prod", "shop", "pool", "edge"}))
	seen := map[string]bool{}
	for _, cluster := range []string{"a-b", "a.b", "a b", "東京", "大阪", strings.Repeat("a", 200), strings.Repeat("a", 201)} {
		name := oneOffName([]string{cluster, "istio"})
		assert.Regexp(t, `^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`, name)
		assert.False(t, seen[name], name)
		seen[name] = true
	}
}
