package promql_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/internal/text/promql"
)

func TestFill(t *testing.T) {
	cluster := promql.Cluster{Name: "a.\"b'`\\", ID: "${cluster.name}"}
	for query, want := range map[string]string{
		`up{c="${cluster.name}"}`:                  `up{c="a.\"b'` + "`" + `\\"}`,
		`up{c='it\'s ${cluster.name}'}`:            `up{c="it's a.\"b'` + "`" + `\\"}`,
		"up{c=`\\d${cluster.name}`}":               `up{c="\\da.\"b'` + "`" + `\\"}`,
		`up{c=~"${cluster.name}-.*"}`:              `up{c=~"a\\.\"b'` + "`" + `\\\\-.*"}`,
		"up{c!~ # it's\n \"${cluster.id}\"}":       "up{c!~ # it's\n " + `"\\$\\{cluster\\.name\\}"}`,
		`up{a=~"x", c="${cluster.id}"}`:            `up{a=~"x", c="${cluster.name}"}`,
		`label_replace(up, "a", "${1}", "b", ".")`: `label_replace(up, "a", "${1}", "b", ".")`,
	} {
		got, err := promql.Fill(query, cluster)
		require.NoError(t, err, query)
		assert.Equal(t, want, got)
	}
	for query, want := range map[string]string{
		`up{c="${cluster.region}"}`:  "no value for",
		`up{c="${cluster}"}`:         "is not ${cluster.name}",
		`up{c="${cluster.name"}`:     "is not ${cluster.name}",
		`up{c="${cluster.name}}`:     "no closing quote",
		`up{c=~"\d${cluster.name}"}`: "escape",
		`${cluster.name}_up`:         "inside a string",
	} {
		_, err := promql.Fill(query, cluster)
		assert.ErrorContains(t, err, want, query)
	}
}

func TestANearMissIsRefusedAndAGroupIsNot(t *testing.T) {
	for miss, meant := range map[string]string{
		"${cluster_name}": "name", "${clustername}": "name", "${clusterID}": "id", "${CLUSTER_REGION}": "region", "${clsuter.name}": "name",
		"${name}": "name", "$cluster_name": "name", "$(CLUSTER_ID)": "id", "{{ .Cluster.Name }}": "name", "{cluster.name}": "name",
	} {
		assert.ErrorContains(t, promql.Check(`sum(up{c="`+miss+`"}) or vector(0)`), "did you mean ${cluster."+meant+"}?", miss)
	}
	for _, query := range []string{
		`up{c="$cluster"}`, `up{c!="${1}"}`, `label_replace(up, "a", "${b}", "b", "(.*)")`,
		`label_replace(up{c=~"${cluster}"}, "a", "", "b", "(?P<cluster>.*)")`,
	} {
		assert.ErrorContains(t, promql.Check(query), "is not ${cluster.name}", query)
	}
	for _, query := range []string{
		`label_replace(up, "a", "${1}-$2", "b", "(.)(.)")`, `label_replace(up, "a", "${cluster_name}", "b", "(?P<cluster_name>.*)")`,
		`label_replace(up, "a", "$cluster", "b", "(?<cluster>.*)")`, `up{cluster=~"a{2}$", class="Outer$Inner"} # ${other}`,
	} {
		got, err := promql.Fill(query, promql.Cluster{})
		require.NoError(t, err, query)
		assert.Equal(t, query, got)
	}
}

func TestAnyNameStaysOneString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, quote := rapid.StringN(1, -1, -1).Draw(t, "name"), rapid.SampledFrom([]string{`"`, `'`, "`"}).Draw(t, "quote")
		filled, err := promql.Fill("up{c="+quote+"${cluster.name}"+quote+"}", promql.Cluster{Name: name})
		require.NoError(t, err)
		got, err := strconv.Unquote(strings.TrimSuffix(strings.TrimPrefix(filled, "up{c="), "}"))
		require.NoError(t, err)
		assert.Equal(t, name, got)
	})
}
