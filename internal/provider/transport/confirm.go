package transport

import (
	"context"
	"net/http"
	"sync"

	"github.com/refit/refit/internal/provider"
)

type confirmKey struct{}

// WithConfirm has confirm asked when the first request that is no read has its turn, as the wait
// for that can be long. If it says no, that request and those after it are not sent.
// It is asked once, so that a write of several requests is never left in half.
func WithConfirm(ctx context.Context, confirm func() bool) context.Context {
	return context.WithValue(ctx, confirmKey{}, sync.OnceValue(confirm))
}

func confirmed(request *http.Request) error {
	if confirm, asked := request.Context().Value(confirmKey{}).(func() bool); asked && !isRead(request) && !confirm() {
		return &provider.Error{Kind: provider.Throttled, Message: "the write was no longer wanted when its turn came"}
	}
	return nil
}

func isRead(request *http.Request) bool {
	return request.Method == http.MethodGet || request.Method == http.MethodHead
}
