// Package stall moves back the moment at which Temporal seems to have handed out an activity's attempt.
// To the activity, a worker that stalled and one whose clock is ahead look alike.
package stall

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
)

// By stalls each attempt by what the duration holds when the attempt begins.
func By(duration *time.Duration) interceptor.WorkerInterceptor { return &worker{by: duration} }

type worker struct {
	interceptor.WorkerInterceptorBase
	by *time.Duration
}

func (w *worker) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &inbound{interceptor.ActivityInboundInterceptorBase{Next: next}, *w.by}
}

type inbound struct {
	interceptor.ActivityInboundInterceptorBase
	by time.Duration
}

func (i *inbound) Init(next interceptor.ActivityOutboundInterceptor) error {
	return i.Next.Init(&outbound{interceptor.ActivityOutboundInterceptorBase{Next: next}, i.by})
}

type outbound struct {
	interceptor.ActivityOutboundInterceptorBase
	by time.Duration
}

func (o *outbound) GetInfo(ctx context.Context) activity.Info {
	info := o.Next.GetInfo(ctx)
	info.StartedTime = info.StartedTime.Add(-o.by)
	return info
}
