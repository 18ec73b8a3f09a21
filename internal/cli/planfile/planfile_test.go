package planfile

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
)

func sample(t testing.TB) []byte {
	f, err := fleet.Read("fleet", strings.NewReader("version: 1\nname: x\ntargets: [{provider: ibm, select: {names: [a]}, addons: {istio: latest}}]"))
	require.NoError(t, err)
	content, err := Marshal(File{Fleet: f})
	require.NoError(t, err)
	return content
}

func TestAKeyOfALaterReleaseIsNotPassedOver(t *testing.T) {
	fields, err := decode(sample(t))
	require.NoError(t, err)
	delete(fields, "checksum")
	fields["plan"] = map[string]any{"onlyAtNight": true}
	_, checksum := canonical(fields)
	fields["checksum"] = checksum
	content, err := json.Marshal(fields)
	require.NoError(t, err)
	_, err = Read("plan", bytes.NewReader(content))
	assert.ErrorContains(t, err, "a newer starter saved the plan")
}

func FuzzRead(f *testing.F) {
	content := sample(f)
	want, err := Read("plan", bytes.NewReader(content))
	require.NoError(f, err)
	f.Add(content)
	f.Add([]byte("null"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if got, err := Read("plan", bytes.NewReader(content)); err == nil {
			assert.Equal(t, want, got, "only the plan that was saved has a checksum that matches")
		}
	})
}
