package fleet_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/testing/released"
)

// A digest that moved would keep the same command from attaching to a run that an earlier release began.
func TestReleasedFilesReadAndKeepTheirDigest(t *testing.T) {
	for _, release := range released.Folders(t, "../testdata/released") {
		files, _ := filepath.Glob(filepath.Join(release, "fleets", "*.yaml"))
		require.NotEmpty(t, files)
		for _, path := range files {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			digest, err := os.ReadFile(path + ".digest")
			require.NoError(t, err)
			f, err := fleet.Read(path, bytes.NewReader(content))
			require.NoError(t, err)
			assert.Equal(t, string(bytes.TrimSpace(digest)), f.Digest(), path)
		}
	}
}
