package service

import (
	"context"
	"sync"

	"go.temporal.io/sdk/worker"

	"github.com/refit/refit/activities"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/connect"
	"github.com/refit/refit/workflows"
)

// How many polls each kind of queue keeps open.
const (
	currentPollers = 16 // nearly all workflow tasks
	earlierPollers = 4  // what earlier releases start, or have left open
	hostPollers    = 8  // divided among one API host's accounts
	fewestPollers  = 2
)

// queues is the task queues that this process polls, each with its SDK worker.
type queues struct {
	conn       *connect.Conn
	activities *activities.Activities
	onFatal    func(error)
	workers    map[string]worker.Worker
}

func newQueues(conn *connect.Conn, all *activities.Activities, onFatal func(error)) *queues {
	sizeCache()
	return &queues{conn: conn, activities: all, onFatal: onFatal, workers: map[string]worker.Worker{}}
}

// start polls each format's workflow queue, and the queues of each account and API host.
func (q *queues) start(configured accounts.Set) error {
	if err := q.serveWorkflows(model.CurrentQueue(q.conn.TaskQueue), currentPollers); err != nil {
		return err
	}
	for format := 1; format < model.Format; format++ {
		if err := q.serveWorkflows(model.FormatQueue(q.conn.TaskQueue, format), earlierPollers); err != nil {
			return err
		}
	}
	neighbours := map[*accounts.Endpoint]int{}
	for _, account := range configured {
		neighbours[account.Endpoint]++
	}
	for _, account := range configured {
		queue := model.AccountQueue(q.conn.TaskQueue, account.Provider, account.Name)
		pollers := max(hostPollers/neighbours[account.Endpoint], fewestPollers)
		if err := q.serveCloud(queue, pollers, account.Endpoint.Budget.AwaitRoom); err != nil {
			return err
		}
	}
	for _, endpoint := range configured.Endpoints() {
		if err := q.serveCloud(model.EndpointQueue(q.conn.TaskQueue, endpoint.ID), fewestPollers, endpoint.Budget.AwaitRoom); err != nil {
			return err
		}
	}
	return nil
}

func (q *queues) serveWorkflows(queue string, pollers int) error {
	w := worker.New(q.conn.Client, queue, workflowOptions(pollers, q.onFatal))
	workflows.Register(w)
	return q.serve(queue, w)
}

// serveCloud takes the queue's activities only while awaitRoom lets it.
func (q *queues) serveCloud(queue string, pollers int, awaitRoom func(context.Context) error) error {
	options, err := cloudOptions(pollers, awaitRoom, q.onFatal)
	if err != nil {
		return err
	}
	return q.serve(queue, worker.New(q.conn.Client, queue, options))
}

func (q *queues) serve(queue string, w worker.Worker) error {
	if q.workers[queue] != nil {
		return nil
	}
	w.RegisterActivity(q.activities)
	if err := w.Start(); err != nil {
		return err
	}
	q.workers[queue] = w
	return nil
}

// stop waits for the running activities of all queues at once.
func (q *queues) stop() {
	var stopping sync.WaitGroup
	for _, w := range q.workers {
		stopping.Go(w.Stop)
	}
	stopping.Wait()
}
