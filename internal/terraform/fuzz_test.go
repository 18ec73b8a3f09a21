package terraform_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/terraform"
	"github.com/refit/refit/internal/text"
)

func FuzzWhatIsImportedCanBeWritten(f *testing.F) {
	for _, cloud := range []string{"ibm", "civo", "rancher"} {
		state, err := os.ReadFile(filepath.Join("testdata", cloud+".tfstate"))
		require.NoError(f, err)
		var compact bytes.Buffer
		require.NoError(f, json.Compact(&compact, state))
		f.Add(compact.Bytes())
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		result, err := terraform.Import(bytes.NewReader(state))
		if err != nil {
			return
		}
		_, err = fleet.Marshal(result.Fleet)
		require.NoError(t, err)
		require.NotEmpty(t, result.Handover())
		for _, line := range append(result.Warnings, result.Cautions()...) {
			require.Equal(t, text.Line(line), line)
		}
	})
}
