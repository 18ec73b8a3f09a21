package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/promql"
)

// nameCheck is a check whose query knows its cluster by name, and not by ID.
type nameCheck struct {
	name       string
	withRegion bool
}

// namesakeWarnings names the checks that another cluster's series could answer. That cluster need not be selected.
func namesakeWarnings(s model.Selection, listings []Listing) (warnings []string) {
	byName := map[string][]model.Cluster{}
	for _, listing := range listings {
		for _, cluster := range listing.Clusters {
			byName[cluster.Name] = append(byName[cluster.Name], cluster)
		}
	}
	checks := make([][]nameCheck, len(s.Wishes))
	for i, wishes := range s.Wishes {
		checks[i] = nameChecks(wishes.Checks)
	}
	shared := map[string][]string{} // clusters' names, by check
	for _, selected := range s.Clusters {
		cluster := selected.Cluster
		for _, check := range checks[selected.Wishes] {
			if slices.ContainsFunc(byName[cluster.Name], func(other model.Cluster) bool { return check.confuses(cluster, other) }) {
				shared[check.name] = append(shared[check.name], cluster.Name)
			}
		}
	}
	for _, check := range slices.Sorted(maps.Keys(shared)) {
		warnings = append(warnings, fmt.Sprintf(
			"check %s finds its cluster by ${cluster.name}, and several clusters are named %s, so one could answer for another; match on ${cluster.id}",
			check, text.List(slices.Compact(shared[check]), 5)))
	}
	return warnings
}

func nameChecks(checks []fleet.Check) (found []nameCheck) {
	for _, check := range checks {
		if p := check.Prometheus; p != nil && promql.Uses(p.Query, "${cluster.name}") && !promql.Uses(p.Query, "${cluster.id}") {
			found = append(found, nameCheck{check.Name, promql.Uses(p.Query, "${cluster.region}")})
		}
	}
	return found
}

func (c nameCheck) confuses(cluster, namesake model.Cluster) bool {
	return cluster.Key() != namesake.Key() && (!c.withRegion || cluster.Region == namesake.Region)
}
