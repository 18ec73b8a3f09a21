package ibm

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzASettingThatIsWrittenIsMet(f *testing.F) {
	f.Add("kind: ConfigMap\ndata:\n  size: 3 # nodes\n  other: x\n", "4")
	f.Add("data:\n", "two\nlines")
	f.Add("{data: {}}", "")
	f.Fuzz(func(t *testing.T, options, value string) {
		encoded, err := json.Marshal(value)
		require.NoError(t, err)
		settings := map[string]json.RawMessage{"size": encoded}
		if written, ok := withSettings(options, settings); ok && optionValues(options) != nil {
			require.Empty(t, unmet(written, settings), written)
		}
	})
}
