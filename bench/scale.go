package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

const (
	statusEvery      = 10 * time.Second
	scaleConcurrency = 500
)

// startAtScale serves clusters whose updates are instant and not limited, and starts standalone.
func (b *bench) startAtScale(ctx context.Context, clusters int) (*rig.Process, error) {
	w := world(clusters, simulator.Timings{})
	w.IBM.NoRateLimit = true
	w.IBM.Clusters[0].Workloads = []simulator.Workload{{Name: "gateway", Addon: inPlace}}
	w.IBM.Clusters[0].Metrics = []simulator.Metric{{Name: "errors", Workload: "gateway", Broken: 1}}
	if err := b.prepare(ctx, w, inPlace, "1.1", fmt.Sprintf("{concurrency: %d, waves: []}", scaleConcurrency)); err != nil {
		return nil, err
	}
	const accounts = "accounts: [{name: default, provider: ibm, rate: unlimited}]\nprometheus: [{name: metrics, url: '%s'}]"
	if err := b.UseAccounts(fmt.Sprintf(accounts, b.CloudURL+simulator.PrometheusPath)); err != nil {
		return nil, err
	}
	return b.StartServer(ctx)
}

func (b *bench) applyAtScale(ctx context.Context, clusters int) (time.Duration, error) {
	if _, err := b.startAtScale(ctx, clusters); err != nil {
		return 0, err
	}
	return b.apply(ctx)
}

// plainRunAtScale gives the time to compare with, on programs of its own.
func (b *bench) plainRunAtScale(ctx context.Context, clusters int) (took time.Duration, err error) {
	err = runOne(ctx, benchmark{run: func(ctx context.Context, plain *bench) (err error) {
		took, err = plain.applyAtScale(ctx, clusters)
		return err
	}}, b.results)
	return took, err
}

func scaleTo(clusters int, eachSecond float64) func(context.Context, *bench) error {
	return func(ctx context.Context, b *bench) error {
		server, err := b.startAtScale(ctx, clusters)
		if err != nil {
			return err
		}
		slowestStatus := b.sampleStatus(ctx)
		took, err := b.apply(ctx)
		status, statusErr := slowestStatus()
		if err := errors.Join(err, statusErr); err != nil {
			return err
		}
		events, err := b.longestHistory(ctx)
		if err != nil {
			return err
		}
		if _, err := server.Stop(ctx); err != nil {
			return err
		}

		each := took.Seconds() / float64(clusters)
		b.note("time", "%.1f s, of which standalone used %.0f s of CPU", took.Seconds(), server.CPUTime().Seconds())
		b.atLeast("clusters a second", 1/each, eachSecond)
		b.atMost("CPU a cluster, s", server.CPUTime().Seconds()/float64(clusters), 0.07)
		if b.secondsPerCluster > 0 {
			b.atMost("time a cluster, against 1,000", each/b.secondsPerCluster, 1.3)
		}
		b.secondsPerCluster = each
		b.atMost("peak memory of standalone, MiB", float64(server.PeakMemory()>>20), 1024)
		b.atMost("longest history, events", float64(events), 10000)
		b.atMost("slowest status, s", status.Seconds(), 1)
		return nil
	}
}

// sampleStatus times `starter status NAME` now and then, and once more when it is told to stop.
func (b *bench) sampleStatus(ctx context.Context) (stop func() (slowest time.Duration, err error)) {
	var slowest time.Duration
	var sampling errgroup.Group
	ending := make(chan struct{})
	sampling.Go(func() error {
		for last := false; !last; {
			select {
			case <-ending:
				last = true
			case <-time.After(statusEvery):
			}
			began := time.Now()
			if result, err := b.Starter(ctx, "status", "bench"); err != nil || !result.Says("Rollout bench") {
				return errors.Join(err, fmt.Errorf("starter status showed no rollout: %s", result.Stderr))
			}
			slowest = max(slowest, time.Since(began))
		}
		return nil
	})
	return func() (time.Duration, error) {
		close(ending)
		err := sampling.Wait()
		return slowest, err
	}
}

func (b *bench) longestHistory(ctx context.Context) (int64, error) {
	c, err := b.Dial(ctx)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	runs, err := rig.AllRuns(ctx, c)
	var longest int64
	for _, run := range runs {
		longest = max(longest, run.GetHistoryLength())
	}
	return longest, err
}
