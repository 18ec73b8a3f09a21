// Standalone runs the Temporal server, its Web UI and a Refit worker in one process.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/service"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/temporal/embedded"
)

type options struct {
	data, listen string
	port, uiPort uint16
	noWorker     bool
	retention    retentionFlag
}

func main() {
	command := &cobra.Command{
		Use:   "standalone",
		Short: "Run Temporal, its Web UI and a Refit worker in one process",
		Long: `Run Temporal, its Web UI and a Refit worker in one process, on one SQLite file and on loopback.
Open runs go on after a restart, and closed ones are kept for --retention, which is as far
back as "starter history" sees. Without that flag, a folder keeps a longer one that it has.
The worker reads the cloud credentials and REFIT_* variables that "worker --help" lists.`,
		Example: `  IBMCLOUD_API_KEY=... standalone
  standalone --data ./data --port 7300 --ui-port 8300 --no-worker`,
	}
	var o options
	flags := command.Flags()
	flags.StringVar(&o.data, "data", defaultDataDir(), "keep all state in `DIR`")
	flags.Uint16Var(&o.port, "port", 7233, "Temporal's `PORT`; 0 picks a free one")
	flags.Uint16Var(&o.uiPort, "ui-port", 8233, "the Web UI's `PORT`; 0 picks a free one")
	flags.Var(&o.retention, "retention", "keep the runs that close from now on for this `TIME`, such as 90d")
	flags.BoolVar(&o.noWorker, "no-worker", false, "leave the work to separate workers")
	flags.StringVar(&o.listen, "listen", "", "serve the worker's /healthz, /readyz and /metrics on `ADDR`")
	command.MarkFlagsMutuallyExclusive("no-worker", "listen")
	os.Exit(service.Main(command, func(ctx context.Context, logger *zap.Logger) error { return run(ctx, logger, o) }))
}

func defaultDataDir() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "share", "refit")
}

func run(ctx context.Context, logger *zap.Logger, o options) (err error) {
	if o.data == "" {
		return errors.New("name a folder for the state with --data")
	}
	tuneCollector()
	payloads, err := codec.New(os.Getenv(codec.KeysVariable))
	if err != nil {
		return err
	}
	var worker *service.Service
	var onSpace func(error)
	if !o.noWorker {
		if worker, err = service.New(ctx, service.Options{Logger: logger, Listen: o.listen}); err != nil {
			return err
		}
		defer worker.Close()
		onSpace = worker.NoteSpace
	}
	server, err := embedded.Start(ctx, embedded.Options{
		DataDir:   o.data,
		Port:      int(o.port),
		UIPort:    int(o.uiPort),
		Keywords:  service.Keywords(),
		Retention: time.Duration(o.retention),
		Codec:     payloads,
		Logger:    logger,
		OnSpace:   onSpace,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	announce := func() {
		fmt.Printf("Temporal:  %s\nWeb UI:    %s\nData:      %s\nReady.\n", server.Address, server.UIURL, server.DataDir)
	}
	if worker != nil {
		return worker.Run(ctx, server.Address, announce)
	}
	announce()
	<-ctx.Done()
	return nil
}

// tuneCollector trades memory for speed, up to a heap that keeps the process under 1 GiB.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(200)
		debug.SetMemoryLimit(576 << 20)
	}
}
