package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
)

// stall moves back the moment at which Temporal handed out an attempt.
// To an activity, a worker that stalled and one whose clock is ahead look alike.
type stall struct {
	interceptor.WorkerInterceptorBase
	by time.Duration
}

func (s *stall) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &stalledAttempt{interceptor.ActivityInboundInterceptorBase{Next: next}, s.by}
}

type stalledAttempt struct {
	interceptor.ActivityInboundInterceptorBase
	by time.Duration
}

func (s *stalledAttempt) Init(outbound interceptor.ActivityOutboundInterceptor) error {
	return s.Next.Init(&stalledInfo{interceptor.ActivityOutboundInterceptorBase{Next: outbound}, s.by})
}

type stalledInfo struct {
	interceptor.ActivityOutboundInterceptorBase
	by time.Duration
}

func (s *stalledInfo) GetInfo(ctx context.Context) activity.Info {
	info := s.Next.GetInfo(ctx)
	info.StartedTime = info.StartedTime.Add(-s.by)
	return info
}
