package service

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/version"
)

// Main gives command its logging flags and --version, runs it until a signal comes, and returns the exit code.
// A second signal ends the process at once.
func Main(command *cobra.Command, run func(context.Context, *zap.Logger) error) int {
	level := command.Flags().String("log-level", "info", "debug, info, warn or error")
	format := command.Flags().String("log-format", "auto", "text, json, or auto for text on a terminal")
	command.Version = version.String()
	command.Args = cobra.NoArgs
	command.SilenceErrors, command.SilenceUsage = true, true
	command.CompletionOptions.DisableDefaultCmd = true
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.Name())
	})
	command.RunE = func(*cobra.Command, []string) error {
		logger, err := newLogger(os.Stderr, *level, *format)
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		return run(ctx, logger)
	}
	if err := command.Execute(); err != nil {
		fmt.Fprintf(text.Escaping(os.Stderr), "%s: %v\n", command.Name(), err)
		return 1
	}
	return 0
}
