// Worker runs Refit's workflows and activities.
package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/service"
)

func main() {
	command := &cobra.Command{
		Use:   "worker",
		Short: "Carry out Refit's changes",
		Long: `Carry out Refit's changes. Run as many workers as you like; they share each cloud's request budget.

Temporal:    TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY, TEMPORAL_TLS_*, REFIT_TASK_QUEUE
Clouds:      IBMCLOUD_API_KEY, CIVO_TOKEN, RANCHER_URL with RANCHER_TOKEN_KEY, REFIT_ACCOUNTS
Alerts:      REFIT_WEBHOOK_URL
Encryption:  REFIT_CODEC_KEYS`,
		Example: `  IBMCLOUD_API_KEY=... worker --listen 127.0.0.1:9090
  worker --codec-listen :8081 --codec-origin http://localhost:8233`,
	}
	var options service.Options
	flags := command.Flags()
	flags.StringVar(&options.Listen, "listen", "", "serve /healthz, /readyz and /metrics on `ADDR`")
	flags.StringVar(&options.CodecListen, "codec-listen", "", "decode payloads for the Web UI on `ADDR`, which is loopback unless it names a host")
	flags.StringSliceVar(&options.CodecOrigins, "codec-origin", []string{"http://localhost:8233", "http://127.0.0.1:8233"}, "the `URL` of a Web UI that may use --codec-listen")
	probe := flags.String("probe", "", "only ask the worker that listens on `ADDR` whether it is ready, and exit 0 if so")

	os.Exit(service.Main(command, func(ctx context.Context, logger *zap.Logger) error {
		if flags.Changed("probe") {
			return service.Probe(ctx, *probe)
		}
		options.Logger = logger
		worker, err := service.New(ctx, options)
		if err != nil {
			return err
		}
		defer worker.Close()
		return worker.Run(ctx, "", func() {})
	}))
}
