// Simulator serves stand-ins for the APIs of IBM Cloud, Civo and Rancher.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/version"
)

func main() {
	var options simulator.Options
	command := &cobra.Command{
		Use:           "simulator",
		Short:         "Serve stand-ins for IBM Cloud, Civo and Rancher, with faults on demand",
		Example:       "  simulator --env-file simulator.env\n  simulator --listen 127.0.0.1:0 --world world.yaml",
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return simulator.Run(ctx, options, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	command.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:8780", "`address` to listen on; port 0 picks a free one")
	command.Flags().StringVar(&options.WorldFile, "world", "", "YAML `file` of clusters, catalogs and timings (default: a small demo)")
	command.Flags().StringVar(&options.EnvFile, "env-file", "", "write the export lines to this `file` once listening, not to stdout")
	if err := command.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "simulator:", err)
		os.Exit(1)
	}
}
