package prometheus_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/provider/prometheus"
)

func TestAHostHeaderIsSent(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "thanos.example", r.Host)
		_, _ = io.WriteString(w, `{"status": "success", "data": {"resultType": "scalar", "result": [0, "1"]}}`)
	}))
	defer server.Close()
	source := prometheus.New(prometheus.Config{Name: "thanos", URL: server.URL, Headers: map[string]string{"Host": "thanos.example"}})
	series, err := source.Query(t.Context(), "1")
	require.NoError(t, err)
	assert.Equal(t, []prometheus.Series{{Value: 1}}, series)
}
