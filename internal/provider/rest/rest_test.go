package rest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

func serve(t *testing.T, handler http.HandlerFunc) rest.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return rest.Client{
		Cloud: "Cloud", URL: server.URL, HTTP: server.Client(), Secrets: []string{"s3cret"},
		Explain: func(_ int, body []byte) (provider.Kind, string) { return provider.Rejected, string(body) },
	}
}

func TestNamesStayInTheirSegment(t *testing.T) {
	var seen []string
	api := serve(t, func(_ http.ResponseWriter, r *http.Request) { seen = append(seen, r.RequestURI) })
	require.NoError(t, api.Send(t.Context(), http.MethodPut, rest.Path{"pools", "a/b?c#d"}, nil, nil))
	for _, name := range []string{"", ".", ".."} {
		err := api.Send(t.Context(), http.MethodPut, rest.Path{"pools", name}, nil, nil)
		assert.Equal(t, provider.Rejected, provider.Classify(err).Kind)
	}
	assert.Equal(t, []string{"/pools/a%2Fb%3Fc%23d"}, seen)
}

func TestThrottlingOutranksTheBody(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		http.Error(w, "slow down,\ns3cret", http.StatusTooManyRequests)
	})
	assert.Equal(t, &provider.Error{
		Kind: provider.Throttled, RetryAfter: 7 * time.Second, Message: "Cloud answered 429 Too Many Requests: slow down, [hidden]",
	}, api.Get(t.Context(), rest.Path{"x"}, nil, new(int)))
}

func TestUnreadableReplyIsNotQuoted(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "4711.5") })
	failure := provider.Classify(api.Get(t.Context(), rest.Path{"x"}, nil, new(int)))
	assert.Equal(t, provider.Unavailable, failure.Kind)
	assert.NotContains(t, failure.Message, "4711")
}
