package accounts

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/provider/budget"
	"github.com/refit/refit/internal/provider/kube"
	"github.com/refit/refit/internal/provider/transport"
)

const (
	defaultSettle = 10 * time.Second
	defaultGrace  = 2 * time.Minute
)

// config is one account, wherever it was written.
type config struct {
	provider, name string
	url, secret    string
	rootCAs        *x509.CertPool
	rate           float64
	settle, grace  time.Duration
	kubeconfig     string

	region                          string // Civo
	iamURL, searchURL               string // IBM
	profileID, crToken, crTokenFile string // IBM
}

func newConfig(provider, name string) config {
	c := clouds[provider].defaults
	c.provider, c.name, c.settle, c.grace = provider, name, defaultSettle, defaultGrace
	return c
}

func (c config) hasCredential() bool { return c.secret != "" || c.profileID != "" }

// Load reads the accounts of the environment and of the file that
// REFIT_ACCOUNTS names. It makes no request, and having no account is no error.
// Observe, if not nil, is told the status of every request, or 0 if no reply came.
func Load(getenv func(string) string, observe func(provider string, status int)) (Set, error) {
	var configs []config
	var sources Sources
	var problems []error
	if path := strings.TrimSpace(getenv("REFIT_ACCOUNTS")); path != "" {
		var err error
		configs, sources, err = readFile(path, getenv)
		problems = append(problems, err)
	}
	for _, provider := range providerNames() {
		if slices.ContainsFunc(configs, func(c config) bool { return c.provider == provider && c.name == fleet.DefaultAccount }) {
			continue
		}
		c, err := fromEnv(provider, getenv)
		switch {
		case c.hasCredential() && err == nil && c.url == "":
			problems = append(problems, fmt.Errorf("the %s account has a token but no URL: set both %s", provider, clouds[provider].variables))
		case c.hasCredential():
			configs, problems = append(configs, c), append(problems, err)
		case c.crToken != "" || c.crTokenFile != "":
			problems = append(problems, errors.New("IBMCLOUD_CR_TOKEN is set, but not the trusted profile to use it with: set IBMCLOUD_IAM_PROFILE_ID"))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	slices.SortFunc(configs, func(a, b config) int {
		return cmp.Or(cmp.Compare(a.provider, b.provider), cmp.Compare(a.name, b.name))
	})
	return connect(configs, sources, observe), nil
}

func providerNames() []string { return slices.Sorted(maps.Keys(clouds)) }

func connect(configs []config, sources Sources, observe func(provider string, status int)) Set {
	endpoints := endpointsOf(configs)
	var set Set
	for _, c := range configs {
		client := func(spend *budget.Budget) *http.Client {
			options := transport.Options{Budget: spend, RootCAs: c.rootCAs}
			if observe != nil {
				options.Observe = func(status int) { observe(c.provider, status) }
			}
			return transport.NewClient(options)
		}
		endpoint := endpoints[c.endpointID()]
		cloud := clouds[c.provider].connect(c, endpoint.Budget, client)
		set = append(set, Account{
			Provider: c.provider,
			Name:     c.name,
			Client:   cloud,
			Endpoint: endpoint,
			Settle:   c.settle,
			Grace:    c.grace,

			Prometheus: sources,
		})
	}
	for i, kubeconfig := range kubeconfigsOf(configs, set) {
		set[i].Clusters = kube.NewClusters(set[i].Client, kubeconfig, configs[i].rootCAs)
	}
	return set
}

// endpointsOf gives each API host the lowest rate among its accounts.
func endpointsOf(configs []config) map[string]*Endpoint {
	endpoints := map[string]*Endpoint{}
	for _, c := range configs {
		id := c.endpointID()
		if other := endpoints[id]; other == nil || other.Rate == 0 || c.rate != 0 && c.rate < other.Rate {
			endpoints[id] = &Endpoint{ID: id, Provider: c.provider, Rate: c.rate, Budget: budget.New(c.rate)}
		}
	}
	return endpoints
}

// endpointID names task queues that open runs use, so it must never change.
func (c config) endpointID() string {
	address, _ := url.Parse(c.url) // checked when it was read
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	digest := sha256.Sum256([]byte(net.JoinHostPort(strings.ToLower(address.Hostname()), port)))
	return fmt.Sprintf("%s-%x", c.provider, digest[:4])
}
