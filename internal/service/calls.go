package service

import (
	"context"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

const (
	// signalsAtOnce keeps one signal ready while the server stores another.
	signalsAtOnce = 2
	// longestTurnWait lets a signal go out of turn to a slow or distant server, with most of its 5 s left.
	longestTurnWait = 2 * time.Second
)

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
	turns := make(chan struct{}, signalsAtOnce)
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if _, isSignal := request.(*workflowservice.SignalWorkflowExecutionRequest); isSignal {
			select {
			case turns <- struct{}{}:
				defer func() { <-turns }()
			case <-time.After(longestTurnWait):
			}
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
}
