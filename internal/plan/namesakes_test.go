package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestAQueryThatANamesakeCouldAnswerIsWarnedOf(t *testing.T) {
	solo := model.Cluster{ID: "5", Name: "solo"}
	listings := []Listing{listing(
		model.Cluster{ID: "1", Name: "prod", Region: "eu"}, model.Cluster{ID: "2", Name: "prod", Region: "us"},
		model.Cluster{ID: "3", Name: "twin", Region: "eu"}, model.Cluster{ID: "4", Name: "twin", Region: "eu"}, solo,
	), listing(solo)}
	const byName = `up{c="${cluster.name}"}`
	for name, tc := range map[string]struct{ selects, query, shared string }{
		"both selected":           {"*", byName, "prod, twin"},
		"one selected":            {"1", byName, "prod"},
		"with the region":         {"*", `up{c="${cluster.name}", r="${cluster.region}"}`, "twin"},
		"the ID in a comment":     {"prod", byName + " # ${cluster.id}", "prod"},
		"with the ID":             {"*", `up{c="${cluster.name}/${cluster.id}"}`, ""},
		"for the whole fleet":     {"*", "up", ""},
		"one cluster, seen twice": {"solo", byName, ""},
	} {
		f := selecting(fleet.Selector{Names: []string{tc.selects}})
		f.Targets[0].Checks = []fleet.Check{{Name: "pods"}, {Name: "errors", Prometheus: &fleet.PrometheusCheck{Query: tc.query}}}
		selection, err := Select(f, listings)
		require.NoError(t, err, name)
		if tc.shared == "" {
			assert.Empty(t, selection.Warnings, name)
		} else if assert.Len(t, selection.Warnings, 1, name) {
			assert.Regexp(t, "^check errors .* are named "+tc.shared+", so", selection.Warnings[0], name)
		}
	}
}
