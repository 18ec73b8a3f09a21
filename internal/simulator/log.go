package simulator

import (
	"maps"
	"time"
)

// Operations that write, in the same words for every cloud.
const (
	OpEnable  = "enable"  // also a Civo install, and a Rancher action on a release that is absent
	OpUpdate  = "update"  // also a Rancher upgrade of a release that exists
	OpDisable = "disable" // also a Rancher uninstall
	OpPool    = "pool"
	OpNode    = "node"
	OpDrift   = "drift" // SetAddon or SetPool, not a request
)

// Operations that read.
const (
	OpToken      = "token"
	OpSearch     = "search"
	OpRegions    = "regions"
	OpClusters   = "clusters"
	OpCluster    = "cluster" // on Civo this is how applications are read
	OpCatalog    = "catalog"
	OpAddons     = "addons"
	OpValues     = "values"
	OpOperations = "operations"
	OpPools      = "pools"
	OpNodes      = "nodes"
	OpSettings   = "settings"
)

// A fault's Operation may also be one of these groups.
const (
	AnyRead  = "read"
	AnyWrite = "write"
)

// Write is a write that arrived, whatever became of it. A request has one for each add-on or pool it names.
type Write struct {
	At        time.Time `json:"at"`
	Cloud     string    `json:"cloud"`
	Cluster   string    `json:"cluster"`
	ClusterID string    `json:"clusterID"`
	Operation string    `json:"operation"`
	// Request is the same for the writes of one request. Body is that request's, as sent.
	Request int    `json:"request"`
	Body    string `json:"body,omitempty"`

	Addon     string         `json:"addon,omitempty"`
	Version   string         `json:"version,omitempty"`
	Options   string         `json:"options,omitempty"`
	Plan      string         `json:"plan,omitempty"`
	Values    map[string]any `json:"values,omitempty"`
	Namespace string         `json:"namespace,omitempty"`
	Release   string         `json:"release,omitempty"`
	// Companion marks a chart sent ahead of another, such as its CRDs.
	Companion bool `json:"companion,omitempty"`

	Pool string `json:"pool,omitempty"`
	Node string `json:"node,omitempty"`
	// Labels and Taints are nil where the request left them out, and empty where it cleared them.
	Labels map[string]string `json:"labels"`
	Taints []string          `json:"taints"`

	// Before and PoolBefore are the true state that the write met.
	Before     Addon `json:"before,omitzero"`
	PoolBefore Pool  `json:"poolBefore,omitzero"`

	// Applied says that it took effect, and then the add-on is After from the time it Settles.
	Applied bool      `json:"applied"`
	After   Addon     `json:"after,omitzero"`
	Settles time.Time `json:"settles,omitzero"`
	// Clobbered names the fields that it dropped or changed beyond labels and taints.
	Clobbered []string `json:"clobbered,omitempty"`
	// Status is what the client was sent: 0 for a cut connection.
	Status int       `json:"status"`
	Fault  FaultKind `json:"fault,omitempty"`
	// Sent is set on the second entry of a late write, which says what it did when it landed.
	Sent time.Time `json:"sent,omitzero"`
}

// Requested reports whether the entry is a request as it arrived: no drift, and no late write's landing.
func (w Write) Requested() bool { return w.Operation != OpDrift && w.Sent.IsZero() }

// Log returns the writes and drifts so far, oldest first.
func (s *Simulator) Log() []Write {
	s.lock()
	defer s.mu.Unlock()
	return mapped(s.log, func(w *Write) Write { return *w })
}

// Writes returns what clients sent to the cluster with that name or ID; with "" to all clusters.
func (s *Simulator) Writes(clusterRef string) []Write {
	var writes []Write
	for _, w := range s.Log() {
		if w.Requested() && (clusterRef == "" || w.Cluster == clusterRef || w.ClusterID == clusterRef) {
			writes = append(writes, w)
		}
	}
	return writes
}

// Counts are of requests to the clouds, throttled ones included.
type Counts struct {
	Total       int            `json:"total"`
	Throttled   int            `json:"throttled"` // by the rate limit; a fault's 429 is under ByFault
	ByCloud     map[string]int `json:"byCloud"`
	ByOperation map[string]int `json:"byOperation"`
	ByRoute     map[string]int `json:"byRoute"`   // such as "GET /global/v1/clusters/{cluster}/addons"
	ByCluster   map[string]int `json:"byCluster"` // by name
	ByFault     map[string]int `json:"byFault"`   // how often each kind struck
}

func newCounts() Counts {
	return Counts{
		ByCloud: map[string]int{}, ByOperation: map[string]int{}, ByRoute: map[string]int{},
		ByCluster: map[string]int{}, ByFault: map[string]int{},
	}
}

func (n *Counts) add(c *call) {
	n.Total++
	n.ByCloud[c.api.cloud]++
	n.ByOperation[c.operation]++
	n.ByRoute[c.Pattern]++
	if c.cluster != nil {
		n.ByCluster[c.cluster.Name]++
	}
}

// Counts returns the requests since the start or ResetCounts.
func (s *Simulator) Counts() Counts {
	s.lock()
	defer s.mu.Unlock()
	n := s.counts
	n.ByCloud, n.ByOperation, n.ByRoute = maps.Clone(n.ByCloud), maps.Clone(n.ByOperation), maps.Clone(n.ByRoute)
	n.ByCluster, n.ByFault = maps.Clone(n.ByCluster), maps.Clone(n.ByFault)
	return n
}

// ResetCounts starts the counts again from zero.
func (s *Simulator) ResetCounts() {
	s.lock()
	defer s.mu.Unlock()
	s.counts = newCounts()
}
