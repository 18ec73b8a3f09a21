package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

// checkPods has to be the first run: Linux counts this process's memory so far into a child's peak.
func checkPods(ctx context.Context, b *bench) error {
	const fleet = "version: 1\nname: bench\ntargets: [{provider: ibm, select: {names: ['*']}, checks: [{name: pods, kubernetes: {kind: Pod}}]}]\n"
	w := world(1, simulator.Timings{})
	w.IBM.Clusters[0].Workloads = []simulator.Workload{{Name: "web", Replicas: 10000}}
	if _, err := b.Simulate(ctx, w, rig.AnyPort); err != nil {
		return err
	}
	if err := os.WriteFile(b.fleetFile(), []byte(fleet), 0o600); err != nil {
		return err
	}
	began := time.Now()
	starter, err := b.Start(b.Command("starter", "check", "-f", b.fleetFile()))
	if err != nil {
		return err
	}
	result, err := starter.Wait(ctx)
	if err != nil {
		return err
	}
	if result.Code != 0 || !result.Says("each of 10000 Pod objects is ready") {
		return fmt.Errorf("starter check exited %d:\n%s%s", result.Code, result.Stderr, result.Stdout)
	}
	b.note("time", "%.1f s, of which starter used %.1f s of CPU", time.Since(began).Seconds(), starter.CPUTime().Seconds())
	b.atMost("peak memory of starter, MiB", float64(starter.PeakMemory()>>20), 100)
	return nil
}
