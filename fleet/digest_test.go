package fleet_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/fleet"
)

// Open runs hold digests. If this fails, the same file would no longer attach
// to its run after an upgrade: give the new field omitempty or omitzero.
func TestDigestNeverMoves(t *testing.T) {
	assert.Equal(t, "03bee9a7651d656e34599d35c6b284dcd635aea94c15b0f37dac008daa26743e", mustRead(t, fullFile(t)).Digest())
}

func TestDigestIgnoresWhatHasNoMeaning(t *testing.T) {
	for _, pair := range [][2]string{
		{withAddons("ibm", "a: latest, b: {after: [a, base]}"), withAddons("ibm", "b: {after: [base, a]}, a: latest")},
		{withSelect("{names: [a, b]}"), withSelect("{names: [b, a, a]}")},
		{withPool("taints: [a:NoSchedule, b:NoExecute]}, q: {"), withTarget("provider: ibm, select: {names: [a]}, pools: {q: {}, p: {taints: [b:NoExecute, a:NoSchedule]}}")},
		{withWindow("days: [sat, sun], from: 1:00, to: 2:00"), withWindow("days: [sun, sat], from: 1:00, to: 2:00")},
		{withCron("@weekly"), withTop("# no schedule")},
	} {
		first := mustRead(t, pair[0])
		assert.Equal(t, first.Digest(), mustRead(t, pair[1]).Digest(), pair[0])
		assert.Equal(t, mustRead(t, pair[0]), first, "Digest must leave the fleet alone")
	}

	file := withAddons("rancher", `a: {settings: {s: {x: "<", y: 1}}}`)
	byHand := mustRead(t, file)
	byHand.Targets[1].Account = fleet.DefaultAccount
	byHand.Targets[1].Addons[0].Settings["s"] = json.RawMessage(`{ "y": 1, "x": "<" }`)
	assert.Equal(t, mustRead(t, file).Digest(), byHand.Digest())
}

func TestDigestTellsChangesApart(t *testing.T) {
	pools := func(entries string) string {
		return withTarget("provider: ibm, select: {names: [a]}, pools: {" + entries + "}")
	}
	seen := map[string]string{}
	for _, text := range []string{
		withAddons("ibm", "a: 1.1"), withAddons("ibm", "a: 1.10"),
		withAddons("ibm", "a: {settings: {n: 1.1}}"), withAddons("ibm", "a: {settings: {n: 1.10}}"),
		withPool(""), withPool("labels: {}"), withPool("taints: []"), withPool("labels: {a: null}"),
		pools(`"*": {labels: {}}, p: {}`), pools(`p: {}, "*": {labels: {}}`),
		withRollout(""), withWaves(""), withRollout("concurrency: 10"), withRollout("concurrency: 10%"),
		withWaves("{name: a}, {name: b}"), withWaves("{name: b}, {name: a}"),
	} {
		digest := mustRead(t, text).Digest()
		assert.Empty(t, seen[digest], "has the digest of\n%s", text)
		seen[digest] = text
	}
}
