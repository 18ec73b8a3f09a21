package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/internal/testing/rig"
)

const (
	// realChanges are made, one on each cluster. Making a whole year's would take hours.
	realChanges   = 250
	changesInYear = 50000
)

// yearOfChanges measures the disk on real changes, and `history` on copies of their listings.
func yearOfChanges(ctx context.Context, b *bench) error {
	bytesEach, err := b.makeChanges(ctx)
	if err != nil {
		return err
	}
	b.note("disk", "%.1f KiB a change, so %.2f GiB for %d", bytesEach/(1<<10), bytesEach*changesInYear/(1<<30), changesInYear)
	const each = changesInYear / realChanges
	if err := b.copyListings(ctx, each-1); err != nil {
		return fmt.Errorf("copy the listings: %w", err)
	}
	if _, err := b.StartServer(ctx, "--no-worker"); err != nil {
		return err
	}
	cluster := b.sim.Cluster("c-00100")
	for _, by := range []struct{ what, word string }{{"name", cluster.Name}, {"ID", cluster.ID}} {
		_, took, err := b.export(ctx, each, "--cluster", by.word, "--since", "365d")
		if err != nil {
			return err
		}
		b.atMost("one cluster's year by "+by.what+", s", took.Seconds(), 2)
	}
	starter, took, err := b.export(ctx, changesInYear)
	if err != nil {
		return err
	}
	b.note("exporting all", "%.1f s", took.Seconds())
	b.atMost("peak memory of the export, MiB", float64(starter.PeakMemory()>>20), 150)
	return nil
}

// makeChanges returns how much each change added to the database, all of its workflows' histories included.
func (b *bench) makeChanges(ctx context.Context) (bytesEach float64, err error) {
	server, err := b.startAtScale(ctx, realChanges)
	if err != nil {
		return 0, err
	}
	before, err := b.stopAndMeasure(ctx, server)
	if err != nil {
		return 0, err
	}
	if server, err = b.StartServer(ctx); err != nil {
		return 0, err
	}
	if _, err := b.timed(ctx, "apply", "--yes", "-f", b.fleetFile(), "--reason", "CHG-1042: the quarter's mesh update"); err != nil {
		return 0, err
	}
	if err := b.awaitListings(ctx); err != nil {
		return 0, err
	}
	after, err := b.stopAndMeasure(ctx, server)
	return float64(after-before) / realChanges, err
}

// awaitListings returns once each cluster's two workflows are listed as completed.
func (b *bench) awaitListings(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	c, err := b.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	return rig.Until(ctx, func() bool {
		counted, _ := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: "WorkflowType IN ('Cluster', 'Addon') AND ExecutionStatus = 'Completed'"})
		return counted.GetCount() == 2*realChanges
	})
}

// export times `history` from start to exit. A figure counts only if it printed every row.
func (b *bench) export(ctx context.Context, rows int, filters ...string) (*rig.Process, time.Duration, error) {
	began := time.Now()
	starter, err := b.Start(b.Command("starter", append([]string{"history", "--output", "csv"}, filters...)...))
	if err != nil {
		return nil, 0, err
	}
	result, err := starter.Wait(ctx)
	took := time.Since(began)
	if printed := strings.Count(result.Stdout, ",changed,"); err == nil && (result.Code != 0 || printed != rows) {
		err = fmt.Errorf("%s printed %d of %d rows, and exited %d: %s", starter, printed, rows, result.Code, result.Stderr)
	}
	return starter, took, err
}
