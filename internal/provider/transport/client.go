// Package transport is the HTTP client that every provider uses, and the
// means to turn a failure into an error that is safe to show.
package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/budget"
	"github.com/refit/refit/internal/version"
)

// MaxReply is the largest reply body that is read, after decompression.
const MaxReply = 64 << 20

const (
	connectTimeout = 10 * time.Second
	// requestTimeout starts after the wait for the budget.
	requestTimeout = time.Minute
	maxRedirects   = 5
	idleConns      = 256
)

// Options configures a client. Every field may be left out.
type Options struct {
	Budget *budget.Budget
	// RootCAs replaces the system's certificate authorities.
	RootCAs *x509.CertPool
	// Observe is told the status of each request sent, or 0 if no reply came.
	Observe func(status int)
}

// NewClient returns a client that keeps to the budget and to one host. It reads
// each reply whole, so reading a response's body cannot fail. Pass the errors
// of its Do through Failure.
func NewClient(options Options) *http.Client {
	if options.Budget == nil {
		options.Budget = budget.New(0)
	}
	if options.Observe == nil {
		options.Observe = func(int) {}
	}
	return &http.Client{
		CheckRedirect: checkRedirect,
		Transport: &roundTripper{
			Options:   options,
			userAgent: "refit/" + version.String(),
			next: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
				TLSClientConfig:     &tls.Config{RootCAs: options.RootCAs},
				TLSHandshakeTimeout: connectTimeout,
				ForceAttemptHTTP2:   true,
				HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
				MaxIdleConnsPerHost: idleConns,
				IdleConnTimeout:     90 * time.Second,
			},
		},
	}
}

type roundTripper struct {
	Options
	userAgent string
	next      http.RoundTripper
}

func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.awaitTurn(request); err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", t.userAgent)

	response, err := t.next.RoundTrip(request)
	t.Budget.Done()
	confirmationOf(request).note(response)
	if err != nil {
		t.Observe(0)
		return nil, err
	}
	defer response.Body.Close()
	t.Observe(response.StatusCode)
	switch {
	case ctx.Value(toCluster{}) != nil: // the reply says nothing of the cloud's own limit
	case response.StatusCode == http.StatusTooManyRequests:
		t.Budget.Throttle(RetryAfter(response.Header))
	default:
		t.Budget.Served()
	}

	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	if err != nil {
		return nil, err
	}
	if len(body) > MaxReply {
		return nil, &provider.Error{
			Kind:    provider.Unavailable,
			Message: fmt.Sprintf("the reply from %s is larger than the limit of %d MiB", request.URL.Host, MaxReply>>20),
		}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (t *roundTripper) awaitTurn(request *http.Request) error {
	if err := t.Budget.Wait(request.Context()); err != nil {
		return err
	}
	err := confirmationOf(request).obtain()
	if err != nil {
		t.Budget.Done()
	}
	return err
}

// ToCluster is a client's transport for requests that one cluster answers. They spend
// the budget and wait out its pauses, but a 429 is that cluster's own, and starts none.
func ToCluster(client *http.Client) http.RoundTripper {
	return clusterTripper{cmp.Or(client.Transport, http.DefaultTransport)}
}

type (
	clusterTripper struct{ next http.RoundTripper }
	toCluster      struct{} // marks a request's context
)

func (t clusterTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(request.WithContext(context.WithValue(request.Context(), toCluster{}, true)))
}

// checkRedirect follows only a read, and only where its credential was meant to go.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	refusal := &provider.Error{Kind: provider.Rejected}
	switch {
	case next.URL.Scheme != first.URL.Scheme || !strings.EqualFold(next.URL.Host, first.URL.Host):
		refusal.Message = "to " + Text(next.URL.Scheme+"://"+next.URL.Host)
	case !isRead(first):
		refusal.Message = "a " + first.Method
	case len(via) > maxRedirects:
		refusal.Message = fmt.Sprintf("more than %d times", maxRedirects)
	default:
		return nil
	}
	if next.Response.StatusCode == http.StatusSeeOther {
		refusal.Kind = provider.Unavailable // a 303 can follow a write that took effect
	}
	refusal.Message = fmt.Sprintf("%s redirected %s, which Refit does not follow; check the account's URL", first.URL.Host, refusal.Message)
	return refusal
}
