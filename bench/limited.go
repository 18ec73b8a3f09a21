package main

import (
	"context"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

const (
	latency = 50 * time.Millisecond
	// turn is one request's share of IBM's 200 in ten seconds.
	turn      = 10 * time.Second / 200
	fleetSize = 300
)

// alikeFloor is the canary, a read and a write for each cluster, and the slowest update.
func alikeFloor(clusters int) time.Duration {
	return 90*time.Second + 2*time.Duration(clusters)*turn + 99*time.Second
}

var alike = simulator.Timings{Latency: latency, Upgrade: 81 * time.Second, UpgradeMax: 99 * time.Second}

func upgradeOnOneWorker(clusters int, timesTheFloor float64) func(context.Context, *bench) error {
	return func(ctx context.Context, b *bench) error {
		took, err := b.upgrade(ctx, clusters, alike, 1)
		if err != nil {
			return err
		}
		counts := b.sim.Counts()
		b.againstFloor(took, alikeFloor(clusters), timesTheFloor)
		b.requestsEach(clusters, 5)
		b.atMost("requests throttled", float64(counts.Throttled), 0)
		// Of a cluster's reads, one is the survey's and one guards its write. Its last poll sees it done.
		polls := counts.ByRoute["GET /global/v1/clusters/{cluster}/addons"] - 2*clusters
		b.note("polls that came too early", "%d of %d", polls-clusters, polls)
		b.atMost("polls that came too early, %", 100*float64(polls-clusters)/float64(polls), 33.3)
		return nil
	}
}

func upgradeOnThreeWorkers(ctx context.Context, b *bench) error {
	took, err := b.upgrade(ctx, fleetSize, alike, 3)
	if err == nil {
		counts := b.sim.Counts()
		b.againstFloor(took, alikeFloor(fleetSize), 1.2)
		b.requestsEach(fleetSize, 8)
		b.atMost("requests throttled, %", 100*float64(counts.Throttled)/float64(counts.Total), 1)
	}
	return err
}

func upgradeWithSpread(ctx context.Context, b *bench) error {
	took, err := b.upgrade(ctx, fleetSize, simulator.Timings{Latency: latency, Upgrade: 30 * time.Second, UpgradeMax: 180 * time.Second}, 1)
	if err != nil {
		return err
	}
	// The canary could be anywhere in that range, so the floor takes the times that were drawn.
	writes := b.sim.Log()
	var slowest time.Duration
	for _, w := range writes[1:] {
		slowest = max(slowest, w.Settles.Sub(w.At))
	}
	b.againstFloor(took, writes[0].Settles.Sub(writes[0].At)+2*fleetSize*turn+slowest, 1.3)
	b.requestsEach(fleetSize, 12)
	b.note("requests throttled", "%d", b.sim.Counts().Throttled)
	return nil
}

func (b *bench) upgrade(ctx context.Context, clusters int, timings simulator.Timings, workers int) (time.Duration, error) {
	if err := b.prepare(ctx, world(clusters, timings), inPlace, "1.1", "{concurrency: 100%, waves: [{name: canary, count: 1}]}"); err != nil {
		return 0, err
	}
	if _, err := b.StartServer(ctx); err != nil {
		return 0, err
	}
	for range workers - 1 {
		if _, err := b.StartWorker(ctx); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	took, err := b.apply(ctx)
	if err == nil {
		b.notePhases(began, began.Add(took))
	}
	return took, err
}

// notePhases says where the time went.
func (b *bench) notePhases(began, ended time.Time) {
	writes := b.sim.Log()
	canary, first, last := writes[0], writes[1].At, writes[len(writes)-1].At
	done := slices.MaxFunc(writes, func(a, b simulator.Write) int { return a.Settles.Compare(b.Settles) }).Settles
	b.note("phases, s", "to the canary %.0f, canary %.0f, seeing it done %.0f, writes %.0f, last update %.0f, seeing it done %.0f",
		canary.At.Sub(began).Seconds(), canary.Settles.Sub(canary.At).Seconds(), first.Sub(canary.Settles).Seconds(),
		last.Sub(first).Seconds(), done.Sub(last).Seconds(), ended.Sub(done).Seconds())
}

func nothingToDo(ctx context.Context, b *bench) error {
	const clusters = 1000
	if err := b.prepare(ctx, world(clusters, simulator.Timings{Latency: latency}), inPlace, "1.0", "{}"); err != nil {
		return err
	}
	if _, err := b.StartServer(ctx); err != nil {
		return err
	}
	for _, args := range [][]string{{"plan"}, {"apply", "--yes"}} {
		b.sim.Advance(10 * time.Second) // each starts with the whole limit unspent
		b.sim.ResetCounts()
		took, err := b.timed(ctx, append(args, "-f", b.fleetFile())...)
		if err != nil {
			return err
		}
		b.note("command", "%s", args[0])
		b.againstFloor(took, clusters*turn, 1.2)
		b.requestsEach(clusters, 1.1)
	}
	return nil
}

func (b *bench) againstFloor(took, floor time.Duration, target float64) {
	b.note("time", "%.1f s, floor %.1f s", took.Seconds(), floor.Seconds())
	b.atMost("times the floor", took.Seconds()/floor.Seconds(), target)
}

func (b *bench) requestsEach(clusters int, target float64) {
	b.atMost("requests a cluster", float64(b.sim.Counts().Total)/float64(clusters), target)
}
