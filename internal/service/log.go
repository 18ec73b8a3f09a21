package service

import (
	"fmt"
	"os"
	"strings"
	"time"

	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/refit/refit/internal/text"
)

// newLogger logs to w. The format "auto" is text on a terminal and JSON elsewhere.
func newLogger(w *os.File, level, format string) (*zap.Logger, error) {
	threshold, err := zapcore.ParseLevel(level)
	if err != nil {
		return nil, fmt.Errorf("--log-level is debug, info, warn or error, not %q", level)
	}
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime = zapcore.ISO8601TimeEncoder
	settings.EncodeDuration = zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(settings)
	switch strings.ToLower(format) {
	case "json":
	case "text":
		encoder = zapcore.NewConsoleEncoder(settings)
	case "auto":
		if term.IsTerminal(int(w.Fd())) {
			encoder = zapcore.NewConsoleEncoder(settings)
		}
	default:
		return nil, fmt.Errorf("--log-format is auto, text or json, not %q", format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(text.Escaping(w))), threshold)), nil
}

// sdkLogger puts zap behind the SDK's logger.
type sdkLogger struct {
	zap *zap.SugaredLogger
}

// newSDKLogger samples, since a cloud's outage fails thousands of activities with one message.
func newSDKLogger(logger *zap.Logger) sdkLogger {
	const firstPerSecond, thenEvery = 100, 100
	return sdkLogger{logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, time.Second, firstPerSecond, thenEvery)
	})).Sugar()}
}

func (l sdkLogger) Debug(message string, keyvals ...any) { l.zap.Debugw(message, keyvals...) }
func (l sdkLogger) Info(message string, keyvals ...any)  { l.zap.Infow(message, keyvals...) }
func (l sdkLogger) Warn(message string, keyvals ...any)  { l.zap.Warnw(message, keyvals...) }
func (l sdkLogger) Error(message string, keyvals ...any) { l.zap.Errorw(message, keyvals...) }
func (l sdkLogger) With(keyvals ...any) log.Logger       { return sdkLogger{l.zap.WithLazy(keyvals...)} }
