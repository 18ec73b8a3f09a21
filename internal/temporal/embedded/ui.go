package embedded

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"
	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/temporal/connect"
)

const codecPortFile = "codec-port"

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

// lastCodecPort is zero, which picks a free one, if the folder has none.
func (f *folder) lastCodecPort() int {
	stored, _ := os.ReadFile(f.file(codecPortFile))
	number, _ := strconv.Atoi(string(stored))
	return number
}

// recordUI keeps the codec's port for the next start, and the Web UI's address for the CLI's links.
func (s *Server) recordUI(ctx context.Context) error {
	if err := os.WriteFile(s.folder.file(codecPortFile), []byte(strconv.Itoa(s.ports.codec.number)), 0o600); err != nil {
		return err
	}
	conn, err := connect.Dial(ctx, connect.Options{HostPort: s.Address})
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Client.WorkflowService().UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
		Namespace: namespace, UpdateInfo: &namespacepb.UpdateNamespaceInfo{Data: map[string]string{connect.UIKey: s.UIURL}},
	})
	return err
}

func dialUI(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}
