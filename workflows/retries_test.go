package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"
)

// serverRetries makes unlimited retries last, as they do on a server. The test environment ends them at ten.
type serverRetries struct {
	interceptor.WorkerInterceptorBase
}

func (*serverRetries) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &retriesIn{interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

type retriesIn struct {
	interceptor.WorkflowInboundInterceptorBase
}

func (i *retriesIn) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&retriesOut{interceptor.WorkflowOutboundInterceptorBase{Next: next}})
}

type retriesOut struct {
	interceptor.WorkflowOutboundInterceptorBase
}

func (o *retriesOut) ExecuteActivity(ctx workflow.Context, activity string, args ...any) workflow.Future {
	policy := *workflow.GetActivityOptions(ctx).RetryPolicy
	policy.MaximumAttempts = cmp.Or(policy.MaximumAttempts, mostAttempts)
	if activity == "AwaitGuardrails" {
		// A read every few seconds would make a wait of days take minutes. It now hears of a change up to a tenth late.
		policy.BackoffCoefficient, policy.MaximumInterval = 1.1, 1000*time.Hour
	}
	return o.Next.ExecuteActivity(workflow.WithRetryPolicy(ctx, policy), activity, args...)
}
