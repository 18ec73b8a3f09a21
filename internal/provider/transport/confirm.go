package transport

import (
	"context"
	"net/http"
	"sync"

	"github.com/refit/refit/internal/provider"
)

type confirmKey struct{}

// confirmation guards the requests of one write.
type confirmation struct {
	mu  sync.Mutex
	ask func() bool
	// begun says that a request may have taken effect, and withdrawn that the answer was no. Either is final.
	begun, withdrawn bool
}

// WithConfirm has ask called when a request that is no read has its turn, as the wait for that can be long.
// After a no, none is sent. Once one may have taken effect the rest go unasked, so that a write is never left in half.
func WithConfirm(ctx context.Context, ask func() bool) context.Context {
	return context.WithValue(ctx, confirmKey{}, &confirmation{ask: ask})
}

// WithoutConfirm is for a request that is no part of the write, such as signing in.
func WithoutConfirm(ctx context.Context) context.Context {
	return context.WithValue(ctx, confirmKey{}, nil)
}

// confirmationOf is nil for a request that needs none.
func confirmationOf(request *http.Request) *confirmation {
	c, _ := request.Context().Value(confirmKey{}).(*confirmation)
	if isRead(request) {
		return nil
	}
	return c
}

func (c *confirmation) obtain() error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.withdrawn = c.withdrawn || !c.begun && !c.ask(); c.withdrawn {
		return &provider.Error{Kind: provider.Throttled, Message: "the write was no longer wanted when its turn came"}
	}
	return nil
}

// note takes a request's response, which is nil if none came.
func (c *confirmation) note(response *http.Response) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	refused := response != nil && response.StatusCode >= http.StatusBadRequest && KindOf(response.StatusCode) != provider.Unavailable
	c.begun = c.begun || !refused
}

func isRead(request *http.Request) bool {
	return request.Method == http.MethodGet || request.Method == http.MethodHead
}
