package embedded

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/schema"
)

// store is one of Temporal's two schemas, which share the file.
type store struct {
	name    string
	version *semver.Version
}

var stores = []store{
	{"temporal", currentFormat.TemporalSchema},
	{"visibility", currentFormat.VisibilitySchema},
}

func (f *folder) databaseName() string {
	return (&url.URL{Path: f.file(databaseFile)}).EscapedPath()
}

func (f *folder) sqlConfig() *config.SQL {
	return &config.SQL{
		PluginName:   sqlite.PluginName,
		DatabaseName: f.databaseName(),
		ConnectAttributes: map[string]string{
			"mode":         "rw",
			"journal_mode": "wal",
			"synchronous":  "full", // an acknowledged step must survive a power cut
			"busy_timeout": "10000",
			"cache_size":   "-32768", // KiB
			"temp_store":   "memory",
			// Pages between checkpoints. Most writes hit the same few, which are then copied once.
			"wal_autocheckpoint": "8000",
		},
	}
}

func (f *folder) openDatabase() (*sql.DB, error) {
	return sql.Open("sqlite", "file:"+f.databaseName()+"?mode=rw&_pragma=busy_timeout=2000")
}

// checkDatabase refuses a file that holds something other than the folder's database.
func (f *folder) checkDatabase(ctx context.Context) error {
	db, err := f.openDatabase()
	if err != nil {
		return err
	}
	defer db.Close()
	var schemas int
	err = db.QueryRowContext(ctx, "SELECT count(*) FROM refit_schemas").Scan(&schemas)
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	// Opening a sound database fails too when its journal's index cannot be written.
	if full := f.checkSpace(); full != nil {
		return fmt.Errorf("cannot write to the data folder %s: %w", f.path, full)
	}
	return f.lostDatabase(fmt.Sprintf("cannot be read (%v)", err))
}

// migrate creates or updates the schemas in one transaction, so a crash leaves the old state whole.
func (f *folder) migrate(ctx context.Context) error {
	db, err := f.openDatabase()
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS refit_schemas (store TEXT PRIMARY KEY, version TEXT NOT NULL)"); err != nil {
		return err
	}
	for _, s := range stores {
		if err := s.migrate(ctx, tx); err != nil {
			return fmt.Errorf("%s schema: %w", s.name, err)
		}
	}
	if err := dropIdleIndexes(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

// dropIdleIndexes keeps the indexes by which Refit and the Web UI find runs. The other forty slow
// every start and close of a workflow, and a search by their fields still works, as a scan.
func dropIdleIndexes(ctx context.Context, tx *sql.Tx) error {
	var drops sql.NullString
	err := tx.QueryRowContext(ctx, `
		SELECT group_concat('DROP INDEX ' || name, ';') FROM sqlite_schema
		WHERE type = 'index' AND tbl_name = 'executions_visibility' AND name GLOB 'by_*'
		AND name NOT GLOB 'by_keyword_*'
		AND name NOT IN ('by_workflow_id', 'by_workflow_type', 'by_status', 'by_parent_workflow_id',
			'by_root_workflow_id', 'by_temporal_namespace_division')`).Scan(&drops)
	if err == nil && drops.Valid {
		_, err = tx.ExecContext(ctx, drops.String)
	}
	return err
}

func (s store) migrate(ctx context.Context, tx *sql.Tx) error {
	var found semver.Version
	scripts := []string{s.asset("schema.sql")}
	err := tx.QueryRowContext(ctx, "SELECT version FROM refit_schemas WHERE store = ?", s.name).Scan(&found)
	if err == nil {
		scripts, err = s.scriptsAfter(&found)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	for _, name := range scripts {
		script, err := fs.ReadFile(schema.Assets(), name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	_, err = tx.ExecContext(ctx, "REPLACE INTO refit_schemas VALUES (?, ?)", s.name, s.version)
	return err
}

func (s store) asset(name ...string) string {
	return path.Join("sqlite/v3", s.name, path.Join(name...))
}

// manifest describes one of the schema updates that ship with the server.
type manifest struct {
	Version *semver.Version `json:"CurrVersion"`
	Scripts []string        `json:"SchemaUpdateCqlFiles"`
	dir     string
}

func (s store) scriptsAfter(found *semver.Version) ([]string, error) {
	manifests, err := s.manifests()
	if err != nil {
		return nil, err
	}
	var scripts []string
	reached := found
	for _, m := range manifests {
		if m.Version.GreaterThan(found) {
			for _, name := range m.Scripts {
				scripts = append(scripts, path.Join(m.dir, name))
			}
			reached = m.Version
		}
	}
	if !reached.Equal(s.version) {
		return nil, fmt.Errorf("this release cannot migrate version %s to %s", found, s.version)
	}
	return scripts, nil
}

func (s store) manifests() ([]manifest, error) {
	names, err := fs.Glob(schema.Assets(), s.asset("versioned", "*", "manifest.json"))
	if err != nil {
		return nil, err
	}
	manifests := make([]manifest, len(names))
	for i, name := range names {
		text, err := fs.ReadFile(schema.Assets(), name)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &manifests[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		manifests[i].dir = path.Dir(name)
	}
	slices.SortFunc(manifests, func(a, b manifest) int { return a.Version.Compare(b.Version) })
	return manifests, nil
}
