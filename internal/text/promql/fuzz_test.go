package promql

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// outsideStrings is the query with each of its strings emptied.
func outsideStrings(query string) string {
	return token.ReplaceAllStringFunc(query, func(part string) string {
		if strings.ContainsAny(part[:1], "\"'`") && len(part) > 1 {
			return `""`
		}
		return part
	})
}

func FuzzANameNeverLeavesItsString(f *testing.F) {
	for _, query := range []string{
		`up{cluster="${cluster.name}"}`, `up{c=~'${cluster.name}-.*'} # "${cluster.id}`, "up{c=`${cluster.name}`}",
		`label_replace(up, "a", "${1}", "c", "(${cluster.name})")`, `up{c="\x22${cluster.name}\\"}`, `up{c=${cluster.name}}`, `"`,
	} {
		f.Add(query, "a\"} or `b'\\\n#")
	}
	f.Fuzz(func(t *testing.T, query, name string) {
		if filled, err := Fill(query, Cluster{name, "id", "region"}); err == nil {
			require.Equal(t, outsideStrings(query), outsideStrings(filled))
		}
	})
}
