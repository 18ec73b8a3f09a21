package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"

	"github.com/refit/refit/internal/model"
)

const (
	// The first page is small, since its reader may want only the newest few and a row can cost a history.
	firstPageSize = 100
	pageSize      = 1000
	// historiesAtOnce bounds the reads of runs that have no memo.
	historiesAtOnce = 8
)

// UndecodableError is a run that may have written, and whose record cannot be decoded, as when its key is gone.
type UndecodableError struct {
	Run model.Execution
	At  time.Time
	Err error
}

func (e *UndecodableError) Error() string {
	return fmt.Sprintf("read the record of %s, run %s: %v", e.Run.WorkflowID, e.Run.RunID, e.Err)
}

func (e *UndecodableError) Unwrap() error { return e.Err }

// Changes yields each change that wrote or may have, once, newest first. One that is still open has the state
// model.Running. It goes on after an *UndecodableError, and after no other. Like any listing, it can lag by a moment.
func Changes(ctx context.Context, c client.Client, payloads converter.DataConverter, filter ChangeFilter) iter.Seq2[model.Change, error] {
	return func(yield func(model.Change, error) bool) {
		r := &changeReader{client: c, payloads: payloads, filter: filter, seen: map[string]bool{}, origins: map[string]runOrigin{}}
		if err := r.each(ctx, yield); err != nil {
			yield(model.Change{}, err)
		}
	}
}

type changeReader struct {
	client   client.Client
	payloads converter.DataConverter
	filter   ChangeFilter
	// seen holds the first runs of the changes that may be listed again.
	seen map[string]bool
	// origins caches, by root run, what older runs did not record themselves.
	origins map[string]runOrigin
	// open holds the open changes, newest first, until their turn. A listing has them before all others.
	open []entry
}

// entry is one row of the listing, read. Only a change that wrote, or err, makes it count.
type entry struct {
	model.Change
	err error
}

func (r *changeReader) each(ctx context.Context, yield func(model.Change, error) bool) error {
	queries, err := r.filter.queries(ctx, r.client)
	if err != nil {
		return err
	}
	listed := newListing(r.client, queries...)
	for size := firstPageSize; ; size = pageSize {
		runs, err := listed.next(ctx, size)
		if err != nil {
			return fmt.Errorf("list the changes: %w", err)
		}
		due, err := r.take(ctx, runs)
		if err != nil {
			return err
		}
		last := len(runs) < size
		if last {
			due = append(due, r.open...)
		}
		if slices.ContainsFunc(due, func(e entry) bool { return !yield(e.Change, e.err) }) || last {
			return nil
		}
	}
}

// take reads one page, and returns the entries whose turn has come.
func (r *changeReader) take(ctx context.Context, runs []*workflowpb.WorkflowExecutionInfo) (due []entry, err error) {
	entries, err := r.readAll(ctx, runs)
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		open := runs[i].GetCloseTime() == nil
		wanted, err := r.admit(ctx, &e, runs[i])
		if err != nil {
			return nil, err
		}
		if !wanted {
			continue
		}
		newer, _ := slices.BinarySearchFunc(r.open, e, func(a, b entry) int { return b.At.Compare(a.At) })
		if open {
			r.open = slices.Insert(r.open, newer, e)
		} else {
			due, r.open = append(append(due, r.open[:newer]...), e), r.open[newer:]
		}
	}
	return due, nil
}

// admit reports whether the entry is one to yield, and completes it if so.
func (r *changeReader) admit(ctx context.Context, e *entry, run *workflowpb.WorkflowExecutionInfo) (bool, error) {
	if e.err != nil {
		return r.filter.covers(e.At), nil //nolint:nilerr // the entry is yielded with its error
	}
	if !e.Result.Record.Wrote || r.seen[e.FirstRunID] {
		return false, nil
	}
	// The newest run of a chain speaks for those that a Reset displaced. An open one may close between two pages.
	if e.FirstRunID != e.Run.RunID || run.GetCloseTime() == nil {
		r.seen[e.FirstRunID] = true
	}
	if !r.filter.fits(e.Change) {
		return false, nil
	}
	if err := r.addOrigin(ctx, &e.Change, run); err != nil {
		return false, err
	}
	return r.filter.RunID == "" || r.filter.RunID == e.Origin.RunID, nil
}

func (r *changeReader) readAll(ctx context.Context, runs []*workflowpb.WorkflowExecutionInfo) ([]entry, error) {
	entries := make([]entry, len(runs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(historiesAtOnce)
	for i, run := range runs {
		group.Go(func() (err error) {
			entries[i], err = r.read(ctx, run)
			return err
		})
	}
	return entries, group.Wait()
}

func (r *changeReader) read(ctx context.Context, run *workflowpb.WorkflowExecutionInfo) (e entry, err error) {
	if memo := run.GetMemo().GetFields()[model.ChangeMemo]; memo != nil {
		err = cannotDecode(r.payloads.FromPayload(memo, &e.Change))
	} else {
		e.Change, err = r.readHistory(ctx, executionOf(run))
	}
	if e.Run = executionOf(run); run.GetCloseTime() != nil {
		e.At = run.GetCloseTime().AsTime()
	} else if e.At.IsZero() {
		e.At = startOf(run)
	}
	switch failure, undecodable := errors.AsType[*UndecodableError](err); {
	case undecodable:
		failure.Run, failure.At = e.Run, e.At
		return entry{Change: model.Change{Run: e.Run, At: e.At}, err: failure}, nil
	case IsNotFound(err):
		return entry{}, nil // its retention has just ended
	case err != nil:
		return entry{}, fmt.Errorf("read the history of %s: %w", e.Run.WorkflowID, err)
	}
	mendReset(&e.Change)
	return e, nil
}

func cannotDecode(err error) error {
	if err == nil {
		return nil
	}
	return &UndecodableError{Err: err}
}

// mendReset makes one change of the runs that a Reset leaves.
func mendReset(c *model.Change) {
	record := &c.Result.Record
	switch {
	case c.FirstRunID == c.Run.RunID:
	case c.Planned.Route == "" && c.Result.Code == model.CodeReset:
		record.Wrote = false // a pool's copy only remembers the write of the run that it displaced
	case c.Planned.Route == model.Reinstall && record.Found.Health == model.Absent:
		record.Found = c.Planned.From // the displaced run had already disabled it
	}
}
