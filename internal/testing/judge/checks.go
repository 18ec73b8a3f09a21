package judge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// ClusterCheck is a check of the fleet file. It has to pass on just the answers that the simulator calls healthy.
type ClusterCheck struct {
	Name string
	// Asks is part of each of its requests, and of no other check's.
	Asks   string
	Passes int
	// Before says that it has to pass before a cluster's first write.
	Before bool
}

func (c ClusterCheck) asked(read simulator.Read) bool { return strings.Contains(read.Asked, c.Asks) }

// answers lists whether each read of the check in that time was healthy. It leaves out a
// request that brought no evidence, since a client may repeat that within one read.
func (t *trial) answers(check ClusterCheck, from, to time.Time) (healthy []bool) {
	for _, read := range t.Reads {
		answered := read.Status == http.StatusOK || read.Status == http.StatusNotFound
		if answered && read.ClusterID == t.cluster.ID && check.asked(read) && !read.At.Before(from) && !read.At.After(to) {
			healthy = append(healthy, read.Healthy)
		}
	}
	return healthy
}

func longestRun(healthy []bool) (longest int) {
	var inARow int
	for _, passed := range healthy {
		if inARow++; !passed {
			inARow = 0
		}
		longest = max(longest, inARow)
	}
	return longest
}

// lastChange is when the last change that any run had made to the cluster by then was over.
func (m *member) lastChange(by time.Time) (last time.Time) {
	for _, w := range m.log {
		if w.Applied && w.Operation != simulator.OpDrift && w.At.Before(by) && m.concerns(w) {
			last = slices.MaxFunc([]time.Time{last, w.At, w.Settles}, time.Time.Compare)
		}
	}
	return last
}

// unproven says which check had not passed since the cluster's last change, or at the end of its soak.
func (r *run) unproven(m *member, soak time.Duration, by time.Time) string {
	changed := m.lastChange(by)
	if changed.IsZero() {
		return ""
	}
	for _, check := range r.Checks {
		if passes := longestRun(m.answers(check, changed, by)); passes < check.Passes {
			return fmt.Sprintf("check %s of %s had passed %d of %d reads in a row since the change", check.Name, m.cluster.Name, passes, check.Passes)
		}
		if soak > 0 && !slices.Contains(m.answers(check, changed.Add(soak), by), true) {
			return fmt.Sprintf("check %s of %s had not passed at the end of the soak", check.Name, m.cluster.Name)
		}
	}
	return ""
}

// checkBaselines leaves out a cluster that an earlier run wrote to, as a rerun may mend it.
func (r *run) checkBaselines() {
	for _, m := range r.members {
		if len(m.writes) == 0 || !m.lastChange(r.From).IsZero() {
			continue
		}
		for _, check := range r.Checks {
			if check.Before && !slices.Contains(m.answers(check, r.From, m.writes[0].At), true) {
				r.object(GatesFailClosed, m.writes[0], "wrote to it before check %s had passed", check.Name)
			}
		}
	}
}

// falsePasses finds the clusters that were reported as a success without the reads to show for it.
func (r *run) falsePasses() (violations []Violation) {
	for _, m := range r.members {
		if at, reported := r.Passed[m.cluster.Name]; reported {
			if why := r.unproven(m, 0, at); why != "" {
				violations = append(violations, Violation{NoFalseSuccess, m.cluster.Name, "checks", at, why})
			}
		}
	}
	return violations
}
