package provider

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
)

// Gateway is a Provider whose own credential can open its clusters' Kubernetes APIs.
type Gateway interface {
	// Access gets a way into the cluster, and writes nothing. refused is a token that the
	// cluster has just turned down, which must not be handed out again from a cache.
	Access(ctx context.Context, cluster model.Cluster, refused string) (Access, error)
	// PoolLabel is the label in which a node holds its pool's ID. It is empty where Pools lists the nodes.
	PoolLabel() string
}

// Access is a way into one cluster. It is kept in memory, and never stored or shown.
type Access struct {
	Server string
	// CA is PEM that replaces the system's certificate authorities.
	CA []byte
	// Token, or Certificate and Key in PEM, is the credential.
	Token            string
	Certificate, Key []byte
	// Expires is zero if the cloud does not say.
	Expires time.Time
	// Via carries the requests if they go through the cloud's own API, and so spend its budget.
	Via http.RoundTripper
	// IfForbidden says how to grant a permission that is missing.
	IfForbidden string
}

// CheckServer refuses an address, named by the API at cloudURL, that would guard a credential less well than that API does.
func CheckServer(server, cloudURL string) (*url.URL, error) {
	address, err := url.Parse(server)
	if err == nil && address.Hostname() != "" && address.User == nil &&
		(address.Scheme == "https" || address.Scheme == "http" && strings.HasPrefix(cloudURL, "http:")) {
		return address, nil
	}
	return nil, &Error{Kind: Rejected, Message: "the cloud names no https address for the cluster; give the account a kubeconfig in the accounts file"}
}
