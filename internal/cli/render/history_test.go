package render

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func printed(format string, batches ...[]Row) string {
	var out strings.Builder
	history := NewHistory(format, Reach{})
	for _, batch := range batches {
		out.WriteString(history.Rows(batch)(0))
	}
	return out.String() + history.End()(0)
}

func TestBatchesMakeOneDocument(t *testing.T) {
	rows := reportOf(2, hostile).Rows
	for count, batches := range map[int][][]Row{0: {nil}, 3: {rows[:3], nil}, 6: {rows[:4], rows[4:]}} {
		var object struct{ Changes []Row }
		require.NoError(t, json.Unmarshal([]byte(printed("json", batches...)), &object))
		assert.Len(t, object.Changes, count)
		table, err := csv.NewReader(strings.NewReader(printed("csv", batches...))).ReadAll()
		require.NoError(t, err)
		assert.Len(t, table, 1+count)
		for _, format := range []string{"text", "json", "csv"} {
			assert.NotContains(t, printed(format, batches...), "\x1b[2J", format)
		}
	}
}
