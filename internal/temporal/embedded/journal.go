package embedded

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/refit/refit/internal/wait"
)

const checkpointInterval = time.Minute

// SQLite's ways to fold the journal into the database.
const (
	// whileRunning holds up no writer. The next write then starts the journal over.
	whileRunning = "PRAGMA wal_checkpoint(PASSIVE)"
	// whenStopped leaves a folder that is small and simple to copy.
	whenStopped = "PRAGMA wal_checkpoint(TRUNCATE)"
)

func (f *folder) checkpoint(ctx context.Context, pragma string) error {
	db, err := f.openDatabase()
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, pragma)
	return err
}

// boundJournal keeps an idle server's folder from growing, until ctx ends. Temporal renews its
// leases in the same few pages, and each renewal is appended to the journal until a checkpoint.
func (f *folder) boundJournal(ctx context.Context, logger *zap.Logger) {
	for wait.For(ctx, checkpointInterval) == nil {
		if err := f.checkpoint(ctx, whileRunning); err != nil && ctx.Err() == nil {
			logger.Warn("Cannot checkpoint SQLite's write-ahead log", zap.String("folder", f.path), zap.Error(err))
		}
	}
}
