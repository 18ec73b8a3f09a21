package store

import (
	"archive/zip"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
)

// releasedChanges follows each Addon and Pool history of a release to its end.
func releasedChanges(t *testing.T, release string, check func(name string, told *recordBuilder)) {
	histories, err := zip.OpenReader("../../../testdata/released/" + release + "/histories.zip")
	require.NoError(t, err)
	defer histories.Close()
	for _, file := range histories.File {
		if !strings.Contains(file.Name, "/addon/") && !strings.Contains(file.Name, "/pool/") {
			continue
		}
		content, err := file.Open()
		require.NoError(t, err)
		history, err := client.HistoryFromJSON(content, client.HistoryJSONOptions{})
		require.NoError(t, errors.Join(err, content.Close()))
		told := newRecordBuilder(converter.GetDefaultDataConverter())
		for _, event := range history.GetEvents() {
			require.NoError(t, told.take(event), file.Name)
		}
		check(file.Name, told)
	}
}

// The second release kept a record of its own, so it can vouch for what is made of a run that left none.
func TestAHistoryTellsWhatTheRunItselfRecorded(t *testing.T) {
	compared := 0
	releasedChanges(t, "2", func(name string, told *recordBuilder) {
		own, made := told.entry.Result.Record, told.record
		if own.BeganAt.IsZero() || !own.Wrote && !made.Wrote {
			return
		}
		compared++
		assert.Equal(t, own.Wrote, made.Wrote, name)
		assert.Equal(t, own.Found.Version, made.Found.Version, name)
		assert.Equal(t, own.Left, made.Left, name)
		assert.Equal(t, own.Edits, made.Edits, name)
	})
	assert.Greater(t, compared, 50)
}

func TestTheFirstReleasesChangesHaveABeforeAndAnAfter(t *testing.T) {
	changed := 0
	releasedChanges(t, "1", func(name string, told *recordBuilder) {
		change := told.change()
		if record := change.Result.Record; change.Result.State != model.Changed || change.Planned.Route == model.Await {
			return
		} else if changed++; change.Planned.Route == "" {
			assert.True(t, record.Wrote && len(record.Edits) > 0, name)
		} else {
			assert.True(t, record.Wrote && record.Found.Health != "", name)
			assert.Equal(t, change.Result.Version, record.Left.Version, name)
		}
	})
	assert.Positive(t, changed)
}
