package service

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"
	"go.uber.org/zap"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/version"
)

// secondsBuckets replaces OpenTelemetry's default buckets, which are meant for milliseconds.
var secondsBuckets = []float64{0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800}

type metrics struct {
	registry      *prometheus.Registry
	requests      *prometheus.CounterVec
	throttled     *prometheus.CounterVec
	workers       *prometheus.GaugeVec
	disabled      *prometheus.GaugeVec
	disabledCheck prometheus.Gauge
	temporalUp    prometheus.Gauge
	writable      *prometheus.GaugeVec // a vector, so that it is absent where there is no data folder
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	with.NewGauge(prometheus.GaugeOpts{
		Name: "refit_build_info", Help: "Always 1, labelled with Refit's version.",
		ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	return &metrics{
		registry: registry,
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "refit_cloud_requests_total", Help: "Requests to cloud APIs by HTTP status, which is 0 when no reply came.",
		}, []string{"provider", "status"}),
		throttled: with.NewCounterVec(prometheus.CounterOpts{
			Name: "refit_cloud_throttled_total", Help: "Requests that a cloud API refused for their rate.",
		}, []string{"provider"}),
		workers: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "refit_endpoint_workers", Help: "Workers that share the request budget of a cloud endpoint.",
		}, []string{"task_queue"}),
		disabled: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "refit_addons_disabled", Help: "Add-ons that a run has disabled and not yet enabled. Every worker reports the whole fleet.",
		}, []string{"state"}),
		disabledCheck: with.NewGauge(prometheus.GaugeOpts{
			Name: "refit_addons_disabled_checked_timestamp_seconds", Help: "When refit_addons_disabled was last refreshed.",
		}),
		writable: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "refit_data_folder_writable", Help: "Whether standalone's data folder has space for more data.",
		}, nil),
		temporalUp: with.NewGauge(prometheus.GaugeOpts{
			Name: "refit_temporal_up", Help: "Whether Temporal answers this worker.",
		}),
	}
}

// sdkHandler sends the SDK's metrics, and those that workflows emit, to the registry.
func (m *metrics) sdkHandler(logger *zap.Logger) (client.MetricsHandler, error) {
	reader, err := exporter.New(exporter.WithRegisterer(m.registry), exporter.WithoutScopeInfo(), exporter.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	provider := metric.NewMeterProvider(metric.WithReader(reader), metric.WithView(metric.NewView(
		metric.Instrument{Kind: metric.InstrumentKindHistogram},
		metric.Stream{Aggregation: metric.AggregationExplicitBucketHistogram{Boundaries: secondsBuckets}},
	)))
	return opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
		Meter:                provider.Meter("refit"),
		UseMonotonicCounters: true,
		OnError:              func(err error) { logger.Warn("Cannot record a metric", zap.Error(err)) },
	}), nil
}

func (m *metrics) countWithheld(payloads *codec.Codec) {
	promauto.With(m.registry).NewCounterFunc(prometheus.CounterOpts{
		Name: "refit_tasks_withheld_total", Help: "Tasks left to other workers because this one lacks their encryption key.",
	}, func() float64 { return float64(payloads.Withheld()) })
}

func (m *metrics) observeRequest(provider string, status int) {
	m.requests.WithLabelValues(provider, strconv.Itoa(status)).Inc()
	throttled := m.throttled.WithLabelValues(provider) // exists from the first request, so a rate sees the first refusal
	if status == http.StatusTooManyRequests {
		throttled.Inc()
	}
}

func (m *metrics) setDisabled(addons []model.Disabled) {
	counts := map[string]float64{model.Reinstalling: 0, model.Stuck: 0, model.Abandoned: 0}
	for _, addon := range addons {
		counts[addon.State]++
	}
	for state, count := range counts {
		m.disabled.WithLabelValues(state).Set(count)
	}
	m.disabledCheck.SetToCurrentTime()
}
