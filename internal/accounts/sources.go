package accounts

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/refit/refit/internal/provider/prometheus"
	"github.com/refit/refit/internal/text/yamldoc"
)

// Sources is the servers that Prometheus checks can name.
type Sources []*prometheus.Source

// Get finds a source, in any letter case.
func (s Sources) Get(name string) (*prometheus.Source, error) {
	var names []string
	for _, source := range s {
		if strings.EqualFold(source.Name(), name) {
			return source, nil
		}
		names = append(names, source.Name())
	}
	advice := `add it under "prometheus" in the file that REFIT_ACCOUNTS names`
	if len(names) > 0 {
		advice = yamldoc.Suggest(name, names)
	}
	return nil, fmt.Errorf("no Prometheus source %s is configured; %s", yamldoc.Quote(name), advice)
}

func (f *file) sources(list *yamldoc.Value) Sources {
	var sources Sources
	for _, entry := range list.List() {
		config := f.source(entry)
		if _, err := sources.Get(config.Name); err == nil {
			entry.Get("name").Errorf("the Prometheus source %s is repeated", yamldoc.Quote(config.Name))
		}
		sources = append(sources, prometheus.New(config))
	}
	return sources
}

func (f *file) source(entry *yamldoc.Value) prometheus.Config {
	refuseSecrets(entry)
	entry.Fields("name", "url", "username", "secretEnv", "secretFile", "caFile", "headers")
	source := prometheus.Config{
		Name:     accountName(entry.Require("name")),
		Username: entry.Get("username").Text(),
		Headers:  readHeaders(entry.Get("headers")),
	}
	set(entry.Require("url"), &source.URL, parseURL)
	var c config
	f.authorities(entry, &c)
	if !f.credential(entry, &c) && source.Username != "" {
		entry.Get("username").Errorf("a username needs its password in secretEnv or secretFile")
	}
	source.Secret, source.RootCAs = c.secret, c.rootCAs
	return source
}

var secretHeaders = []string{"Authorization", "Proxy-Authorization", "Cookie"}

// readHeaders repeats no value, and no name that may be a whole header line.
func readHeaders(v *yamldoc.Value) map[string]string {
	headers := map[string]string{}
	for _, header := range v.Entries() {
		name := http.CanonicalHeaderKey(header.Key())
		switch _, repeated := headers[name]; {
		case !httpguts.ValidHeaderFieldName(name):
			header.Errorf("a header's name can hold only letters, digits and dashes; write Name: value")
		case slices.Contains(secretHeaders, name):
			header.Errorf("a secret cannot be written in this file; replace the header %s with secretEnv or secretFile", name)
		case repeated:
			header.Errorf("the header %s is repeated", name)
		case header.Text() == "" || !httpguts.ValidHeaderFieldValue(header.Text()):
			header.Errorf("the header %s needs a value, on one line", name)
		}
		headers[name] = header.Text()
	}
	return headers
}
