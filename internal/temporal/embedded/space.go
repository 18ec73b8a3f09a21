package embedded

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/refit/refit/internal/wait"
)

const (
	probeFile     = "space-probe"
	probeSize     = 1 << 20
	probeInterval = 3 * time.Second
)

// checkSpace fails when the database could not grow by probeSize. The probe is
// written past a hole as long as the database, so that a limit on a file's size shows too.
func (f *folder) checkSpace() error {
	var longest int64
	for _, name := range []string{databaseFile, databaseFile + "-wal"} {
		if info, err := os.Stat(f.file(name)); err == nil {
			longest = max(longest, info.Size())
		}
	}
	probe, err := os.OpenFile(f.file(probeFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		_, err = probe.WriteAt(make([]byte, probeSize), longest)
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err // the probe's name would only mislead
	}
	return err
}

// watchSpace tells report the result of every check, and logs each change, until ctx ends.
// Temporal goes on answering reads when it cannot write, so nothing else shows a full disk.
func (f *folder) watchSpace(ctx context.Context, logger *zap.Logger, report func(error)) {
	for full := false; ; {
		err := f.checkSpace()
		if report != nil {
			report(err)
		}
		switch {
		case err != nil && !full:
			logger.Error("The data folder cannot take more data, so no run can move: free space on its disk", zap.String("folder", f.path), zap.Error(err))
		case err == nil && full:
			logger.Info("The data folder has space again", zap.String("folder", f.path))
		}
		full = err != nil
		if wait.For(ctx, probeInterval) != nil {
			return
		}
	}
}
