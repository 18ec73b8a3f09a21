// Package connect opens the connection to Temporal that every Refit program uses.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/refit/refit/internal/temporal/codec"
)

const (
	defaultTaskQueue = "refit"
	dialTimeout      = 3 * time.Second
	// namespaceTimeout is longer, as a server that has answered may still be waiting for its disk.
	namespaceTimeout = 15 * time.Second
	// usualMemoSize covers a rollout's progress, each update of which would draw a warning at the default 2 KiB.
	usualMemoSize = 128 << 10
)

// ErrUnreachable marks a failure to dial that may pass by itself.
var ErrUnreachable = errors.New("cannot reach Temporal")

// reconnect replaces gRPC's backoff of up to two minutes, so that a restarted server is found at once.
var reconnect = grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 200 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second},
	MinConnectTimeout: 10 * time.Second,
}

// Options adjusts Dial. The zero value suits a command-line program.
type Options struct {
	Logger         log.Logger // nil discards the SDK's log
	MetricsHandler client.MetricsHandler
	Identity       string
	// HostPort names a local server, and sets aside Temporal's variables and profiles with their credentials.
	HostPort string
	// Interceptors see each attempt of each call.
	Interceptors []grpc.UnaryClientInterceptor
}

// Conn is an open client and the settings it was made with.
type Conn struct {
	Client           client.Client
	Address          string
	Namespace        string
	TaskQueue        string
	Codec            *codec.Codec
	DataConverter    converter.DataConverter
	FailureConverter converter.FailureConverter
}

// Close closes the client.
func (c *Conn) Close() { c.Client.Close() }

// Dial connects as the environment says, and checks that the namespace exists.
func Dial(ctx context.Context, options Options) (*Conn, error) {
	payloads, err := codec.New(os.Getenv(codec.KeysVariable))
	if err != nil {
		return nil, err
	}
	settings, err := clientOptions(options, payloads)
	if err != nil {
		return nil, err
	}
	conn := &Conn{
		Address:          settings.HostPort,
		Namespace:        settings.Namespace,
		TaskQueue:        cmp.Or(strings.TrimSpace(os.Getenv("REFIT_TASK_QUEUE")), defaultTaskQueue),
		Codec:            payloads,
		DataConverter:    settings.DataConverter,
		FailureConverter: settings.FailureConverter,
	}
	if err := conn.open(ctx, settings); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return conn, nil
}

func clientOptions(options Options, payloads *codec.Codec) (client.Options, error) {
	settings := client.Options{HostPort: options.HostPort}
	if options.HostPort == "" {
		var err error
		if settings, err = envconfig.LoadDefaultClientOptions(); err != nil {
			return settings, fmt.Errorf("read Temporal's TEMPORAL_* variables and profile: %w", err)
		}
	} else {
		settings.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{} // on loopback it only costs CPU
	}
	settings.HostPort = cmp.Or(strings.TrimSpace(settings.HostPort), client.DefaultHostPort)
	if strings.HasPrefix(settings.HostPort, "http://") || strings.HasPrefix(settings.HostPort, "https://") {
		return settings, errors.New("TEMPORAL_ADDRESS takes host:port, such as localhost:7233, not a URL")
	}
	settings.Namespace = cmp.Or(strings.TrimSpace(settings.Namespace), client.DefaultNamespace)
	settings.Identity = options.Identity
	settings.MetricsHandler = options.MetricsHandler
	if settings.Logger = options.Logger; settings.Logger == nil {
		settings.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	}
	settings.PayloadLimits.MemoSizeWarning = usualMemoSize
	settings.DataConverter = payloads.DataConverter()
	settings.FailureConverter = payloads.FailureConverter()
	settings.ConnectionOptions.DialOptions = []grpc.DialOption{
		grpc.WithConnectParams(reconnect),
		grpc.WithChainUnaryInterceptor(dropUnsendableHint, payloads.GuardTasks),
		grpc.WithChainUnaryInterceptor(options.Interceptors...),
	}
	return settings, nil
}

func (c *Conn) open(ctx context.Context, settings client.Options) error {
	dialling, stopDialling := context.WithTimeout(ctx, dialTimeout)
	defer stopDialling()
	var err error
	if c.Client, err = client.DialContext(dialling, settings); err != nil {
		return c.explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, namespaceTimeout)
	defer cancel()
	if _, err = c.Client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.Namespace}); err == nil {
		return nil
	}
	c.Close()
	if statusCode(err) == codes.DeadlineExceeded {
		return fmt.Errorf("%w's database: the server at %s answers, but did not read the namespace in time. Try again; if this lasts, look at that database and its disk", ErrUnreachable, c.Address)
	}
	return c.explain(err)
}

func (c *Conn) explain(err error) error {
	switch statusCode(err) {
	case codes.NotFound:
		return fmt.Errorf("the Temporal server at %s has no namespace %q: set TEMPORAL_NAMESPACE, or create it with `temporal operator namespace create --retention 400d --namespace NAME`", c.Address, c.Namespace)
	case codes.Unauthenticated, codes.PermissionDenied:
		return fmt.Errorf("the Temporal server at %s refused access to the namespace %q: check TEMPORAL_NAMESPACE, and TEMPORAL_API_KEY or the TEMPORAL_TLS_* certificate (%w)", c.Address, c.Namespace, err)
	default:
		return fmt.Errorf("%w at %s: start `standalone`, or point TEMPORAL_ADDRESS at your server (%w)", ErrUnreachable, c.Address, err)
	}
}

func statusCode(err error) codes.Code {
	if refusal, ok := errors.AsType[serviceerror.ServiceError](err); ok {
		return refusal.Status().Code()
	}
	return status.Code(err)
}
