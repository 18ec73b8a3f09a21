package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
)

const teamFile = `version: 1
name: f
targets:
  - provider: ibm
    select: {names: [a]}
    pools:
      p:
        labels: {}
        keepLabels: [team]
        keepTaints: [gpu]
rollout:
  onFailure: rollback
  waves:
    - {name: prod, secondPerson: true}
  windows:
    - {from: "22:00", to: "04:00", select: {regions: [eu-de]}}
schedule: {cron: "@daily", mode: check}
`

func TestATeamsKeysAreReadAndWritten(t *testing.T) {
	f := mustRead(t, teamFile)
	assert.Equal(t, fleet.Pool{Name: "p", Labels: map[string]string{}, KeepLabels: []string{"team"}, KeepTaints: []string{"gpu"}}, f.Targets[0].Pools[0])
	assert.Equal(t, fleet.Rollout{
		OnFailure: fleet.OnFailureRollback,
		Waves:     []fleet.Wave{{Name: "prod", SecondPerson: true}},
		Windows:   []fleet.Window{{From: "22:00", To: "04:00", Select: fleet.Selector{Regions: []string{"eu-de"}}}},
	}, f.Rollout)
	assert.True(t, f.Schedule == fleet.Schedule{Cron: "@daily", Mode: fleet.ModeCheck}, "a Schedule stays comparable")
	require.NoError(t, schemaError(t, teamFile))

	written, err := fleet.Marshal(f)
	require.NoError(t, err)
	assert.Equal(t, teamFile, string(written))
}

func TestSpellingOutADefaultMovesNoDigest(t *testing.T) {
	const night = "from: 1:00, to: 2:00"
	for _, pair := range [][2]string{
		{withRollout(""), withRollout("onFailure: Halt")},
		{withWaves("{name: a}"), withWaves("{name: a, secondPerson: false}")},
		{withWaves("{name: a, secondPerson: true}"), withWaves("{name: a, secondPerson: true, approval: true}")},
		{withPool(""), withPool("keepLabels: [], keepTaints: []")},
		{withPool("keepLabels: [a, b], keepTaints: [c, d]"), withPool("keepLabels: [b, a], keepTaints: [d, c]")},
		{withWindow(night + ", select: {regions: [a, b]}"), withWindow(night + ", select: {regions: [b, a]}")},
	} {
		assert.Equal(t, mustRead(t, pair[0]).Digest(), mustRead(t, pair[1]).Digest(), pair[1])
		assert.NoError(t, schemaError(t, pair[1]))
	}
	assert.Equal(t, mustRead(t, withCron("@daily")), mustRead(t, withTop(`schedule: {cron: "@daily", mode: Apply}`)))

	byHand := mustRead(t, withRollout(""))
	byHand.Rollout.OnFailure = fleet.OnFailureHalt
	assert.Equal(t, mustRead(t, withRollout("")).Digest(), byHand.Digest())

	seen := map[string]string{}
	for _, text := range []string{
		withRollout(""), withRollout("onFailure: rollback"), withWaves("{name: a, approval: true}"), withWaves("{name: a, secondPerson: true}"),
		withPool("keep: [a]"), withPool("keepLabels: [a]"), withPool("keepTaints: [a]"), withWindow(night), withWindow(night + ", select: {tags: [a]}"),
	} {
		digest := mustRead(t, text).Digest()
		assert.Empty(t, seen[digest], "has the digest of\n%s", text)
		seen[digest] = text
	}
}

func TestATeamsKeysAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		withRollout("onFailure: rolback"):                           `"onFailure" cannot be "rolback"`,
		withRollout("onFailure: "):                                  `"onFailure" is empty`,
		withTop(`schedule: {cron: "@daily", mode: plan}`):           `"mode" cannot be "plan"`,
		withTop(`schedule: {cron: "@daily", mode: ""}`):             `"mode" is empty`,
		withWaves("{name: a, secondPerson: true, approval: false}"): `"secondPerson" asks for an approval`,
		withWindow("from: 1:00, to: 2:00, select: {}"):              `"select" is empty`,
		withWindow("from: 1:00, to: 2:00, select: {regions: []}"):   `"regions" is empty`,
		withPool(`keepLabels: [""]`):                                `an entry of "keepLabels" is empty`,
		withPool(`keepTaints: [""]`):                                `an entry of "keepTaints" is empty`,
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, "f.yaml:5: "+want)
		assert.Error(t, schemaError(t, text), text)
	}
}
