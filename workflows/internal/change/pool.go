package change

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

type pool struct {
	writer
	change model.PoolChange
	// confirmed is model.PoolRef's Confirmed.
	confirmed []model.Edit
}

// Pool sets one pool's labels and taints, and reads them back.
func Pool(ctx workflow.Context, in model.PoolInput) (model.ChangeResult, error) {
	p := pool{change: in.Change, writer: writer{site: in.Site, entry: in.Entry(), result: model.ChangeResult{
		Subject: in.Change.Subject(), Summary: in.Change.Summary(), State: model.Changed, Record: model.Record{BeganAt: moment(ctx)},
	}}}
	if in.Bound {
		p.confirmed = append([]model.Edit{}, in.Change.Edits...)
	}
	var err error
	if flow.UnlessReset(ctx, func(ctx workflow.Context) { err = p.run(ctx) }) {
		return p.close(ctx, "pool", &outcome{code: model.CodeReset})
	}
	return p.close(ctx, "pool", err)
}

func (p *pool) run(ctx workflow.Context) error {
	p.pace = flow.Decide(ctx, func() model.Pace { return plan.PoolPace(p.change, p.site.Settle) })
	asWished, err := p.set(ctx)
	if err == nil && !asWished {
		err = p.readBack(ctx)
	}
	if err == nil && p.change.Wish.Verify != "" {
		err = p.verifyNodes(ctx)
	}
	if asWished && !p.wrote() {
		p.result.State = model.Unchanged
	}
	// A stray write asks for the same, but must not land on top of the next run's.
	p.outlastStrays(ctx)
	return err
}

func (p *pool) address(ctx workflow.Context) model.PoolRef {
	deadline := workflow.Now(ctx).Add(p.pace.Timeout)
	return model.PoolRef{Cluster: p.site.Cluster, Wish: p.change.Wish, ReadBy: p.readBy(ctx), Deadline: deadline, GiveUpAt: deadline, Confirmed: p.confirmed}
}

func (p *pool) set(ctx workflow.Context) (asWished bool, err error) {
	var written model.PoolWritten
	ref := p.address(ctx)
	call := p.call(ctx, flow.WritePriority, "check existing, then set labels and taints")
	setPool := flow.Do.SetPool
	if model.KeepsApart(ref.Wish) {
		setPool = flow.Do.SetPoolKeeping
	}
	sent, err := p.send(ctx, call, ref.Deadline, func(ctx workflow.Context) (bool, error) {
		for {
			ref.ReadBy, ref.ReportPart = p.readBy(ctx), !p.wrote() && flow.Format(ctx) >= 3
			err := workflow.ExecuteActivity(ctx, setPool, ref).Get(ctx, &written)
			if flow.ErrorType(err) != model.PartWritten {
				return written.Sent, err
			}
			part, _ := store.ResultOf[model.PoolWritten](err)
			p.result.Record.Wrote, p.result.Record.Edits = true, part.Edits
		}
	})
	switch {
	case p.result.Record.Edits != nil: // later attempts saw only what the first had left
	case sent.lost > 0:
		p.result.Record.Edits = p.change.Edits // such an attempt does not say what it found, so the plan has to
	default:
		p.result.Record.Edits = written.Edits
	}
	if err != nil {
		return false, err
	}
	p.change.Wish = written.Wish
	return written.AsWished, nil
}

func (p *pool) readBack(ctx workflow.Context) error {
	if err := flow.Sleep(ctx, p.pace.Quiet, "give it time before the first read"); err != nil {
		return err
	}
	ref := p.address(ctx)
	_, err := p.await(ctx, p.call(ctx, flow.ReadPriority, "read back"), p.pollFromNow(ctx), func(ctx workflow.Context, poll model.Poll) (model.Polled, error) {
		return flow.LastRead(ctx, flow.Do.AwaitPool, model.PoolPoll{PoolRef: ref, Poll: poll})
	})
	return err
}

func (p *pool) verifyNodes(ctx workflow.Context) error {
	switch reading := awaitNodes(ctx, model.NodesPoll{Cluster: p.site.Cluster, Pools: []fleet.Pool{p.change.Wish}}, p.pace.Timeout); {
	case reading.Passed():
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case reading.Verdict == model.CheckFail:
		return &outcome{code: model.CodeUnhealthy, detail: reading.Reason}
	default:
		return &outcome{code: model.CodeUnreadable, detail: "the pool's nodes could not be checked: " + reading.Reason}
	}
}
