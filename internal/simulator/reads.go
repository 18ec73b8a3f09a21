package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// What Counts.ByCloud calls a cluster's own API server, and Prometheus. Rancher's proxy counts as Rancher.
const (
	ServiceKubernetes = "kubernetes"
	ServicePrometheus = "prometheus"
)

// The operations of checks.
const (
	OpAccess     = "access" // IBM's getCACert, and signing in to OpenShift
	OpKubernetes = "kubernetes"
	OpQuery      = "query"
)

// The faults that change what a check sees, and not what is true.
const (
	Unready       FaultKind = "unready"       // workloads have no ready pod, and metrics their Broken value
	Flapping      FaultKind = "flapping"      // Unready at every other read of the same thing, starting with the first
	StaleStatus   FaultKind = "staleStatus"   // a workload's status is of its previous generation
	StaleNode     FaultKind = "staleNode"     // on IBM and Civo, each pool's first node lacks the last write
	PartialAnswer FaultKind = "partialAnswer" // a query's answer has a warning; a listing expires after its first page
)

var checkFaults = []FaultKind{Unready, Flapping, StaleStatus, StaleNode, PartialAnswer}

// Read is a request to a cluster's Kubernetes API or to Prometheus, whatever became of it.
type Read struct {
	At time.Time `json:"at"`
	// Cluster is empty for a query that does not name one with cluster="…" or cluster_id="…".
	Cluster   string `json:"cluster"`
	ClusterID string `json:"clusterID"`
	Operation string `json:"operation"` // OpKubernetes or OpQuery
	Method    string `json:"method"`
	// Asked is the path with its parameters, or the query.
	Asked string `json:"asked"`
	// Status is what the client was sent: 0 for a cut connection.
	Status int `json:"status"`
	// Healthy says that the answer was whole and not empty, with no workload unready or stale,
	// no node behind its pool and no metric at its Broken value. It is false for discovery.
	Healthy bool `json:"healthy"`
	// Failing says that the answer was evidence of a failure: a named object missing, a workload
	// unready and not stale, a node behind its pool, or a whole answer with a metric at its Broken value.
	Failing bool `json:"failing,omitempty"`
}

type readLog struct {
	reads []Read
	flaps map[string]int // by address
}

// Reads returns what was asked of the cluster with that name or ID, oldest first; with "" of all clusters.
func (s *Simulator) Reads(clusterRef string) []Read {
	s.lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(append([]Read{}, s.inside.reads...), func(r Read) bool { return !unsetOr(clusterRef, r.Cluster, r.ClusterID) })
}

func (s *Simulator) logRead(c *call, answer reply) {
	read := Read{
		At: c.now, Operation: c.operation, Method: c.Method, Asked: cmp.Or(c.query("query"), c.URL.RequestURI()),
		Status: answer.status, Healthy: c.healthy && answer.status == http.StatusOK,
		Failing: c.failing && (answer.status == http.StatusOK || answer.status == http.StatusNotFound),
	}
	if c.cluster != nil {
		read.Cluster, read.ClusterID = c.cluster.Name, c.cluster.ID
	}
	s.inside.reads = append(s.inside.reads, read)
}

func (s *Simulator) strikeRead(c *call, kind FaultKind) bool { return s.strike(c, nil, kind) != nil }

func (s *Simulator) looksUnready(c *call) bool {
	if !s.strikeRead(c, Flapping) {
		return s.strikeRead(c, Unready)
	}
	address := c.URL.RequestURI()
	s.inside.flaps[address]++
	return s.inside.flaps[address]%2 == 1
}

func (s *Simulator) routeInside() {
	s.inside.flaps = map[string]int{}
	s.routeAccess()
	s.routeKubernetes()
	s.routePrometheus()
	s.control("GET reads", func(*http.Request) (any, error) { return s.Reads(""), nil })
	s.control("POST state/{name}/workloads", withBody(s.SetWorkload))
	s.control("POST state/{name}/metrics", withBody(s.SetMetric))
	s.control("POST state/{name}/objects", withBody(s.SetObject))
}
