package cli

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadCommandLinesAreRefusedBeforeAnyRequest(t *testing.T) {
	sim := simulate(t, world)
	for line, want := range map[string]string{
		"schedule lst":                      `did you mean "list"?`,
		"plan":                              `"file" not set`,
		"plan -f no-such-file":              "no-such-file",
		"list extra":                        `unexpected argument "extra"`,
		"list --output yaml":                `--output cannot be "yaml"`,
		"list --provider civ":               `did you mean "civo"?`,
		"list --cluster=":                   "--cluster is empty",
		"approve platform":                  "missing WAVE",
		"abort platform":                    "pass --yes",
		"schedule delete platform":          "pass --yes",
		"apply -f -":                        "read from stdin",
		"apply -f - --yes --timeout=-1s":    "cannot be negative",
		"schedule set -f - --yes":           "has no schedule",
		"import terraform - --handover -":   "--handover takes a file",
		"import terraform -":                "not Terraform state",
		"upgrade --cluster shop":            "missing ADDON",
		"upgrade istio --cluster shop":      "no terminal to confirm on",
		"upgrade istio --cluster shop-* -y": "takes one name or ID",

		"upgrade istio --cluster shop --version= -y":       "--version is empty",
		"upgrade istio --cluster shop --version Absent -y": "use `starter disable`",
		"label --cluster shop --pool edge -y":              "missing what to set",
		"label --cluster shop --pool edge tier -y":         "neither key=value",
		"label --cluster shop --pool edge a=1 a- -y":       "given twice",
		"taint --cluster shop --pool edge a=1:NoSchedul":   `did you mean "NoSchedule"?`,
	} {
		t.Run(line, func(t *testing.T) {
			assert.Empty(t, run(t, 1, line, fleetOf(istioOn("shop", "1.11"))).says(want).stdout)
		})
	}
	assert.Empty(t, sim.Counts().ByRoute)
}

func TestOnlyAMistypedLinePointsToHelp(t *testing.T) {
	simulate(t, world)
	run(t, 1, "list --outdatd", "").says("See `starter list --help`")
	assert.NotContains(t, run(t, 1, "validate -f -", "name: [").stderr, "--help")
}

func TestAChangeWithoutTemporalSaysWhatToStart(t *testing.T) {
	simulate(t, world)
	run(t, 1, "upgrade istio --cluster blog --yes", "").says("cannot reach Temporal", "start `standalone`")
}

// noisyFleet sets one random value twice. Many of its characters take six bytes in JSON.
func noisyFleet(length int) string {
	alphabet := strings.Repeat(`<>&"\`, 15)
	for c := '('; c <= '~'; c++ {
		alphabet += string(c)
	}
	random, noise := rand.New(rand.NewPCG(1, 2)), make([]byte, length)
	for i := range noise {
		noise[i] = alphabet[random.IntN(len(alphabet))]
	}
	const target = `{provider: rancher, select: {names: [plant]}, addons: {%s: {version: latest, settings: {%s}}}}`
	return fleetOf(fmt.Sprintf(target, "first", "small: 1, big: &big '"+string(noise)+"'"), fmt.Sprintf(target, "second", "again: *big")) +
		`schedule: {cron: "@weekly"}`
}

func TestOnlyAFleetThatTemporalCannotStoreIsTooLarge(t *testing.T) {
	simulate(t, world)
	run(t, 0, "validate -f -", noisyFleet(850_000)) // 4 MiB as JSON, and just under 2 compressed
	tooLarge := noisyFleet(1_000_000)
	for _, line := range []string{"validate -f -", "plan -f -", "apply -f - --yes", "schedule set -f - --yes"} {
		run(t, 1, line, tooLarge).says("at most 2048 KiB", `largest settings: "again" of second in target 2`, `"big" of first in target 1`)
	}
}
