// Package kube reads objects from clusters' Kubernetes APIs. It can only get and list.
// Credentials stay in memory, and no error holds one.
package kube

import (
	"context"
	"crypto/x509"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

const (
	// maxClients is well above the most clusters that change at once.
	maxClients = 4096
	// usualLife is for a credential that does not say when it ends.
	usualLife = time.Hour
)

// Clusters is the way into one account's clusters. It is safe for concurrent use, and makes no request until it is read.
type Clusters struct {
	cloud      provider.Provider
	kubeconfig *Kubeconfig
	rootCAs    *x509.CertPool

	mu    sync.Mutex
	slots *lru.Cache // of *slot, by Cluster.Key
}

// slot holds one cluster's client, so that checks read side by side fetch one credential.
type slot struct {
	lock    *semaphore.Weighted // a mutex that a context can give up on
	client  *Client
	renewAt time.Time
}

// NewClusters reaches clusters with the kubeconfig, or, if that is nil, with the cloud's own credential.
// rootCAs, if not nil, replaces the system's certificate authorities where the cloud names none.
func NewClusters(cloud provider.Provider, kubeconfig *Kubeconfig, rootCAs *x509.CertPool) *Clusters {
	return &Clusters{cloud: cloud, kubeconfig: kubeconfig, rootCAs: rootCAs, slots: lru.New(maxClients)}
}

// Read calls read with the cluster's client. If a credential from an earlier call is refused,
// it gets another and calls read again. Errors of its own and of the client are an *Error.
func (c *Clusters) Read(ctx context.Context, cluster model.Cluster, read func(*Client) error) error {
	began := time.Now()
	client, err := c.client(ctx, cluster, nil)
	if err != nil {
		return err
	}
	err = read(client)
	failure, ok := errors.AsType[*Error](err)
	switch {
	case !ok || client.made.After(began):
	case failure.Code == model.CodeUnauthorized, failure.Code == model.CodeUnreachable && client.outdated():
		if client, err = c.client(ctx, cluster, client); err == nil {
			err = read(client)
		}
	}
	return err
}

func (c *Clusters) slot(cluster model.Cluster) *slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.slots.Get(cluster.Key()); ok {
		return known.(*slot)
	}
	added := &slot{lock: semaphore.NewWeighted(1)}
	c.slots.Add(cluster.Key(), added)
	return added
}

// client returns the cached client, unless that is the one refused or its credential is near its end.
func (c *Clusters) client(ctx context.Context, cluster model.Cluster, refused *Client) (*Client, error) {
	s := c.slot(cluster)
	if s.lock.Acquire(ctx, 1) != nil {
		return nil, &Error{Code: model.CodeUnreachable, Message: "the cluster's credential did not come in time"}
	}
	defer s.lock.Release(1)
	if s.client != nil && s.client != refused && time.Now().Before(s.renewAt) {
		return s.client, nil
	}
	way, err := c.wayInto(ctx, cluster, refused)
	if err != nil {
		return nil, CloudError("cannot get access to the cluster", err)
	}
	client, err := newClient(way)
	if err != nil {
		return nil, err
	}
	life := usualLife
	if !way.expires.IsZero() {
		life = time.Until(way.expires) * 9 / 10
	}
	s.client, s.renewAt = client, time.Now().Add(life)
	return client, nil
}

// way is all that it takes to call one cluster.
type way struct {
	config      *rest.Config
	expires     time.Time
	ifForbidden string
}

func (c *Clusters) wayInto(ctx context.Context, cluster model.Cluster, refused *Client) (way, error) {
	if c.kubeconfig != nil {
		config, err := c.kubeconfig.configOf(ctx, cluster)
		return way{config: config, ifForbidden: "bind the kubeconfig's user to a role that may get and list it"}, err
	}
	gateway, ok := c.cloud.(provider.Gateway)
	if !ok {
		return way{}, noAccess("this cloud gives no credentials for its clusters; give the account a kubeconfig in the accounts file")
	}
	var refusedToken string
	if refused != nil {
		refusedToken = refused.token
	}
	access, err := gateway.Access(ctx, cluster, refusedToken)
	if c.rootCAs != nil && access.Via == nil && len(access.CA)+len(access.Key) == 0 {
		access.Via = transport.NewClient(transport.Options{RootCAs: c.rootCAs}).Transport
	}
	return way{expires: access.Expires, ifForbidden: access.IfForbidden, config: &rest.Config{
		Host: access.Server, BearerToken: access.Token, Transport: access.Via,
		TLSClientConfig: rest.TLSClientConfig{CAData: access.CA, CertData: access.Certificate, KeyData: access.Key},
	}}, err
}
