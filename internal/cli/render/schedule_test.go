package render

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/remote"
)

func TestSettingAScheduleWarnsOfAnotherMode(t *testing.T) {
	difference := func(stored, mode string) string {
		before := remote.Schedule{Timezone: "UTC", Fleet: fleet.Fleet{Schedule: fleet.Schedule{Cron: "@daily", Mode: stored}}}
		return ScheduleDifference(before, fleet.Fleet{Schedule: fleet.Schedule{Cron: "@hourly", Mode: mode}})(0)
	}
	assert.Contains(t, difference(fleet.ModeCheck, ""), "will now change clusters")
	assert.Contains(t, difference("", fleet.ModeCheck), "will now only check")
	assert.NotContains(t, difference(fleet.ModeCheck, fleet.ModeCheck), "Warning")
	assert.NotContains(t, difference("", fleet.ModeApply), "Warning")
}
