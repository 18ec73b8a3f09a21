// Package ibm is the provider for IBM Cloud Kubernetes Service and Red Hat
// OpenShift on IBM Cloud.
package ibm

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/IBM/go-sdk-core/v5/core"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

// IBM's public endpoints.
const (
	DefaultURL       = "https://containers.cloud.ibm.com/global"
	DefaultIAMURL    = "https://iam.cloud.ibm.com"
	DefaultSearchURL = "https://api.global-search-tagging.cloud.ibm.com"
)

// DefaultRate is in requests a second: 95% of IBM's 200 in any ten seconds.
const DefaultRate = 19

// Config is one account. With a ProfileID, the trusted profile is reached by
// CRToken, else CRTokenFile, else APIKey, else the token that IBM mounts in pods.
type Config struct {
	URL, IAMURL, SearchURL string

	APIKey      string
	ProfileID   string
	CRToken     string
	CRTokenFile string

	// HTTP calls the containers API. The other two have rate limits of their own.
	HTTP, IAMHTTP, SearchHTTP *http.Client
}

type client struct {
	containers, search service
	tokens             *tokens
	identity           *identity
}

type service struct {
	name string
	url  string
	http *http.Client
}

// New returns the account's provider. It makes no request.
func New(config Config) provider.Provider {
	return &client{
		containers: service{"IBM Cloud", config.URL, config.HTTP},
		search:     service{"IBM Cloud Global Search", config.SearchURL, config.SearchHTTP},
		tokens:     newTokens(config),
		identity:   newIdentity(config),
	}
}

type request struct {
	method string
	// path may hold {cluster}.
	path  string
	query map[string]string
	// cluster is the one addressed, if any.
	cluster model.Cluster
	body    any
	// private is text in the body that an error must not repeat.
	private []string
}

// call sends a request and decodes its reply. Only a write may get an empty one.
func (c *client) call(ctx context.Context, to service, r request, reply any) error {
	token, err := c.tokens.get(ctx, "")
	if err != nil {
		return err
	}
	got, err := to.send(ctx, r, token)
	if err == nil && got.status == http.StatusUnauthorized {
		// A token can lapse before its time, and a 401 did nothing.
		if token, err = c.tokens.get(ctx, token); err != nil {
			return err
		}
		got, err = to.send(ctx, r, token)
	}
	if err != nil {
		return transport.Failure(err, token)
	}
	if !got.ok() {
		return got.refusal(to, append(c.tokens.secrets(), append(r.private, token)...))
	}
	if len(got.body) == 0 && r.changes() {
		return nil
	}
	if json.Unmarshal(got.body, reply) != nil {
		return to.unreadable()
	}
	return nil
}

// changes tells writes from reads, of which searching is a POST.
func (r request) changes() bool { return r.method != http.MethodGet && r.cluster.ID != "" }

// send leaves out core.BaseService, which hides the type of a transport's error.
func (s service) send(ctx context.Context, r request, token string) (response, error) {
	var parameters map[string]string
	if r.cluster.ID != "" {
		parameters = map[string]string{"cluster": r.cluster.ID}
	}
	builder, err := core.NewRequestBuilder(r.method).WithContext(ctx).ResolveRequestURL(s.url, r.path, parameters)
	if err != nil {
		return response{}, err
	}
	builder.AddHeader("Accept", core.APPLICATION_JSON).AddHeader("Authorization", "Bearer "+token)
	if r.cluster.Scope != "" {
		builder.AddHeader("X-Auth-Resource-Group", r.cluster.Scope)
	}
	for name, value := range r.query {
		builder.AddQuery(name, value)
	}
	if r.body != nil {
		if _, err := builder.AddHeader("Content-Type", core.APPLICATION_JSON).SetBodyContentJSON(r.body); err != nil {
			return response{}, err
		}
	}
	built, err := builder.Build()
	if err != nil {
		return response{}, err
	}
	return s.do(built)
}

type response struct {
	status int
	header http.Header
	body   []byte
}

func (r response) ok() bool { return r.status/100 == 2 }

func (r response) forSDK() *http.Response {
	return &http.Response{StatusCode: r.status, Header: r.header, Body: io.NopCloser(bytes.NewReader(r.body))}
}

func (s service) do(r *http.Request) (response, error) {
	reply, err := s.http.Do(r)
	if err != nil {
		return response{}, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return response{reply.StatusCode, reply.Header, body}, err
}
