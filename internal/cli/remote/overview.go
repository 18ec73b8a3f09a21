package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/connect"
)

// Part is one part of an Overview, or why it could not be read.
type Part[T any] struct {
	Value T
	Err   error
}

// Overview is what `starter status` shows when it is given no name.
type Overview struct {
	Rollouts Part[[]Rollout]
	// Stranded is the add-ons that are disabled, and need a person.
	Stranded Part[[]model.Disabled]
	Rules    Part[model.Guardrails]
	Paused   Part[[]Schedule]
	Workers  Part[[]Worker]
}

// Worker is a worker process that the server has heard from in the last few minutes.
type Worker struct {
	Identity string
	LastSeen time.Time
	Up       bool
}

// Overview reads its parts side by side, and one that fails leaves the others whole.
func (t *Temporal) Overview(ctx context.Context, now time.Time) (o Overview) {
	var reads sync.WaitGroup
	reads.Go(func() { o.Rollouts.Value, o.Rollouts.Err = t.Rollouts(ctx) })
	reads.Go(func() { o.Stranded.Value, o.Stranded.Err = t.Disabled(ctx) })
	brief, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reads.Go(func() { o.Rules.Value, o.Rules.Err = t.Guardrails(brief) })
	reads.Go(func() { o.Paused.Value, o.Paused.Err = t.Schedules(brief) })
	reads.Go(func() { o.Workers.Value, o.Workers.Err = t.workers(brief, now) })
	reads.Wait()
	o.Stranded.Value = slices.DeleteFunc(o.Stranded.Value, func(d model.Disabled) bool { return d.State == model.Reinstalling })
	o.Paused.Value = slices.DeleteFunc(o.Paused.Value, func(s Schedule) bool { return !s.Paused })
	o.Rules.Value = o.Rules.Value.At(now)
	return o
}

// workers lists the pollers of the presence queue, because a queue with work goes on listing a killed worker for minutes.
func (t *Temporal) workers(ctx context.Context, now time.Time) (workers []Worker, err error) {
	queue, err := t.conn.Client.WorkflowService().DescribeTaskQueue(ctx, &workflowservice.DescribeTaskQueueRequest{
		Namespace: t.conn.Namespace, TaskQueue: connect.PresenceQueue(model.CurrentQueue(t.conn.TaskQueue)), TaskQueueType: enumspb.TASK_QUEUE_TYPE_WORKFLOW,
	})
	if err != nil {
		return nil, fmt.Errorf("look for workers: %w", err)
	}
	for _, poller := range queue.GetPollers() {
		seen := poller.GetLastAccessTime().AsTime()
		workers = append(workers, Worker{Identity: poller.GetIdentity(), LastSeen: seen, Up: now.Sub(seen) <= connect.PresenceExpiry})
	}
	slices.SortFunc(workers, func(a, b Worker) int { return strings.Compare(a.Identity, b.Identity) })
	return workers, nil
}
