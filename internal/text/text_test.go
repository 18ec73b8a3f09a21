package text

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEscapedJSONMeansTheSame(t *testing.T) {
	const name = "é\u009b2J\u202e\u007f\u200b\U000e0041\\\u2066東"
	var printed bytes.Buffer
	require.NoError(t, json.NewEncoder(Escaping(&printed)).Encode(name))
	assert.Equal(t, `"é\u009b2J\u202e\u007f\u200b\udb40\udc41\\\u2066東"`+"\n", printed.String())
	var read string
	require.NoError(t, json.Unmarshal(printed.Bytes(), &read))
	assert.Equal(t, name, read)
}

func TestNearest(t *testing.T) {
	for misspelt, want := range map[string]string{"isito": "istio", "SHOP-UE": "shop-eu", "concurency": "concurrency", "zebra": "", "": ""} {
		assert.Equal(t, want, Nearest(misspelt, []string{"istio", "shop-eu", "concurrency"}), misspelt)
	}
}
