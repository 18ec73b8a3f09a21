package codec

import (
	"context"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// GuardTasks is a gRPC interceptor that keeps from the SDK any task or history it could not decrypt.
// The SDK would fail the workflow or drop the signal. Withheld, the task times out and is
// offered again, until a worker that has the key takes it.
func (c *Codec) GuardTasks(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if err := invoke(ctx, method, request, reply, conn, options...); err != nil {
		return err
	}
	switch reply.(type) {
	case *workflowservice.PollWorkflowTaskQueueResponse,
		*workflowservice.PollActivityTaskQueueResponse,
		*workflowservice.RespondWorkflowTaskCompletedResponse, // may carry further tasks
		*workflowservice.GetWorkflowExecutionHistoryResponse:
		if err := c.checkKeys(ctx, reply.(proto.Message)); err != nil {
			c.withheld.Add(1)
			return status.Error(codes.FailedPrecondition, err.Error())
		}
	}
	return nil
}

// Withheld counts the replies that GuardTasks kept back.
func (c *Codec) Withheld() int64 { return c.withheld.Load() }

func (c *Codec) checkKeys(ctx context.Context, message proto.Message) error {
	return proxy.VisitPayloads(ctx, message, proxy.VisitPayloadsOptions{
		SkipSearchAttributes: true,
		Visitor: func(_ *proxy.VisitPayloadsContext, payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
			_, err := transform(payloads, c.keys.decrypt)
			return payloads, err
		},
	})
}
