package main

import (
	"context"
	"database/sql"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver of standalone's database

	"github.com/refit/refit/internal/testing/rig"
)

func (b *bench) openDatabase() (*sql.DB, error) {
	return sql.Open("sqlite", "file:"+filepath.Join(b.DataDir(), "temporal.db")+"?mode=rw&_pragma=synchronous=off&_pragma=cache_size=-16384")
}

// stopAndMeasure leaves out the database's free pages, which later changes would fill.
func (b *bench) stopAndMeasure(ctx context.Context, server *rig.Process) (bytes int64, err error) {
	if _, err := server.Stop(ctx); err != nil {
		return 0, err
	}
	db, err := b.openDatabase()
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").Scan(&bytes)
	return bytes, err
}

// copyListings repeats the rows that list the rollout, its clusters and their changes, on days spread over the past year.
// Each copy has run IDs of its own. `history` reads nothing else of a change that closed by itself.
func (b *bench) copyListings(ctx context.Context, copies int) error {
	db, err := b.openDatabase()
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, `
		WITH RECURSIVE numbers(n) AS (SELECT ?1 UNION ALL SELECT n - 1 FROM numbers WHERE n > 1),
		copies AS (SELECT printf('%08x', n) AS stem, printf('-%d days', n * 364 / ?1) AS shift FROM numbers),
		real AS MATERIALIZED (SELECT * FROM executions_visibility WHERE workflow_type_name IN ('Rollout', 'Cluster', 'Addon'))
		INSERT INTO executions_visibility (namespace_id, run_id, _version, start_time, execution_time, close_time,
			workflow_id, workflow_type_name, status, history_length, history_size_bytes, execution_duration, state_transition_count,
			memo, encoding, task_queue, search_attributes, parent_workflow_id, parent_run_id, root_workflow_id, root_run_id)
		SELECT namespace_id, stem || substr(run_id, 9), _version,
			date(substr(start_time, 1, 10), shift) || substr(start_time, 11),
			date(substr(execution_time, 1, 10), shift) || substr(execution_time, 11),
			date(substr(close_time, 1, 10), shift) || substr(close_time, 11),
			workflow_id, workflow_type_name, status, history_length, history_size_bytes, execution_duration, state_transition_count,
			CAST(replace(memo, run_id, stem || substr(run_id, 9)) AS BLOB), encoding, task_queue, search_attributes,
			parent_workflow_id, stem || substr(parent_run_id, 9), root_workflow_id, stem || substr(root_run_id, 9)
		FROM copies CROSS JOIN real`, copies)
	return err
}
