package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

// check is one of a steered rollout's checks.
type check struct {
	judge.ClusterCheck
	reads   map[string]any // its key in the fleet file
	timeout time.Duration
}

var (
	gatewayCheck = check{
		ClusterCheck: judge.ClusterCheck{Name: "gateway", Asks: "deployments/gateway", Passes: 2, Before: true},
		reads:        map[string]any{"kubernetes": map[string]any{"kind": "Deployment", "namespace": "mesh", "names": []string{"gateway"}}},
	}
	errorsCheck = check{
		ClusterCheck: judge.ClusterCheck{Name: "errors", Asks: "http_errors_total", Passes: 2, Before: true},
		reads:        map[string]any{"prometheus": map[string]any{"source": "thanos", "query": `sum(rate(http_errors_total{cluster="${cluster.name}"}[2m]))`, "max": 0.5}},
	}

	gateway    = simulator.Workload{Name: "gateway", Namespace: "mesh"}
	httpErrors = simulator.Metric{Name: "http_errors_total", Workload: gateway.Name, Broken: 7.5}
)

// checksOf is the checks of a target, each read every second.
func checksOf(checks ...check) json.RawMessage {
	var all []map[string]any
	for _, c := range checks {
		keys := map[string]any{"name": c.Name, "interval": "1s", "passes": c.Passes}
		maps.Copy(keys, c.reads)
		if c.timeout > 0 {
			keys["timeout"] = c.timeout.String()
		}
		all = append(all, keys)
	}
	list, _ := json.Marshal(all)
	return list
}

func (c check) within(timeout time.Duration) check {
	c.timeout = timeout
	return c
}

func (c check) passing(reads int) check {
	c.Passes = reads
	return c
}

// withPrometheus adds the source "thanos" to the accounts file, with any further keys.
func (s *story) withPrometheus(keys ...string) *story {
	accounts, err := os.ReadFile(filepath.Join(s.Dir, "accounts.yaml"))
	s.must(err)
	s.must(s.UseAccounts(string(accounts) + "prometheus: [{name: thanos, url: '" + s.CloudURL + simulator.PrometheusPath + "', " + strings.Join(keys, ", ") + "}]\n"))
	return s
}

// furnish gives a cluster what the two checks read.
func (s *story) furnish(cluster string) {
	s.t.Helper()
	s.must(s.sim.SetWorkload(cluster, gateway))
	s.must(s.sim.SetMetric(cluster, httpErrors))
}

// spoil has istio 1.11 break the cluster's gateway after that long, while the cloud calls it normal.
func (s *story) spoil(cluster string, after time.Duration) {
	s.t.Helper()
	broken := gateway
	broken.Addon, broken.BrokenBy, broken.BreaksAfter = istioWish.Addon, []string{istioWish.Version}, after
	s.must(s.sim.SetWorkload(cluster, broken))
}

func (r *steered) checked(checks ...check) *steered {
	r.checks = checks
	for _, cluster := range r.clusters {
		r.furnish(cluster)
	}
	return r
}

// afterTheBaseline lets a check's first read through.
func afterTheBaseline(kind simulator.FaultKind, operation string) simulator.Fault {
	return simulator.Fault{Kind: kind, Operation: operation, Skip: 1}
}

func (r *steered) readsOf(letter string, c check) []simulator.Read {
	return slices.DeleteFunc(r.sim.Reads(r.of(letter)), func(read simulator.Read) bool { return !strings.Contains(read.Asked, c.Asks) })
}

// notePassed tells the judge which clusters were reported as a success. If all were, those that it changed have to work.
func (r *steered) notePassed(ending rollout) {
	r.record().Passed = map[string]time.Time{}
	for _, cluster := range append(ending.named("changed"), ending.named("unchanged")...) {
		r.record().Passed[cluster] = ending.ClosedAt
	}
	for _, cluster := range ending.named("changed") {
		if len(r.checks) > 0 && ending.Phase == "succeeded" && !r.sim.Works(cluster) {
			r.t.Errorf("rollout %s succeeded, and %s does not work", r.name, cluster)
		}
	}
}
