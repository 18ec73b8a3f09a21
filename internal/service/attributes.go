package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/internal/connect"
	"github.com/refit/refit/internal/run"
)

// Keywords returns the names of Refit's search attributes.
func Keywords() []string {
	names := make([]string, len(run.SearchAttributes))
	for i, key := range run.SearchAttributes {
		names[i] = key.GetName()
	}
	return names
}

// registerKeywords returns nil once Refit's search attributes can be used. It asks to
// add them only if they are missing, since many credentials may use but not add them.
func registerKeywords(ctx context.Context, conn *connect.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if queryKeywords(ctx, conn) == nil {
		return nil
	}
	for _, name := range Keywords() {
		_, err := conn.Client.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
			Namespace:        conn.Namespace,
			SearchAttributes: map[string]enumspb.IndexedValueType{name: enumspb.INDEXED_VALUE_TYPE_KEYWORD},
		})
		if _, exists := errors.AsType[*serviceerror.AlreadyExists](err); err != nil && !exists {
			return fmt.Errorf("add the search attribute %s: %w", name, err)
		}
	}
	for { // The server takes a few seconds to see its own change.
		err := queryKeywords(ctx, conn)
		if err == nil || !sleep(ctx, 250*time.Millisecond) {
			return err
		}
	}
}

func queryKeywords(ctx context.Context, conn *connect.Conn) error {
	const matches = " = 'none'"
	_, err := conn.Client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
		Query: strings.Join(Keywords(), matches+" AND ") + matches,
	})
	return err
}
