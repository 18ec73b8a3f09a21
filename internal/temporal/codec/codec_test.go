package codec

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

func secret(fill byte, size int) string {
	return base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{fill}, size))
}

var oldKey, newKey = "old:" + secret(1, 32), "new:" + secret(2, 16)

func codecWith(t *testing.T, keys string) *Codec {
	t.Helper()
	c, err := New(keys)
	require.NoError(t, err)
	return c
}

func store(t *testing.T, keys, value string) *commonpb.Payload {
	t.Helper()
	payload, err := codecWith(t, keys).DataConverter().ToPayload(value)
	require.NoError(t, err)
	return payload
}

func TestStoredPayloadsRead(t *testing.T) {
	small, large := "osdSize=512Gi", strings.Repeat("osdSize=512Gi", 10_000)
	for name, c := range map[string]struct{ writer, reader, value, encoding string }{
		"plain":                  {"", "", small, "json/plain"},
		"large":                  {"", "", large, encodingZlib},
		"encrypted":              {oldKey, oldKey, small, encodingEncrypted},
		"large and encrypted":    {oldKey, oldKey, large, encodingEncrypted},
		"stored before any key":  {"", newKey, small, "json/plain"},
		"stored before rotation": {oldKey, newKey + "," + oldKey, small, encodingEncrypted},
		"the first key encrypts": {newKey + "," + oldKey, newKey, small, encodingEncrypted},
		"keys as pasted":         {oldKey, " " + newKey + " ,\r\n " + strings.TrimRight(oldKey, "=") + ",\r\n", small, encodingEncrypted},
	} {
		t.Run(name, func(t *testing.T) {
			payload := store(t, c.writer, c.value)
			assert.Equal(t, c.encoding, encodingOf(payload))
			assert.Less(t, len(payload.GetData()), 2000)
			if c.writer != "" {
				assert.NotContains(t, string(payload.GetData()), "osdSize")
			}
			var read string
			require.NoError(t, codecWith(t, c.reader).DataConverter().FromPayload(payload, &read))
			assert.Equal(t, c.value, read)
		})
	}
}

func TestMissingOrWrongKeyIsNamed(t *testing.T) {
	payload := store(t, oldKey, "settings")
	for keys, want := range map[string]string{
		"":                     `encrypted with the key "old": add that key to REFIT_CODEC_KEYS`,
		newKey:                 `encrypted with the key "old"`,
		"old:" + secret(9, 32): `the key "old" in REFIT_CODEC_KEYS does not decrypt`,
	} {
		assert.ErrorContains(t, codecWith(t, keys).DataConverter().FromPayload(payload, new(string)), want)
	}
}

func TestBadKeysAreRefusedUnprinted(t *testing.T) {
	key := secret(7, 24)
	for keys, want := range map[string]string{
		key:                       "entry 1 is not of the form id:base64key",
		":" + key:                 "entry 1 needs an ID",
		key + ":prod":             "entry 1 has a key of 3 bytes",
		"a:" + key + "!":          "entry 1 has a key that is not base64",
		"a:" + key + ",a:" + key:  "entry 2 repeats the ID",
		"a:" + key + ",,b:" + key: "entry 2 is not of the form",
		",":                       "entry 1 is not of the form",
	} {
		_, err := New(keys)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), key)
	}
}

func TestFailureTextIsEncrypted(t *testing.T) {
	failures := codecWith(t, oldKey).FailureConverter()
	failure := failures.ErrorToFailure(errors.New("cluster shop refused"))
	stored, err := proto.Marshal(failure)
	require.NoError(t, err)
	assert.NotContains(t, string(stored), "shop")
	assert.ErrorContains(t, failures.FailureToError(failure), "cluster shop refused")
}

func TestEndpointServesOnlyItsOwnUI(t *testing.T) {
	const ui = "http://localhost:8233"
	handler := codecWith(t, oldKey).Handler([]string{ui})
	body, err := protojson.Marshal(&commonpb.Payloads{Payloads: []*commonpb.Payload{store(t, oldKey, "settings")}})
	require.NoError(t, err)
	call := func(method, origin string) *httptest.ResponseRecorder {
		request := httptest.NewRequestWithContext(t.Context(), method, "/decode", bytes.NewReader(body))
		request.Header.Set("Origin", origin)
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		return reply
	}

	assert.Equal(t, ui, call(http.MethodOptions, ui).Header().Get("Access-Control-Allow-Origin"))
	assert.Equal(t, http.StatusForbidden, call(http.MethodPost, "http://localhost:3000").Code)
	var decoded commonpb.Payloads
	require.NoError(t, protojson.Unmarshal(call(http.MethodPost, ui).Body.Bytes(), &decoded))
	assert.Equal(t, []string{`"settings"`}, converter.GetDefaultDataConverter().ToStrings(&decoded))
}
