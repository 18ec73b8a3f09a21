package embedded

import (
	"sync/atomic"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// serverLog passes on only the server's errors, and not those of its own shutdown,
// unless the operator asked for debug logs.
type serverLog struct {
	stopping atomic.Bool
}

func (l *serverLog) Enabled(level zapcore.Level) bool {
	return level > zap.ErrorLevel || level == zap.ErrorLevel && !l.stopping.Load()
}

func (l *serverLog) wrap(logger *zap.Logger) *zap.Logger {
	logger = logger.Named("temporal")
	if logger.Core().Enabled(zap.DebugLevel) {
		return logger.WithOptions(zap.IncreaseLevel(zap.InfoLevel))
	}
	return logger.WithOptions(zap.IncreaseLevel(l))
}
