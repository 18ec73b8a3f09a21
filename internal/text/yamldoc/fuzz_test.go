package yamldoc

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzADocumentGivesJSONOrSaysWhere(f *testing.F) {
	for _, seed := range []string{"a: &a {x: 1.10}\nb: {<<: *a, y: [no, ~]}\n", "\xff\xfea\x00:\x00", "a: ! b\r\n---\n", `{"a": [1e3]}`, "? [a]\n: b\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := Read("f.yaml", bytes.NewReader(data))
		if err != nil {
			require.Regexp(t, `^f\.yaml:`, err.Error())
		} else if encoded := doc.Root().JSON(); doc.Err() == nil {
			require.True(t, json.Valid(encoded))
		}
	})
}
