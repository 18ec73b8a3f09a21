// Package civo translates between Refit and Civo's Kubernetes API.
//
// Civo's replies hold kubeconfigs and passwords, so the types here name only
// the fields that Refit needs.
package civo

import (
	"cmp"
	_ "embed"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// DefaultURL is Civo's public API.
const DefaultURL = "https://api.civo.com"

const immutable = "Civo applications cannot be changed or removed once installed; " +
	"make the change inside the cluster with helm or kubectl and leave it out of the fleet file, or build a new cluster"

var poolTraits = model.PoolTraits{OwnPrefixes: []string{"kubernetes.civo.com/"}}

//go:embed addons.yaml
var applicationTable string

var knownApplications = provider.MustReadTable(applicationTable)

// Config is one Civo account.
type Config struct {
	URL   string
	Token string
	// Region limits the account to one region. Empty is all of them.
	Region string
	HTTP   *http.Client
}

type client struct {
	api    rest.Client
	region string
	// marketplace is the last listing read, kept to recognise default applications and plans.
	marketplace atomic.Pointer[marketplace]
}

// New returns the provider for an account. It makes no request.
func New(config Config) provider.Provider {
	return &client{
		region: strings.ToUpper(config.Region),
		api: rest.Client{
			Cloud:         "Civo",
			URL:           strings.TrimRight(cmp.Or(config.URL, DefaultURL), "/"),
			Authorization: "bearer " + config.Token,
			Secrets:       []string{config.Token},
			HTTP:          config.HTTP,
			Explain:       explain,
		},
	}
}

func (*client) Traits() model.Traits {
	return model.Traits{Immutable: immutable, Options: []string{"plan"}, Addons: knownApplications, Pools: poolTraits}
}

func inRegion(region string) url.Values { return url.Values{"region": {region}} }
