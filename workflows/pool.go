package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/run"
	"github.com/refit/refit/internal/task"
)

const poolTimeout = 30 * time.Minute

type poolRun struct {
	changeRun
	wish fleet.Pool
}

// poolWorkflow sets one pool's labels and taints, and reads them back.
func poolWorkflow(ctx workflow.Context, in run.PoolInput) (run.ChangeResult, error) {
	p := poolRun{wish: in.Change.Wish, changeRun: changeRun{
		site:    in.Site,
		timeout: poolTimeout,
		result:  run.ChangeResult{Subject: in.Change.Subject(), Summary: in.Change.Summary(), State: run.Changed},
	}}
	settled, err := p.set(ctx)
	if err == nil && !settled {
		err = p.readBack(ctx)
	}
	if settled && !p.wrote {
		p.result.State = run.Unchanged
	}
	return p.close(ctx, "pool", err)
}

func (p *poolRun) address(ctx workflow.Context) task.Pool {
	return task.Pool{Cluster: p.site.Cluster, Wish: p.wish, ReadBy: p.readBy(ctx), Deadline: workflow.Now(ctx).Add(p.timeout)}
}

func (p *poolRun) set(ctx workflow.Context) (settled bool, err error) {
	var written task.PoolWritten
	step := writing(ctx, p.site.Queue, writePriority, "check existing, then set labels and taints")
	if _, err := p.send(ctx, func() error {
		return workflow.ExecuteActivity(step, do.SetPool, p.address(ctx)).Get(ctx, &written)
	}); err != nil {
		return false, err
	}
	p.wish, p.wrote = written.Wish, p.wrote || written.Sent
	return written.Settled, nil
}

func (p *poolRun) readBack(ctx workflow.Context) error {
	now := workflow.Now(ctx)
	step := reading(ctx, p.site.Queue, readPriority, "read back")
	return p.await(ctx, task.Poll{Since: now, Deadline: now.Add(p.timeout)}, func(poll task.Poll) (last task.Polled, err error) {
		err = workflow.ExecuteActivity(step, do.AwaitPool, task.PoolPoll{Pool: p.address(ctx), Poll: poll}).Get(ctx, &last)
		return last, err
	})
}
