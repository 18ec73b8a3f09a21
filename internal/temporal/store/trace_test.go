package store

import (
	"archive/zip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/testing/released"
)

// Each change that an earlier release finished tells what it found and left, and its reinstalls the old options too.
func TestTracesOfReleasedRuns(t *testing.T) {
	for _, release := range []string{"1", "2"} {
		path := "../../../testdata/released/" + release + "/histories.zip"
		payloads, err := codec.New(released.Keys(t, path))
		require.NoError(t, err)
		histories, err := zip.OpenReader(path)
		require.NoError(t, err)
		defer histories.Close()

		var withOptions, updates, pools int
		for _, file := range histories.File {
			if !strings.Contains(file.Name, "/addon/") && !strings.Contains(file.Name, "/pool/") {
				continue
			}
			trace, result := traceFile(t, file, payloads)
			switch route := trace.Addon.Route; {
			case result.State != model.Changed:
			case len(trace.Pool.Edits) > 0:
				pools++
			case route == model.Update && trace.To != "", route == model.Reinstall && trace.To != "":
				// Someone else moved those between the survey and the first write.
				assert.True(t, trace.Found.Version == trace.Addon.Observed.Version || strings.Contains(file.Name, "/overtaken-"), file.Name)
				assert.Equal(t, result.Version, trace.To, file.Name)
				assert.True(t, trace.Arrived, file.Name)
				assert.True(t, trace.FoundInFull || route == model.Update, file.Name)
				if route == model.Update {
					updates++
				} else if trace.Found.Options != "" {
					withOptions++
				}
			}
		}
		assert.NotContains(t, []int{withOptions, updates, pools}, 0, "release "+release)
	}
}

func traceFile(t *testing.T, file *zip.File, payloads *codec.Codec) (_ model.Trace, result model.ChangeResult) {
	content, err := file.Open()
	require.NoError(t, err)
	defer content.Close()
	history, err := client.HistoryFromJSON(content, client.HistoryJSONOptions{})
	require.NoError(t, err)
	read := tracer{payloads: payloads.DataConverter()}
	for _, event := range history.GetEvents() {
		require.NoError(t, read.take(event), file.Name)
		if completed := event.GetWorkflowExecutionCompletedEventAttributes(); completed != nil {
			require.NoError(t, read.payloads.FromPayloads(completed.GetResult(), &result))
		}
	}
	return read.Trace, result
}

func TestBringingBackADisabledAddonIsNoInstall(t *testing.T) {
	saved := model.Addon{Name: "mesh", Version: "1.0", Health: model.Healthy, Options: "old"}
	read := tracer{inherited: &saved}
	read.see(model.Addon{Name: "mesh", Health: model.Absent}, new(""))
	read.write = &model.AddonWrite{AddonRef: model.AddonRef{Wish: fleet.Addon{Version: "2.0"}}, Expected: model.Addon{Health: model.Absent}}
	read.assumeSent()
	assert.Equal(t, model.Trace{Found: saved, FoundInFull: true, From: fleet.Absent, To: "2.0"}, read.Trace)
}
