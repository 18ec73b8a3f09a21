package service

import (
	"context"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"

	"github.com/refit/refit/internal/temporal/connect"
)

const (
	// presencePoll is just above the shortest long poll that the server takes without a warning.
	presencePoll  = 12 * time.Second
	countInterval = 2 * time.Second
)

// peers counts the workers that serve one endpoint.
//
// Each worker polls an empty queue for that purpose, and its pollers are counted. A queue with
// work on it cannot be used: a worker that is out of budget stops polling it, and the server lists
// the pollers of only one partition.
type peers struct {
	conn     *connect.Conn
	identity string
	queue    *taskqueuepb.TaskQueue
	previous int
}

func newPeers(conn *connect.Conn, identity, endpointQueue string) *peers {
	return &peers{conn: conn, identity: identity, queue: connect.PresenceQueue(endpointQueue)}
}

// announce shows this worker to the others for the length of one poll.
func (p *peers) announce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, presencePoll)
	defer cancel()
	_, err := p.conn.Client.WorkflowService().PollWorkflowTaskQueue(ctx, &workflowservice.PollWorkflowTaskQueueRequest{
		Namespace: p.conn.Namespace,
		TaskQueue: p.queue,
		Identity:  p.identity,
	}, grpc.WaitForReady(true))
	return err
}

// count includes this worker. It believes a lower number only the second time,
// because a restarted server knows nobody for a moment.
func (p *peers) count(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, err := p.conn.Client.WorkflowService().DescribeTaskQueue(ctx, &workflowservice.DescribeTaskQueueRequest{
		Namespace:     p.conn.Namespace,
		TaskQueue:     p.queue,
		TaskQueueType: enumspb.TASK_QUEUE_TYPE_WORKFLOW,
	})
	if err != nil {
		return 0, err
	}
	previous := p.previous
	p.previous = countLive(described.GetPollers(), p.identity)
	return max(previous, p.previous), nil
}

// countLive ages each poll against the newest one, so that this machine's clock plays no part.
func countLive(pollers []*taskqueuepb.PollerInfo, self string) int {
	var latest time.Time
	for _, poller := range pollers {
		if seen := poller.GetLastAccessTime().AsTime(); seen.After(latest) {
			latest = seen
		}
	}
	live := map[string]bool{self: true}
	for _, poller := range pollers {
		if latest.Sub(poller.GetLastAccessTime().AsTime()) <= connect.PresenceExpiry {
			live[poller.GetIdentity()] = true
		}
	}
	return len(live)
}
