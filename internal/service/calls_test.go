package service

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestSignalsTakeTurnsAndHoldUpNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const each = time.Second
		intercept, began := signalsInTurn(), time.Now()
		slowServer := func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
			time.Sleep(each)
			return status.Error(codes.NotFound, "no such workflow")
		}
		signal := func(ctx context.Context) codes.Code {
			return status.Code(intercept(ctx, "", &workflowservice.SignalWorkflowExecutionRequest{}, nil, nil, slowServer))
		}
		for range 3 * signalsAtOnce {
			go signal(t.Context())
		}
		synctest.Wait()

		_ = intercept(t.Context(), "", &workflowservice.DescribeWorkflowExecutionRequest{}, nil, nil, slowServer)
		assert.Equal(t, each, time.Since(began), "another call goes at once")

		hurried, cancel := context.WithTimeout(t.Context(), each/2)
		defer cancel()
		assert.Equal(t, codes.DeadlineExceeded, signal(hurried), "a signal gives up its place at its deadline")

		assert.Equal(t, codes.NotFound, signal(t.Context()))
		assert.Equal(t, 4*each, time.Since(began), "a signal goes after the three turns ahead of it")
	})
}
