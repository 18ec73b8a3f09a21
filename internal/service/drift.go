package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/connect"
	"github.com/refit/refit/internal/temporal/store"
)

const driftInterval = 15 * time.Second

var (
	driftClusters = prometheus.NewDesc("refit_drift_clusters",
		"Clusters in each state at the last firing of a check schedule. Every worker reports every schedule.", []string{"schedule", "state"}, nil)
	driftComplete = prometheus.NewDesc("refit_drift_complete",
		"Whether the last firing of a check schedule could read everything.", []string{"schedule"}, nil)
	driftChecked = prometheus.NewDesc("refit_drift_checked_timestamp_seconds",
		"When the last firing of a check schedule ended.", []string{"schedule"}, nil)
)

// driftMetrics reports what Temporal holds, so that it outlives a restart and goes with its schedule.
type driftMetrics struct {
	last atomic.Pointer[map[string]model.Drift]
}

// Describe implements prometheus.Collector.
func (*driftMetrics) Describe(to chan<- *prometheus.Desc) {
	to <- driftClusters
	to <- driftComplete
	to <- driftChecked
}

// Collect implements prometheus.Collector.
func (m *driftMetrics) Collect(to chan<- prometheus.Metric) {
	last := m.last.Load()
	if last == nil {
		return
	}
	for name, found := range *last {
		complete := 0.0
		if found.Complete() {
			complete = 1
		}
		to <- prometheus.MustNewConstMetric(driftComplete, prometheus.GaugeValue, complete, name)
		if found.CheckedAt.IsZero() {
			continue
		}
		to <- prometheus.MustNewConstMetric(driftChecked, prometheus.GaugeValue, float64(found.CheckedAt.Unix()), name)
		for _, state := range model.DriftStates {
			to <- prometheus.MustNewConstMetric(driftClusters, prometheus.GaugeValue, float64(found.Counts[state]), name, string(state))
		}
	}
}

// watchDrift keeps the drift metrics fresh until ctx ends.
func (s *Service) watchDrift(ctx context.Context, conn *connect.Conn) {
	metrics := new(driftMetrics)
	s.metrics.registry.MustRegister(metrics)
	s.repeat(ctx, driftInterval, func() {
		call, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		names, err := store.ScheduleNames(call, conn.Client, model.DriftWorkflow)
		if err != nil {
			s.warn(ctx, "Cannot list the check schedules", err)
			return
		}
		last := map[string]model.Drift{}
		for _, name := range names {
			found, err := lastDrift(call, conn, name)
			if err != nil {
				s.warn(ctx, "Cannot read the last check of schedule "+name, err)
				found = &model.Drift{Outages: []string{err.Error()}}
			}
			if found != nil {
				last[name] = *found
			}
		}
		metrics.last.Store(&last)
	})
}

func lastDrift(ctx context.Context, conn *connect.Conn, name string) (*model.Drift, error) {
	schedule, err := conn.Client.ScheduleClient().GetHandle(ctx, model.ScheduleID(name)).Describe(ctx)
	if store.IsNotFound(err) {
		return nil, nil // a listing lags behind a deletion
	}
	if err != nil {
		return nil, err
	}
	return store.LastDrift(ctx, conn.Client, conn.DataConverter, schedule)
}
