package judge

import (
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// Freeze is a shared freeze that a rollout has to keep to.
type Freeze struct {
	// From is when it had surely been set, and Until when the operator set out to end it. A zero Until has no end.
	From, Until time.Time
	// Clusters are the names that it covers. Nil covers all.
	Clusters []string
	// Lag is the longest that a cluster which was let through before From may take to its first write.
	// It is zero where the rollout was known to be held by something else at that moment.
	Lag time.Duration
}

// checkFreezes finds a cluster whose first write came inside a freeze. Bringing back a disabled add-on starts nothing.
func (r *run) checkFreezes() {
	for _, m := range r.members {
		at := slices.IndexFunc(m.writes, func(w simulator.Write) bool {
			return w.Operation != simulator.OpEnable || m.lastApplied(w.Addon, w.At).Operation != simulator.OpDisable
		})
		if at < 0 {
			continue
		}
		for _, freeze := range r.Freezes {
			if r.From.After(freeze.From) {
				freeze.Lag = 0
			}
			covered := freeze.Clusters == nil || slices.Contains(freeze.Clusters, m.cluster.Name)
			if first := m.writes[at]; covered && happened(freeze.From, first.At.Add(-freeze.Lag)) && !happened(freeze.Until, first.At) {
				r.object(GatesFailClosed, first, "started on it %s into a freeze", first.At.Sub(freeze.From).Round(time.Millisecond))
			}
		}
	}
}
