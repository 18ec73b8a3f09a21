package embedded

import (
	"database/sql"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"
)

func cachingDatabase(t *testing.T) *sql.Conn {
	t.Helper()
	db := sql.OpenDB(cachingConnector{&sqlite.Driver{}, sourceName(prepared(t, t.TempDir()).sqlConfig())})
	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, errors.Join(conn.Close(), db.Close())) })
	return conn
}

func TestTheCachingConnectionIsAsDurable(t *testing.T) {
	var journal, synchronous, cache string
	row := cachingDatabase(t).QueryRowContext(t.Context(), "SELECT * FROM pragma_journal_mode, pragma_synchronous, pragma_cache_size")
	require.NoError(t, row.Scan(&journal, &synchronous, &cache))
	assert.Equal(t, []string{"wal", "2", "-32768"}, []string{journal, synchronous, cache})
}

func TestACachedStatementWorksAfterAnError(t *testing.T) {
	conn := cachingDatabase(t)
	var failed []bool
	for _, name := range []string{"a", "a", "b"} {
		_, err := conn.ExecContext(t.Context(), "INSERT INTO refit_schemas VALUES (?, '1')", name)
		failed = append(failed, err != nil)
	}
	assert.Equal(t, []bool{false, true, false}, failed)
}

func TestOpenRowsOutlastTheirTwinAndAFullCache(t *testing.T) {
	const query = "SELECT ?1 UNION ALL SELECT ?1 + 1"
	conn := cachingDatabase(t)
	rows, err := conn.QueryContext(t.Context(), query, 10)
	require.NoError(t, err)
	defer rows.Close()
	var got []int
	for rows.Next() {
		var outer, inner int
		require.NoError(t, rows.Scan(&outer))
		require.NoError(t, conn.QueryRowContext(t.Context(), query, 20).Scan(&inner))
		got = append(got, outer, inner)
		for i := range mostStatements + 1 {
			_, err := conn.ExecContext(t.Context(), fmt.Sprint("SELECT ", i))
			require.NoError(t, err)
		}
	}
	require.NoError(t, rows.Err())
	assert.Equal(t, []int{10, 20, 11, 20}, got)
	require.NoError(t, conn.Raw(func(raw any) error {
		assert.LessOrEqual(t, len(raw.(*cachingConn).idle), mostStatements)
		return nil
	}))
}
