package budget

import (
	"context"
	"time"
)

type patienceKey struct{}

// WithPatience bounds each wait for a turn, however far off ctx's own deadline is.
// A write then follows closely on the read that guards it, or is not sent.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

func withinPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	if patience, limited := ctx.Value(patienceKey{}).(time.Duration); limited {
		return context.WithTimeout(ctx, patience)
	}
	return ctx, func() {}
}
