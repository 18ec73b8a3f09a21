package service

import (
	"context"

	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
)

// signalsAtOnce keeps one signal ready while the server stores another.
const signalsAtOnce = 2

// patientPolls makes a poll wait for the connection. One that failed instead would
// back off, and could miss the first 10 s after the server's return.
func patientPolls(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	switch request.(type) {
	case *workflowservice.PollWorkflowTaskQueueRequest, *workflowservice.PollActivityTaskQueueRequest:
		options = append(options, grpc.WaitForReady(true))
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

// signalsInTurn has the clusters' results queue in the worker. The server takes one call for a workflow
// at a time, so there they would stand ahead of an operator's `status` or `abort`.
func signalsInTurn() grpc.UnaryClientInterceptor {
	turns := semaphore.NewWeighted(signalsAtOnce)
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if _, isSignal := request.(*workflowservice.SignalWorkflowExecutionRequest); isSignal {
			if err := turns.Acquire(ctx, 1); err != nil {
				return status.FromContextError(err).Err()
			}
			defer turns.Release(1)
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
}
