package embedded

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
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

func TestTemporalsSearchForTimersSeeksAndFindsTheSame(t *testing.T) {
	database := prepared(t, t.TempDir()).sqlConfig()
	require.NoError(t, cacheStatements(database))
	db, err := temporalDB(database)
	require.NoError(t, err)
	defer db.Close()
	at := func(second int) time.Time { return time.Date(2026, time.May, 1, 0, 0, second, 0, time.UTC) }
	for id, second := range []int{2, 1, 1, 1, 0, 2, 3} {
		timer := sqlplugin.TimerTasksRow{ShardID: 1, VisibilityTimestamp: at(second), TaskID: int64(id), Data: []byte{1}}
		_, err := db.InsertIntoTimerTasks(t.Context(), []sqlplugin.TimerTasksRow{timer})
		require.NoError(t, err)
	}
	timers, err := db.RangeSelectFromTimerTasks(t.Context(), sqlplugin.TimerTasksRangeFilter{
		ShardID: 1, InclusiveMinVisibilityTimestamp: at(1), InclusiveMinTaskID: 2, ExclusiveMaxVisibilityTimestamp: at(3), PageSize: 10,
	})
	require.NoError(t, err)
	var found []int64
	for _, timer := range timers {
		found = append(found, timer.TaskID)
	}
	assert.Equal(t, []int64{2, 3, 0, 5}, found)

	pool, err := poolOf(db)
	require.NoError(t, err)
	conn, err := pool.Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	var sent []string
	require.NoError(t, conn.Raw(func(raw any) error {
		sent = slices.Sorted(maps.Keys(raw.(*cachingConn).idle))
		return nil
	}))
	require.Len(t, sent, 2, "the insert and the search")
	var unused int
	var route string
	require.NoError(t, conn.QueryRowContext(t.Context(), "EXPLAIN QUERY PLAN "+sent[1], 1, at(1), 2, at(1), at(3), 10).Scan(&unused, &unused, &unused, &route))
	assert.Contains(t, route, "visibility_timestamp>? AND visibility_timestamp<?")
}
