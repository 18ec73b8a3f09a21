package accounts

import (
	"net/http"
	"os"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/budget"
	"github.com/refit/refit/internal/provider/civo"
	"github.com/refit/refit/internal/provider/ibm"
	"github.com/refit/refit/internal/provider/rancher"
)

// cloud is how one provider's accounts are configured.
type cloud struct {
	// variables are the least that makes the default account.
	variables string
	// keys are this provider's own in the accounts file.
	keys     []string
	defaults config
	// fromEnv lays the variables over the defaults.
	fromEnv func(env *environment, c *config)
	// connect builds the provider. Its client gives an HTTP client for a budget.
	connect func(c config, spend *budget.Budget, client func(*budget.Budget) *http.Client) provider.Provider
}

var clouds = map[string]cloud{
	"ibm": {
		variables: "IBMCLOUD_API_KEY",
		keys:      []string{"iamUrl", "searchUrl", "profileId", "crTokenFile"},
		defaults:  config{url: ibm.DefaultURL, iamURL: ibm.DefaultIAMURL, searchURL: ibm.DefaultSearchURL, rate: ibm.DefaultRate},
		fromEnv: func(env *environment, c *config) {
			env.url("IBMCLOUD_CS_API_ENDPOINT", &c.url)
			env.url("IBMCLOUD_IAM_API_ENDPOINT", &c.iamURL)
			env.url("IBMCLOUD_GS_API_ENDPOINT", &c.searchURL)
			if c.secret = env.secret("IBMCLOUD_API_KEY"); c.secret == "" {
				c.secret = env.secret("IC_API_KEY")
			}
			c.profileID = env.text("IBMCLOUD_IAM_PROFILE_ID")
			c.crToken, c.crTokenFile = tokenOrFile(env.text("IBMCLOUD_CR_TOKEN"))
		},
		connect: func(c config, spend *budget.Budget, client func(*budget.Budget) *http.Client) provider.Provider {
			return ibm.New(ibm.Config{
				URL: c.url, IAMURL: c.iamURL, SearchURL: c.searchURL,
				APIKey: c.secret, ProfileID: c.profileID, CRToken: c.crToken, CRTokenFile: c.crTokenFile,
				HTTP: client(spend), IAMHTTP: client(nil), SearchHTTP: client(nil),
			})
		},
	},
	// Civo and Rancher publish no rate limit, so their rates are a courtesy.
	"civo": {
		variables: "CIVO_TOKEN",
		keys:      []string{"region"},
		defaults:  config{url: civo.DefaultURL, rate: 10},
		fromEnv: func(env *environment, c *config) {
			env.url("CIVO_API_URL", &c.url)
			c.secret, c.region = env.secret("CIVO_TOKEN"), env.text("CIVO_REGION")
		},
		connect: func(c config, spend *budget.Budget, client func(*budget.Budget) *http.Client) provider.Provider {
			return civo.New(civo.Config{URL: c.url, Token: c.secret, Region: c.region, HTTP: client(spend)})
		},
	},
	"rancher": {
		variables: "RANCHER_URL and RANCHER_TOKEN_KEY",
		defaults:  config{rate: 50},
		fromEnv: func(env *environment, c *config) {
			env.url("RANCHER_URL", &c.url)
			c.secret, c.rootCAs = env.secret("RANCHER_TOKEN_KEY"), env.certificates("RANCHER_CA_CERTS")
		},
		connect: func(c config, spend *budget.Budget, client func(*budget.Budget) *http.Client) provider.Provider {
			return rancher.New(rancher.Config{URL: c.url, Token: c.secret, HTTP: client(spend)})
		},
	},
}

// Traits gives what each cloud can do, by provider. It needs no account.
func Traits() map[string]model.Traits {
	traits := map[string]model.Traits{}
	for name, cloud := range clouds {
		traits[name] = cloud.connect(cloud.defaults, nil, func(*budget.Budget) *http.Client { return nil }).Traits()
	}
	return traits
}

// tokenOrFile tells a compute resource token from the path of one. A token
// is a JWT, which has no slash.
func tokenOrFile(value string) (token, file string) {
	path, marked := strings.CutPrefix(value, "@")
	if _, err := os.Stat(path); err == nil || marked || strings.ContainsAny(path, `/\`) {
		return "", path
	}
	return value, ""
}
