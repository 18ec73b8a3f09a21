package service

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc/codes"

	"github.com/refit/refit/internal/temporal/connect"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/wait"
)

// Keywords returns the names of Refit's search attributes.
func Keywords() []string {
	names := make([]string, len(store.SearchAttributes))
	for i, key := range store.SearchAttributes {
		names[i] = key.GetName()
	}
	return names
}

// registerKeywords returns nil once Refit's search attributes can be used. It asks to
// add them only if they are missing, since many credentials may use but not add them.
func registerKeywords(ctx context.Context, conn *connect.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// Workers that start together get in each other's way, and the server takes a moment to see a change.
	for {
		unusable := queryKeywords(ctx, conn)
		if unusable == nil {
			return nil
		}
		err := addKeywords(ctx, conn)
		code := serviceerror.ToStatus(err).Code()
		if code == codes.PermissionDenied || code == codes.Unauthenticated || code == codes.Unimplemented || wait.For(ctx, 500*time.Millisecond) != nil {
			return cmp.Or(err, unusable)
		}
	}
}

// addKeywords goes one by one, since some servers refuse a whole request if one name exists.
func addKeywords(ctx context.Context, conn *connect.Conn) error {
	for _, name := range Keywords() {
		_, err := conn.Client.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
			Namespace:        conn.Namespace,
			SearchAttributes: map[string]enumspb.IndexedValueType{name: enumspb.INDEXED_VALUE_TYPE_KEYWORD},
		})
		if _, exists := errors.AsType[*serviceerror.AlreadyExists](err); err != nil && !exists {
			return err
		}
	}
	return nil
}

func queryKeywords(ctx context.Context, conn *connect.Conn) error {
	const matches = " = 'none'"
	_, err := conn.Client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
		Query: strings.Join(Keywords(), matches+" AND ") + matches,
	})
	return err
}
