package embedded

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"

	"github.com/refit/refit/internal/temporal/codec"
)

// webUI is Temporal's Web UI and the endpoint through which it decodes payloads.
type webUI struct {
	pages *uiserver.Server
	codec *http.Server
}

func startUI(p *ports, payloads *codec.Codec) *webUI {
	origins := []string{"http://" + p.ui.address(), fmt.Sprintf("http://localhost:%d", p.ui.number)}
	ui := &webUI{
		codec: &http.Server{Handler: payloads.Handler(origins), ReadHeaderTimeout: 10 * time.Second},
		pages: uiserver.NewServer(uioptions.WithConfigProvider(&uiconfig.Config{
			TemporalGRPCAddress: p.frontend.address(),
			Host:                loopback,
			Port:                p.ui.number,
			EnableUI:            true,
			DefaultNamespace:    namespace,
			Codec:               uiconfig.Codec{Endpoint: "http://" + p.codec.address()},
			CORS:                uiconfig.CORS{AllowOrigins: origins, CookieInsecure: true},
			DisableNewsFetch:    true,
			NotifyOnNewVersion:  false,
			// A reset repeats writes, and cuts a run off from its children.
			WorkflowResetDisabled: true,
			HideLogs:              true,
		})),
	}
	free(p.ui)
	// Both return only once stopped.
	go func() { _ = ui.codec.Serve(p.codec.holder) }()
	go func() { _ = ui.pages.Start() }()
	return ui
}

func (ui *webUI) stop() error {
	ui.pages.Stop()
	return ui.codec.Close()
}

func dialUI(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}
