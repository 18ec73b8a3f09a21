package service

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/wait"
)

const strandedInterval = 10 * time.Second

// serveStranded polls the queues that the first release's runs named after a URL
// which their account no longer has. It returns when ctx ends.
func (s *Service) serveStranded(ctx context.Context, served *queues) {
	finder := awaitedQueues{temporal: served.conn.Client, taskQueue: served.conn.TaskQueue}
	for {
		awaited, err := finder.find(ctx)
		if err != nil {
			s.warn(ctx, "Cannot look for runs that wait on an account's former URL", err)
		}
		for _, queue := range awaited {
			endpoint := successor(s.accounts, finder.taskQueue, queue)
			if endpoint == nil || served.workers[queue] != nil {
				continue
			}
			s.log.Info("Serving runs that began under an account's former URL", zap.String("taskQueue", queue))
			if err := served.serveCloud(queue, fewestPollers, endpoint.Budget.AwaitRoom); err != nil {
				s.warn(ctx, "Cannot poll "+queue, err)
			}
		}
		if wait.For(ctx, strandedInterval) != nil {
			return
		}
	}
}

// successor is the endpoint whose budget paces an EndpointQueue, or nil if the
// queue is of another kind or its provider has no account here.
func successor(configured accounts.Set, taskQueue, queue string) *accounts.Endpoint {
	for _, endpoint := range configured.Endpoints() {
		if strings.HasPrefix(queue, model.EndpointQueue(taskQueue, endpoint.Provider+"-")) {
			return endpoint
		}
	}
	return nil
}

// awaitedQueues finds the queues on which the first release's runs have activities.
type awaitedQueues struct {
	temporal  client.Client
	taskQueue string
	// known holds the Addon and Pool runs whose queue has been found. Each uses only one.
	known map[string]bool
}

// find costs one listing, and a description of each open rollout. Later releases
// put their other runs on model.CurrentQueue, which the listing leaves out.
func (a *awaitedQueues) find(ctx context.Context) (queues []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	runs, err := store.List(ctx, a.temporal, fmt.Sprintf("ExecutionStatus = 'Running' AND TaskQueue = %q AND WorkflowType IN (%q, %q, %q)",
		a.taskQueue, model.RolloutWorkflow, model.AddonWorkflow, model.PoolWorkflow))
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, run := range runs {
		id, runID := run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId()
		if known[runID] = a.known[runID]; known[runID] {
			continue
		}
		described, err := a.temporal.DescribeWorkflowExecution(ctx, id, runID) //nolint:staticcheck // its successor leaves out pending activities
		if err != nil && !store.IsNotFound(err) {
			return queues, err
		}
		for _, pending := range described.GetPendingActivities() {
			if queue := pending.GetActivityOptions().GetTaskQueue().GetName(); queue != a.taskQueue {
				queues = append(queues, queue)
				known[runID] = run.GetType().GetName() != model.RolloutWorkflow
			}
		}
	}
	a.known = known
	return queues, nil
}
