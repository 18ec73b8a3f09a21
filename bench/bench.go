package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

const (
	inPlace     = "istio"
	reinstalled = "vpc-block-csi-driver"
)

// bench is one run's programs.
type bench struct {
	*rig.Rig
	*results
	sim *simulator.Simulator
	// addon and version are what the fleet file asks of every cluster.
	addon, version string
	// checks is the fleet file's list of them, if it has any.
	checks string
}

func runOne(ctx context.Context, b benchmark, results *results) error {
	bin, err := rig.Built()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "refit-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	programs := rig.New(bin, dir)
	defer programs.Close()
	return b.run(ctx, &bench{Rig: programs, results: results})
}

// world has clusters with both add-ons at 1.0, and IBM's rate limit.
func world(clusters int, timings simulator.Timings) simulator.World {
	return simulator.World{Seed: 1, Timings: timings, IBM: simulator.IBM{
		Catalog: []simulator.Release{
			{Name: inPlace, Version: "1.0"}, {Name: inPlace, Version: "1.1", From: []string{"1.0"}},
			{Name: reinstalled, Version: "1.0"}, {Name: reinstalled, Version: "1.1"},
		},
		Clusters: []simulator.Cluster{{
			Name: "c", Count: clusters, Addons: []simulator.Addon{{Name: inPlace, Version: "1.0"}, {Name: reinstalled, Version: "1.0"}},
		}},
	}}
}

// prepare serves the world and writes the fleet file.
func (b *bench) prepare(ctx context.Context, w simulator.World, addon, version, rollout string) (err error) {
	if b.sim, err = b.Simulate(ctx, w, rig.AnyPort); err != nil {
		return err
	}
	b.addon, b.version = addon, version
	const fleet = "version: 1\nname: bench\nrollout: %s\ntargets:\n- provider: ibm\n  select: {names: ['*']}\n  addons: {%s: '%s'}\n"
	file := fmt.Sprintf(fleet, rollout, addon, version)
	if b.checks != "" {
		file += "  checks:" + b.checks
	}
	return os.WriteFile(b.fleetFile(), []byte(file), 0o600)
}

func (b *bench) fleetFile() string { return filepath.Join(b.Dir, "fleet.yaml") }

func (b *bench) apply(ctx context.Context) (time.Duration, error) {
	return b.timed(ctx, "apply", "--yes", "-f", b.fleetFile())
}

// timed runs starter from start to exit. A figure counts only if every cluster then is as asked.
func (b *bench) timed(ctx context.Context, args ...string) (time.Duration, error) {
	began := time.Now()
	result, err := b.Starter(ctx, args...)
	ended := time.Now()
	if err != nil {
		return 0, err
	}
	if result.Code != 0 {
		return 0, fmt.Errorf("starter %s exited %d:\n%s%s", args[0], result.Code, result.Stderr, result.Stdout)
	}
	evidence := judge.Evidence{Log: b.sim.Log(), Final: b.sim.State()}
	for _, cluster := range evidence.Final {
		if cluster.Cloud == simulator.CloudIBM {
			evidence.Claims = append(evidence.Claims, judge.Claim{Cluster: cluster.ID, At: ended, Addon: b.addon, Version: b.version})
		}
	}
	if violations := judge.Check(evidence); len(violations) > 0 {
		return 0, fmt.Errorf("%d promises were broken, first: %s", len(violations), violations[0])
	}
	return ended.Sub(began), nil
}
