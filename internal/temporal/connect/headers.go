package connect

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// resourceHeader is a routing hint, into which the SDK copies the ID of a workflow, schedule or task queue.
const resourceHeader = "temporal-resource-id"

// dropUnsendableHint leaves the hint out when it is not printable ASCII, as gRPC
// would refuse the whole call. The server reads the ID from the request itself.
func dropUnsendableHint(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if headers, _ := metadata.FromOutgoingContext(ctx); slices.ContainsFunc(headers[resourceHeader], unsendable) {
		headers.Delete(resourceHeader)
		ctx = metadata.NewOutgoingContext(ctx, headers)
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

func unsendable(value string) bool {
	return strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
}
