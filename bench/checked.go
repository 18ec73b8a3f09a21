package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

const (
	// Each check is read once before the change, and then passes times, an interval apart.
	passes   = 2
	interval = time.Second

	twoChecks = `
  - {name: gateway, interval: %[1]s, passes: %[2]d, kubernetes: {kind: Deployment, namespace: default, names: [gateway]}}
  - {name: errors, interval: %[1]s, passes: %[2]d, prometheus: {source: metrics, query: 'errors{cluster="${cluster.name}"}', max: 0}}`
)

// withAndWithoutChecks makes the run at scale twice, each on programs of its own.
func withAndWithoutChecks(clusters int) func(context.Context, *bench) error {
	return func(ctx context.Context, b *bench) error {
		without, err := b.plainRunAtScale(ctx, clusters)
		if err != nil {
			return err
		}
		b.checks = fmt.Sprintf(twoChecks, interval, passes)
		with, err := b.applyAtScale(ctx, clusters)
		if err != nil {
			return err
		}
		passed := slices.DeleteFunc(b.sim.Reads(""), func(read simulator.Read) bool { return !read.Healthy })
		if want := clusters * 2 * (1 + passes); len(passed) < want {
			return fmt.Errorf("the checks passed %d reads, and needed %d", len(passed), want)
		}

		// A place in the rollout is held for one cluster's waits, for each cluster that it takes in turn.
		turns := (clusters + scaleConcurrency - 1) / scaleConcurrency
		waits := time.Duration(turns*(passes-1)) * interval
		b.note("time without checks", "%.1f s", without.Seconds())
		b.note("time with checks", "%.1f s, of which %.0f s are their own waits", with.Seconds(), waits.Seconds())
		b.atMost("against none, beyond the waits", (with-waits).Seconds()/without.Seconds(), 1.2)
		return nil
	}
}
