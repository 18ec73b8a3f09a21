package embedded

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func prepared(t *testing.T, path string) *folder {
	t.Helper()
	f, err := openFolder(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.close() })
	require.NoError(t, f.prepare(t.Context()))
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
		"lost format":      {databaseFile, "a database", "restore that from a backup"},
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

func TestUsedFolderWithoutItsDatabaseIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(database string) error{
		"missing":     os.Remove,
		"emptied":     func(database string) error { return os.Truncate(database, 0) },
		"cut short":   func(database string) error { return os.Truncate(database, 4096) },
		"overwritten": func(database string) error { return os.WriteFile(database, []byte("\n"), 0o600) },
	} {
		f := prepared(t, t.TempDir())
		require.NoError(t, f.close())
		require.NoError(t, spoil(f.file(databaseFile)))
		before, _ := os.ReadFile(f.file(databaseFile))

		_, err := Start(t.Context(), Options{DataDir: f.path})
		require.ErrorContains(t, err, "restore the folder from a backup", name)
		after, _ := os.ReadFile(f.file(databaseFile))
		assert.Equal(t, before, after, name)
	}
}

func TestFirstStartThatWasCutShortGoesOn(t *testing.T) {
	f, err := openFolder(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, f.claim())
	require.NoError(t, f.close())
	assert.FileExists(t, prepared(t, f.path).file(formatFile))
}

func TestSpaceIsCheckedAgainstTheDatabasesSize(t *testing.T) {
	f := prepared(t, t.TempDir())
	require.NoError(t, os.Truncate(f.file(databaseFile), 1<<30))
	require.NoError(t, f.checkSpace())

	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 30, Max: limit.Max}))
	assert.ErrorIs(t, f.checkSpace(), syscall.EFBIG)
	assert.NoFileExists(t, f.file(probeFile))
}
