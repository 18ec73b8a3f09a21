package embedded

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func prepared(t *testing.T, path string) *folder {
	t.Helper()
	f, err := openFolder(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.close() })
	require.NoError(t, f.claim())
	require.NoError(t, f.migrate(t.Context()))
	return f
}

func TestFolderIsPrivateAndHeldByOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my data?#100%")
	require.NoError(t, os.Mkdir(path, 0o755))
	f := prepared(t, path)
	for _, name := range []string{".", formatFile, databaseFile} {
		info, err := os.Stat(f.file(name))
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, name)
		assert.NotZero(t, info.Size(), name)
	}
	_, err := openFolder(path)
	assert.ErrorContains(t, err, "in use by another standalone")
}

func TestRefusedFolderIsUntouched(t *testing.T) {
	const layout = `{"format": %d, "temporalSchema": %q, "visibilitySchema": %q}`
	for name, c := range map[string]struct{ file, text, want string }{
		"newer format":     {formatFile, fmt.Sprintf(layout, currentFormat.Format+1, "0.11", "0.1"), "written by a newer Refit (format"},
		"newer schema":     {formatFile, fmt.Sprintf(layout, 1, "0.100", "0.1"), "written by a newer Refit (format"},
		"newer visibility": {formatFile, fmt.Sprintf(layout, 1, "0.11", "9.0"), "written by a newer Refit (format"},
		"cut short":        {formatFile, `{"format"`, "is damaged"},
		"null schema":      {formatFile, `{"format": 1, "temporalSchema": null}`, "is damaged"},
		"somebody's files": {"notes.txt", "mine", "not a Refit data folder"},
	} {
		t.Run(name, func(t *testing.T) {
			path := t.TempDir()
			require.NoError(t, os.Chmod(path, 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(path, c.file), []byte(c.text), 0o644))

			_, err := Start(t.Context(), Options{DataDir: path})
			require.ErrorContains(t, err, c.want)

			entries, err := os.ReadDir(path)
			require.NoError(t, err)
			assert.Len(t, entries, 1)
			text, err := os.ReadFile(filepath.Join(path, c.file))
			require.NoError(t, err)
			assert.Equal(t, c.text, string(text))
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.EqualValues(t, 0o755, info.Mode().Perm())
		})
	}
}

func TestOlderSchemaIsMigrated(t *testing.T) {
	f := prepared(t, t.TempDir())
	db, err := f.openDatabase()
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `
		DROP TABLE current_chasm_executions;
		UPDATE refit_schemas SET version = '0.10.0' WHERE store = 'temporal'`)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(f.file(formatFile), []byte(`{"format": 1, "temporalSchema": "0.10", "visibilitySchema": "0.1"}`), 0o600))
	require.NoError(t, f.close())

	prepared(t, f.path)

	_, err = db.ExecContext(t.Context(), "SELECT * FROM current_chasm_executions")
	require.NoError(t, err)
	text, err := os.ReadFile(f.file(formatFile))
	require.NoError(t, err)
	assert.Contains(t, string(text), currentFormat.TemporalSchema.String())
}

func TestBusyPortIsNamed(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	busy, path := listener.Addr().(*net.TCPAddr).Port, t.TempDir()
	for flag, options := range map[string]Options{"--port": {Port: busy}, "--ui-port": {UIPort: busy}} {
		options.DataDir = path
		_, err := Start(t.Context(), options)
		assert.EqualError(t, err, fmt.Sprintf("port %d is in use: stop what listens there, or choose another with %s", busy, flag))
	}
}
