package connect

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

type frontend struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (frontend) DescribeNamespace(_ context.Context, request *workflowservice.DescribeNamespaceRequest) (*workflowservice.DescribeNamespaceResponse, error) {
	switch name := request.GetNamespace(); name {
	case "default":
		return &workflowservice.DescribeNamespaceResponse{}, nil
	case "busy":
		time.Sleep(dialTimeout)
		return &workflowservice.DescribeNamespaceResponse{}, nil
	case "stalled":
		return nil, status.Error(codes.DeadlineExceeded, "context deadline exceeded")
	case "private":
		return nil, serviceerror.ToStatus(serviceerror.NewPermissionDenied("denied", "")).Err()
	default:
		return nil, serviceerror.ToStatus(serviceerror.NewNamespaceNotFound(name)).Err()
	}
}

// SignalWorkflowExecution fails with what reached it: the workflow ID, and the routing hints.
func (frontend) SignalWorkflowExecution(ctx context.Context, request *workflowservice.SignalWorkflowExecutionRequest) (*workflowservice.SignalWorkflowExecutionResponse, error) {
	received := fmt.Sprint(request.GetWorkflowExecution().GetWorkflowId(), metadata.ValueFromIncomingContext(ctx, resourceHeader))
	return nil, status.Error(codes.NotFound, received)
}

func TestAnyWorkflowIDReachesTheServer(t *testing.T) {
	serve(t)
	conn, err := Dial(t.Context(), Options{})
	require.NoError(t, err)
	defer conn.Close()
	for id, want := range map[string]string{
		"pool/edge":  "pool/edge[workflow:pool/edge]",
		"pool/größe": "pool/größe[]",
		"pool/a\tb":  "pool/a\tb[]",
	} {
		assert.EqualError(t, conn.Client.SignalWorkflow(t.Context(), id, "", "any", nil), want)
	}
}

// serve starts a frontend and points the environment at it.
func serve(t *testing.T) (address string) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(server, frontend{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	t.Setenv("TEMPORAL_ADDRESS", listener.Addr().String())
	t.Setenv("TEMPORAL_CONFIG_FILE", filepath.Join(t.TempDir(), "none.toml"))
	for _, name := range []string{"TEMPORAL_NAMESPACE", "TEMPORAL_API_KEY", "TEMPORAL_PROFILE", "REFIT_TASK_QUEUE", "REFIT_CODEC_KEYS"} {
		t.Setenv(name, "")
	}
	return listener.Addr().String()
}

func TestDialDefaults(t *testing.T) {
	address := serve(t)
	conn, err := Dial(t.Context(), Options{})
	require.NoError(t, err)
	defer conn.Close()
	assert.Equal(t, []string{address, "default", "refit"}, []string{conn.Address, conn.Namespace, conn.TaskQueue})
}

func TestHostPortSetsTheEnvironmentAside(t *testing.T) {
	address := serve(t)
	t.Setenv("TEMPORAL_NAMESPACE", "private")
	t.Setenv("TEMPORAL_API_KEY", "meant-for-another-server")
	conn, err := Dial(t.Context(), Options{HostPort: address})
	require.NoError(t, err)
	defer conn.Close()
	assert.Equal(t, "default", conn.Namespace)
}

func TestDialSaysWhatToDo(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{"TEMPORAL_NAMESPACE", "prod", `no namespace "prod": set TEMPORAL_NAMESPACE`},
		{"TEMPORAL_NAMESPACE", "private", `refused access to the namespace "private"`},
		{"TEMPORAL_ADDRESS", "http://127.0.0.1:1", "takes host:port"},
		{"REFIT_CODEC_KEYS", "nonsense", "REFIT_CODEC_KEYS: entry 1"},
	} {
		t.Run(c.value, func(t *testing.T) {
			serve(t)
			t.Setenv(c.variable, c.value)
			_, err := Dial(t.Context(), Options{})
			require.ErrorContains(t, err, c.want)
			assert.NotErrorIs(t, err, ErrUnreachable)
		})
	}
}

func TestNoServer(t *testing.T) {
	// The port of a server that has stopped may be another's by now.
	const address = "127.0.0.1:1"
	serve(t)
	t.Setenv("TEMPORAL_ADDRESS", address)
	_, err := Dial(t.Context(), Options{})
	require.ErrorIs(t, err, ErrUnreachable)
	assert.ErrorContains(t, err, address+": start `standalone`")
}

func TestAServerWhoseDatabaseIsSlowIsWaitedFor(t *testing.T) {
	serve(t)
	t.Setenv("TEMPORAL_NAMESPACE", "busy")
	conn, err := Dial(t.Context(), Options{})
	require.NoError(t, err)
	conn.Close()
}

func TestAServerWhoseDatabaseHasStalledIsNotSaidToBeDown(t *testing.T) {
	address := serve(t)
	t.Setenv("TEMPORAL_NAMESPACE", "stalled")
	_, err := Dial(t.Context(), Options{})
	require.ErrorIs(t, err, ErrUnreachable, "a worker waits for it")
	assert.ErrorContains(t, err, "database: the server at "+address+" answers")
}
