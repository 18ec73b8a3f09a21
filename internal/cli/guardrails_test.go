package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
)

func TestBadRulesAreRefusedBeforeTemporalIsAsked(t *testing.T) {
	simulate(t, world)
	for line, says := range map[string]string{
		"ban add istio 1.11":                                         `"reason" not set`,
		"ban add istio latest --reason x":                            "one exact version",
		"ban add istio 1.x --reason x":                               "one exact version",
		"ban add * 1.11 --reason x":                                  "not an add-on's name",
		"ban add istio 1.11 --reason x --provider aws":               "--provider cannot be",
		"ban add istio 1.11 --reason " + strings.Repeat("x", 501):    "the limit is 500",
		"freeze set a/b --reason x":                                  "a freeze's name",
		"freeze set a --reason=":                                     "--reason is empty",
		"freeze set a --reason x --tag env=prod":                     "such as env:prod",
		"freeze set a --reason x --tag a:b,c:d":                      "takes one tag",
		"freeze set a --reason x --until soon":                       "takes a date",
		"freeze set a --reason x --until 9999-12-31":                 "ten years",
		"freeze set a --reason x --from 3d --until 2d":               "after --from",
		"freeze set a --reason x" + strings.Repeat(" --tag a:b", 11): "at most 10 tags",
		"upgrade istio --cluster shop --yes --emergency=":            "--emergency is empty",
		"guardrails restore --empty":                                 "pass --yes",
		"freeze list":                                                "cannot reach Temporal",
	} {
		run(t, 1, line, "").says(says)
	}
}

func TestAFreezesTimes(t *testing.T) {
	now := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	for until, want := range map[string]string{
		"2026-03-04": "2026-03-05T00:00:00Z", "2026-03-05T08:00:00+01:00": "2026-03-05T07:00:00Z", "90m": "2026-03-04T13:30:00Z", "3d": "2026-03-07T12:00:00Z",
	} {
		freeze := model.Freeze{At: now}
		require.NoError(t, boundFreeze(&freeze, "2026-03-04", until))
		assert.Equal(t, "2026-03-04T00:00:00Z", freeze.From.Format(time.RFC3339))
		assert.Equal(t, want, freeze.Until.Format(time.RFC3339))
	}
	assert.ErrorContains(t, boundFreeze(&model.Freeze{At: now}, "", "2026-03-03"), "is past")
}

func TestAPlanSaysThatTheSharedRulesWereNotRead(t *testing.T) {
	simulate(t, world)
	file := fleetOf(istioOn("shop", "1.11"))
	run(t, 0, "plan -f -", file).says("update in place", "The shared rules were not read")
	assert.Contains(t, run(t, 0, "plan -f - --output json", file).json()["rulesUnread"], "cannot reach Temporal")
}
