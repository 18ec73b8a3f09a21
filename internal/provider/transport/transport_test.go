package transport

import (
	"context"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/provider"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func do(t *testing.T, client *http.Client, method, url string) *provider.Error {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	if err != nil {
		return Failure(err)
	}
	response.Body.Close()
	return nil
}

func TestRedirects(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request reached another host") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to, moved := map[string]string{"/away": elsewhere, "/moved": "/here", "/loop": "/loop"}[r.URL.Path]; moved {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	})
	client := NewClient(Options{})
	assert.Nil(t, do(t, client, http.MethodGet, url+"/moved"))
	assert.Contains(t, do(t, client, http.MethodGet, url+"/away").Message, "redirected to "+elsewhere)
	assert.Contains(t, do(t, client, http.MethodPatch, url+"/moved").Message, "redirected a PATCH")
	assert.Contains(t, do(t, client, http.MethodGet, url+"/loop").Message, "more than 5 times")
}

func TestReplyLimit(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		extra, _ := strconv.Atoi(r.URL.RawQuery)
		_, _ = w.Write(make([]byte, MaxReply+extra))
	})
	assert.Nil(t, do(t, NewClient(Options{}), http.MethodGet, url+"?0"))
	assert.Contains(t, do(t, NewClient(Options{}), http.MethodGet, url+"?1").Message, "limit of 64 MiB")
}

func TestA429PausesTheEndpoint(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "90")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	var seen []int
	client := NewClient(Options{Observe: func(status int) { seen = append(seen, status) }})
	assert.Nil(t, do(t, client, http.MethodGet, url))
	assert.Equal(t, provider.Throttled, do(t, client, http.MethodGet, url).Kind)
	assert.Equal(t, []int{http.StatusTooManyRequests}, seen)
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	failure := do(t, NewClient(Options{}), http.MethodGet, server.URL+"?token=hush")
	assert.Equal(t, provider.Denied, failure.Kind)
	assert.NotContains(t, failure.Message, "hush")

	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	assert.Nil(t, do(t, NewClient(Options{RootCAs: roots}), http.MethodGet, server.URL))
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-1": 0, "7": 7 * time.Second, "99999999999999": maxRetryAfter,
		"Mon, 02 Jan 2006 15:04:05 GMT": 0, "Fri, 01 Jan 2100 00:00:00 GMT": maxRetryAfter,
	} {
		assert.Equal(t, want, RetryAfter(http.Header{"Retry-After": {value}}), value)
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		" two\r\n\tlines\x1b[2J\u202e ":     "two lines [2J",
		"bad a:b, sent as a%3Ab":            "bad [hidden], sent as [hidden]",
		"<!DOCTYPE html><title>502</title>": "an HTML page, probably from a proxy",
		strings.Repeat("é", 700):            strings.Repeat("é", 599) + "…",
	} {
		assert.Equal(t, want, Text(text, "", "a:b"))
	}
}
