package ibm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

// Only IBM can have a host under this domain.
const masterDomain = ".containers.cloud.ibm.com"

// signInToOpenShift trades the API key for a token, as `oc login` does.
func (c *client) signInToOpenShift(ctx context.Context, server *url.URL) (provider.Access, error) {
	account := c.identity.config
	if account.APIKey == "" || account.ProfileID != "" {
		return provider.Access{}, rejected("OpenShift takes an API key, and this account is a trusted profile; give the account a kubeconfig in the accounts file")
	}
	endpoint, err := c.authorizationEndpoint(ctx, server)
	if err != nil {
		return provider.Access{}, err
	}
	endpoint.RawQuery = url.Values{"client_id": {"openshift-challenging-client"}, "response_type": {"token"}}.Encode()
	got, err := c.askOpenShift(ctx, endpoint, account.APIKey)
	if err != nil {
		return provider.Access{}, err
	}
	_, fragment, _ := strings.Cut(got.header.Get("Location"), "#")
	granted, _ := url.ParseQuery(fragment) // what is malformed gives no token
	access := provider.Access{Server: server.String(), Token: granted.Get("access_token")}
	if got.status != http.StatusFound || access.Token == "" {
		return provider.Access{}, openShiftRefusal("gave no token for the account's API key", got)
	}
	if seconds, err := strconv.Atoi(granted.Get("expires_in")); err == nil && seconds > 0 {
		access.Expires = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return access, nil
}

// authorizationEndpoint is where the API key goes, so the cluster may name only itself or another of IBM's hosts.
func (c *client) authorizationEndpoint(ctx context.Context, server *url.URL) (*url.URL, error) {
	got, err := c.askOpenShift(ctx, server.JoinPath(".well-known", "oauth-authorization-server"), "")
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Endpoint string `json:"authorization_endpoint"`
	}
	if !got.ok() || json.Unmarshal(got.body, &metadata) != nil {
		return nil, openShiftRefusal("did not say where to sign in", got)
	}
	endpoint, err := url.Parse(metadata.Endpoint)
	if err != nil || !mayTakeKey(signed(endpoint), server) {
		return nil, rejected("the cluster asks for the API key at %s, which is neither its own host nor IBM's; give the account a kubeconfig in the accounts file", transport.Text(metadata.Endpoint))
	}
	return signed(endpoint), nil
}

func mayTakeKey(endpoint, server *url.URL) bool {
	host := strings.ToLower(endpoint.Hostname())
	return strings.EqualFold(host, server.Hostname()) && endpoint.Scheme == server.Scheme ||
		strings.HasSuffix(host, masterDomain) && endpoint.Scheme == "https"
}

// askOpenShift follows no redirect: the token is in the redirect itself.
func (c *client) askOpenShift(ctx context.Context, address *url.URL, apiKey string) (response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return response{}, transport.Failure(err)
	}
	if apiKey != "" {
		r.SetBasicAuth("apikey", apiKey)
		r.Header.Set("X-CSRF-Token", "refit")
	}
	// Not through a Client, whose error for a malformed Location would quote the token.
	reply, err := transport.ToCluster(c.containers.http).RoundTrip(r)
	if err != nil {
		return response{}, transport.Failure(&url.Error{URL: address.String(), Err: err}, apiKey)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return response{}, transport.Failure(err, apiKey)
	}
	return response{status: reply.StatusCode, header: reply.Header, body: body}, nil
}

func openShiftRefusal(what string, got response) *provider.Error {
	return &provider.Error{
		Kind:       transport.KindOf(got.status),
		Message:    fmt.Sprintf("OpenShift %s (HTTP %d)", what, got.status),
		RetryAfter: transport.RetryAfter(got.header),
	}
}
