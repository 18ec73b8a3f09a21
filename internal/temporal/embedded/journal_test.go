package embedded

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACheckpointKeepsRenewalsFromGrowingTheJournal(t *testing.T) {
	f := prepared(t, t.TempDir())
	db, err := f.openDatabase()
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "PRAGMA journal_mode = wal; CREATE TABLE lease (n); INSERT INTO lease VALUES (0)")
	require.NoError(t, err)
	renew := func() int64 {
		for range 20 {
			_, err := db.ExecContext(t.Context(), "UPDATE lease SET n = n + 1")
			require.NoError(t, err)
		}
		journal, err := os.Stat(f.file(databaseFile + "-wal"))
		require.NoError(t, err)
		return journal.Size()
	}
	first, second := renew(), renew()
	assert.Greater(t, second, first)
	require.NoError(t, f.checkpoint(t.Context(), whileRunning))
	assert.Equal(t, second, renew())
}
