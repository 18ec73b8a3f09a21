// Package accounts turns the environment and the accounts file into providers.
package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/budget"
	"github.com/refit/refit/internal/provider/kube"
)

// NoneConfigured is the error for a command that needs an account and has none.
var NoneConfigured = errors.New("no cloud account is configured: set IBMCLOUD_API_KEY, CIVO_TOKEN, or RANCHER_URL and RANCHER_TOKEN_KEY, or name an accounts file in REFIT_ACCOUNTS") //nolint:revive,staticcheck // reads better after the package's name

// Account is one credential at one cloud.
type Account struct {
	Provider, Name string
	Client         provider.Provider
	Endpoint       *Endpoint
	// Settle is how long after a write an add-on's health may be stale.
	Settle time.Duration
	// Grace is how long an add-on may be degraded, or a pool write unseen, before that is a failure.
	Grace time.Duration
	// Clusters and Prometheus are what checks read. Every account has the same sources.
	Clusters   *kube.Clusters
	Prometheus Sources
}

// Endpoint is one API host, whose rate limit all of its accounts share.
type Endpoint struct {
	// ID is the same on every worker, and safe in a task queue's name.
	ID       string
	Provider string
	// Rate is in requests a second. Zero is unlimited.
	Rate   float64
	Budget *budget.Budget
}

// Set is the configured accounts, ordered by provider and name.
type Set []Account

// Get finds an account. An empty name is the default one.
func (s Set) Get(provider, name string) (Account, error) {
	if name == "" {
		name = fleet.DefaultAccount
	}
	var others []string
	for _, account := range s {
		if account.Provider != provider {
			continue
		}
		if strings.EqualFold(account.Name, name) {
			return account, nil
		}
		others = append(others, account.Name)
	}
	advice := "add it to the file that REFIT_ACCOUNTS names"
	if cloud, known := clouds[provider]; known && strings.EqualFold(name, fleet.DefaultAccount) {
		advice = "set " + cloud.variables + ", or " + advice
	}
	if len(others) > 0 {
		advice += " (configured: " + strings.Join(others, ", ") + ")"
	}
	return Account{}, fmt.Errorf("no %s account %q is configured: %s", provider, name, advice)
}

// Endpoints lists each endpoint once, in the order of the accounts.
func (s Set) Endpoints() []*Endpoint {
	var endpoints []*Endpoint
	for _, account := range s {
		if !slices.Contains(endpoints, account.Endpoint) {
			endpoints = append(endpoints, account.Endpoint)
		}
	}
	return endpoints
}
