package render

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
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

func TestTheTextFitsATerminalAndNamesEachRunOnce(t *testing.T) {
	first := Row{
		Cluster: clusterJSON{Name: "shop-frankfurt-1"}, Subject: "vpc-block-csi-driver", From: "5.1", To: "5.2", Route: model.Reinstall, State: model.Changed,
		Rollout: "platform", RunID: "019b5a3e-6c1f-7d42-9a57-0c8e2f41b6d3", By: "ana@laptop", ApprovedBy: "ben@desktop", Reason: "CHG-1042: 5.1 leaves support",
	}
	second := first
	second.RunID, second.ApprovedBy, second.Reason, second.Emergency = "other", "", "", "CVE-1"

	shown := ansi.Strip(printed("text", []Row{first, first, second, {State: unreadable}}))
	table, _, _ := strings.Cut(shown, "Retention")
	assert.LessOrEqual(t, lipgloss.Width(table), 100)
	for phrase, times := range map[string]int{
		"Rollout platform, run " + first.RunID + "\nBy ana@laptop, approved by ben@desktop. Reason: CHG-1042": 1,
		"run other\nBy ana@laptop. EMERGENCY: CVE-1\n":                                                        1,
		"5.1 → 5.2, reinstall": 3,
		"Run not known":        1,
	} {
		assert.Equal(t, times, strings.Count(shown, phrase), "%q in\n%s", phrase, shown)
	}
}
