package v1

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

const poolTimeout = 30 * time.Minute

type poolRun struct {
	changeRun
	wish fleet.Pool
}

// Pool sets one pool's labels and taints, and reads them back.
func Pool(ctx workflow.Context, in model.PoolInput) (model.ChangeResult, error) {
	p := poolRun{wish: in.Change.Wish, changeRun: changeRun{
		site:    in.Site,
		timeout: poolTimeout,
		result:  model.ChangeResult{Subject: in.Change.Subject(), Summary: in.Change.Summary(), State: model.Changed},
	}}
	settled, err := p.set(ctx)
	if err == nil && !settled {
		err = p.readBack(ctx)
	}
	if settled && !p.wrote {
		p.result.State = model.Unchanged
	}
	return p.close(ctx, "pool", err)
}

func (p *poolRun) address(ctx workflow.Context) model.PoolRef {
	return model.PoolRef{Cluster: p.site.Cluster, Wish: p.wish, ReadBy: p.readBy(ctx), Deadline: workflow.Now(ctx).Add(p.timeout)}
}

func (p *poolRun) set(ctx workflow.Context) (settled bool, err error) {
	var written model.PoolWritten
	step := writing(ctx, p.site.Queue, writePriority, "check existing, then set labels and taints")
	if _, err := p.send(ctx, func() error {
		return workflow.ExecuteActivity(step, do.SetPool, p.address(ctx)).Get(ctx, &written)
	}); err != nil {
		return false, err
	}
	p.wish, p.wrote = written.Wish, p.wrote || written.Sent
	return written.AsWished, nil
}

func (p *poolRun) readBack(ctx workflow.Context) error {
	now := workflow.Now(ctx)
	step := reading(ctx, p.site.Queue, readPriority, "read back")
	return p.await(ctx, model.Poll{Since: now, Deadline: now.Add(p.timeout)}, func(poll model.Poll) (last model.Polled, err error) {
		err = workflow.ExecuteActivity(step, do.AwaitPool, model.PoolPoll{PoolRef: p.address(ctx), Poll: poll}).Get(ctx, &last)
		return last, err
	})
}
