package render

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

func TestAnOverviewNeverShowsUnknownAsNone(t *testing.T) {
	now := time.Date(2026, time.October, 23, 12, 0, 0, 0, time.UTC)
	var o remote.Overview
	o.Rules.Err = errors.New("terminated")
	o.Workers.Value = []remote.Worker{{Identity: "w1", LastSeen: now.Add(-time.Minute)}}

	shown := Overview(o, now, false)(0)
	assert.Contains(t, shown, "Could not read the freezes and bans: terminated")
	assert.NotContains(t, shown, "Freezes")
	assert.Contains(t, shown, "Paused schedules: none")
	assert.Contains(t, shown, "Workers: none up; one was last seen 1m ago")

	encoded, err := json.Marshal(OverviewJSON(o, now))
	require.NoError(t, err)
	assert.JSONEq(t, `{"version": 1, "kind": "rollouts", "rollouts": [], "disabled": [], "pausedSchedules": [],
		"workers": [{"identity": "w1", "up": false, "lastSeen": "2026-10-23T11:59:00Z"}],
		"unread": [{"part": "freezes", "reason": "terminated"}, {"part": "bans", "reason": "terminated"}]}`, string(encoded))
}

func TestAWaitSaysUntilWhenOnce(t *testing.T) {
	now := time.Date(2026, time.October, 23, 12, 0, 0, 0, time.UTC)
	freeze := model.Freeze{Name: "sale", By: "ana", Reason: "peak", Until: now.Add(30 * time.Minute)}
	assert.Equal(t, "freeze sale until 2026-10-23 12:30 UTC (by ana: peak), for another 30m",
		waitText(model.Wait{Code: model.CodeFrozen, Reason: freeze.String(), Until: freeze.Until}, now))
	assert.Contains(t, waitText(model.Wait{Code: model.CodeSoaking, Reason: "soaking", Until: freeze.Until}, now), "soaking, until 12:30")
	assert.Equal(t, "paused", waitText(model.Wait{Code: model.CodePaused, Reason: "paused"}, now))
}
