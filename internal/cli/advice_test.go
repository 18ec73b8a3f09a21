package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARepeatedClusterOrFileIsRefused(t *testing.T) {
	simulate(t, world)
	for _, command := range []string{"upgrade istio", "disable istio", "label a=1 --pool edge", "repair --addon istio"} {
		run(t, 1, command+" --cluster blog --cluster shop --cluster blog --yes", "").says("takes one --cluster, and was given blog, shop")
	}
	for _, command := range []string{"validate", "plan", "check", "apply --yes", "schedule set --yes"} {
		run(t, 1, command+" -f a.yaml --file=b.yaml", "").says("takes one --file")
	}
	run(t, 0, "upgrade istio --cluster ibm-shop --cluster ibm-shop --version 9 --version 1.11 --dry-run", "").says("1.10 → 1.11")
	run(t, 0, "list --cluster blog --cluster plant", "").says("blog", "plant")
}

func TestRefusalsComeAtOnceInTheWordsOfWhoeverAsked(t *testing.T) {
	simulate(t, world)
	flags := run(t, 1, "upgrade istio --cluster blog --version 1.10 --repo charts --dry-run", "")
	flags.says("ibm does not take --repo", "pass --allow-downgrade", "pass --allow-reinstall")
	assert.NotContains(t, flags.stdout, ": allow")
	file := run(t, 1, "plan -f -", fleetOf(istioOn("blog", "1.10"))).says("set `downgrade: allow`", "set `reinstall: allow`")
	assert.NotContains(t, file.stdout, "--allow")

	run(t, 0, "upgrade istio --cluster blog --version 1.10 --allow-downgrade --allow-reinstall --dry-run", "").says("reinstall 1.11 → 1.10")
	run(t, 1, "upgrade db --cluster s* --provider civo --allow-reinstall --version ~x1 -y", "").
		says("civo does not take --allow-reinstall", `--version: "~x1" is not a range`, "--cluster takes one name or ID")
	run(t, 1, "label --cluster blog --pool edge one two -y", "").says(`"one" is neither`, `"two" is neither`)
	run(t, 1, "taint --cluster blog --pool edge a:Never b:Seldom -y", "").says("Never", "Seldom")
}

func TestARangeAndKeptLabelsReachThePlanner(t *testing.T) {
	simulate(t, world)
	run(t, 0, "upgrade istio --cluster ibm-shop --version 1.x --dry-run", "").says("1.10 → 1.11")
	run(t, 0, "plan -f - --detailed-exitcode", fleetOf(istioOn("blog", "~1.10"))).says("1.11 is above the range ~1.10")

	run(t, 1, "repair --cluster blog --addon istio --version 1.x -y", "").says("takes an exact version")

	const edge = `{provider: ibm, select: {names: [shop]}, pools: {edge: {labels: {tier: edge}, `
	run(t, 0, "plan -f - --detailed-exitcode", fleetOf(edge+`keepLabels: [old]}}}`))
	run(t, 2, "plan -f - --detailed-exitcode", fleetOf(edge+`keepTaints: [old]}}}`)).says("remove label old=x")
}
