package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

func reinstall(ctx context.Context, b *bench) error {
	const clusters = 5
	if err := b.prepare(ctx, world(clusters, simulator.Timings{Latency: latency, Removal: 4 * time.Second}), reinstalled, "1.1", "{concurrency: 1, waves: []}"); err != nil {
		return err
	}
	// Each removal ends at another point between two reads.
	for i := range clusters {
		b.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Operation: simulator.OpDisable, Times: 1, Delay: time.Duration(i+1) * 400 * time.Millisecond})
	}
	if _, err := b.StartServer(ctx); err != nil {
		return err
	}
	if _, err := b.apply(ctx); err != nil {
		return err
	}
	var longest time.Duration
	gone := map[string]time.Time{}
	for _, w := range b.sim.Log() {
		if w.Operation == simulator.OpDisable {
			gone[w.Cluster] = w.Settles
		} else {
			longest = max(longest, w.At.Sub(gone[w.Cluster]))
		}
	}
	b.atMost("longest from gone to enable, s", longest.Seconds(), 3)
	return nil
}

// restart kills the worker with requests in flight, which is the worst moment.
func restart(ctx context.Context, b *bench) error {
	const clusters = 50
	timings := simulator.Timings{Latency: time.Second, Upgrade: 20 * time.Second}
	if err := b.prepare(ctx, world(clusters, timings), inPlace, "1.1", "{concurrency: 100%, waves: []}"); err != nil {
		return err
	}
	if _, err := b.StartServer(ctx, "--no-worker"); err != nil {
		return err
	}
	worker, err := b.StartWorker(ctx)
	if err != nil {
		return err
	}
	if result, err := b.Starter(ctx, "apply", "--yes", "--detach", "-f", b.fleetFile()); err != nil || result.Code != 0 {
		return errors.Join(err, fmt.Errorf("the rollout did not start: %s", result.Stderr))
	}
	if err := rig.Until(ctx, func() bool { return len(b.sim.Log()) >= clusters/5 }); err != nil {
		return err
	}
	worker.Kill()
	time.Sleep(timings.Latency) // what it had sent does not count as movement
	b.sim.ResetCounts()
	restarted := time.Now()
	if _, err := b.StartWorker(ctx); err != nil {
		return err
	}
	if err := rig.Until(ctx, func() bool { return len(b.sim.Counts().ByCluster) == clusters }); err != nil {
		return err
	}
	moving := time.Since(restarted)
	if _, err := b.timed(ctx, "watch", "bench"); err != nil {
		return err
	}
	b.atMost("until every cluster moves again, s", moving.Seconds(), 20)
	return nil
}
