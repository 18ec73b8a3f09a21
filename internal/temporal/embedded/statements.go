package embedded

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"reflect"
	"strings"

	"github.com/jmoiron/sqlx"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	persistence "go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/resolver"
)

// mostStatements bounds the cache, as each search and each size of a batch is a statement of its own.
const mostStatements = 512

// cacheStatements has Temporal's connection prepare each SQL statement once, which saves an eighth of the
// server's CPU. Temporal has no setting for that, and keeps one pool for each database, so this swaps what is in that pool.
func cacheStatements(database *config.SQL) error {
	db, err := temporalDB(database)
	if err != nil {
		return err
	}
	defer db.Close()
	pool, err := poolOf(db)
	if err != nil {
		return err
	}
	plain := pool.DB
	pool.DB = sql.OpenDB(cachingConnector{plain.Driver(), sourceName(database)})
	pool.SetMaxOpenConns(1)
	return plain.Close()
}

func temporalDB(database *config.SQL) (sqlplugin.DB, error) {
	return persistence.NewSQLDB(sqlplugin.DbKindMain, database, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
}

func poolOf(db sqlplugin.DB) (*sqlx.DB, error) {
	field := reflect.ValueOf(db).Elem().FieldByName("db")
	if !field.IsValid() || field.Type() != reflect.TypeFor[*sqlx.DB]() {
		return nil, errors.New("this release of Temporal keeps its SQLite connection elsewhere")
	}
	return (*sqlx.DB)(field.UnsafePointer()), nil
}

// seekTimers lets SQLite start its search for due timers at the earliest time wanted, which Temporal passes twice.
// As Temporal words it, each search walks every timer that has fired and is not yet deleted.
func seekTimers(query string) string {
	return strings.Replace(query,
		"((visibility_timestamp >= ? AND task_id >= ?) OR visibility_timestamp > ?)",
		"visibility_timestamp >= ? AND (task_id >= ? OR visibility_timestamp > ?)", 1)
}

// sourceName is what Temporal makes of the same settings.
func sourceName(database *config.SQL) string {
	query := url.Values{"_time_format": {"sqlite"}}
	for key, value := range database.ConnectAttributes {
		if key == "mode" {
			query.Set(key, value)
		} else {
			query.Add("_pragma", key+"="+value)
		}
	}
	return "file:" + database.DatabaseName + "?" + query.Encode()
}

type cachingConnector struct {
	sqlite driver.Driver
	source string
}

func (c cachingConnector) Driver() driver.Driver { return c.sqlite }

func (c cachingConnector) Connect(context.Context) (driver.Conn, error) {
	opened, err := c.sqlite.Open(c.source)
	if err != nil {
		return nil, err
	}
	return &cachingConn{opened.(connection), map[string]statement{}}, nil
}

// connection has what database/sql needs to keep it after a cancelled transaction.
type connection interface {
	driver.Conn
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// cachingConn lets a statement that has begun run to its end. To interrupt one would take
// a goroutine for each, and cost the connection. database/sql makes one call at a time.
type cachingConn struct {
	connection
	// idle lacks the statements that are in use.
	idle map[string]statement
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	prepared, err := c.take(query)
	if err != nil {
		return nil, err
	}
	defer c.put(query, prepared)
	return prepared.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	prepared, err := c.take(query)
	if err != nil {
		return nil, err
	}
	rows, err := prepared.QueryContext(context.WithoutCancel(ctx), args)
	if err != nil {
		c.put(query, prepared)
		return nil, err
	}
	return cachedRows{rows, func() { c.put(query, prepared) }}, nil
}

func (c *cachingConn) Close() error {
	c.empty()
	return c.connection.Close()
}

func (c *cachingConn) take(query string) (statement, error) {
	if prepared, found := c.idle[query]; found {
		delete(c.idle, query)
		return prepared, nil
	}
	prepared, err := c.Prepare(seekTimers(query))
	if err != nil {
		return nil, err
	}
	return prepared.(statement), nil
}

func (c *cachingConn) put(query string, prepared statement) {
	if _, twin := c.idle[query]; twin || len(c.idle) == mostStatements {
		c.empty()
	}
	c.idle[query] = prepared
}

func (c *cachingConn) empty() {
	for _, prepared := range c.idle {
		_ = prepared.Close() // it only repeats an error that its last use returned
	}
	clear(c.idle)
}

type cachedRows struct {
	driver.Rows
	release func()
}

func (r cachedRows) Close() error {
	defer r.release()
	return r.Rows.Close()
}
