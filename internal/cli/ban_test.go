package cli

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// typoWarning is what `ban add` says once the ban is set.
func typoWarning(t *testing.T, provider, addon, version string) output {
	var stderr bytes.Buffer
	a := &app{console: &console.Console{Err: &stderr}}
	a.warnOfTypo(t.Context(), model.Ban{Provider: provider, Addon: addon, Version: version})
	return output{t: t, stderr: stderr.String()}
}

func TestABanOnNothingInACatalogIsWarnedOf(t *testing.T) {
	simulate(t, world)
	assert.Empty(t, typoWarning(t, "", "istio", "1.11").stderr)
	assert.Empty(t, typoWarning(t, "ibm", "Istio", "v1.11").stderr)
	typoWarning(t, "", "istoi", "1.11").says(`no add-on is named "istoi"`, `Did you mean "istio"?`, "`starter ban remove istoi 1.11`")
	typoWarning(t, "ibm", "istio", "1.111").says("istio has no version 1.111", "offers 1.11, 1.10", "`starter ban remove istio 1.111 --provider ibm`")
	typoWarning(t, "civo", "istio", "1.11").says("in the catalog of civo account default")
}

func TestABanIsLookedUpInOneRancherCluster(t *testing.T) {
	simulate(t, `
rancher:
  catalog: [{name: logging, version: 1.0.0}]
  clusters: [{name: plant}]`)
	assert.Empty(t, typoWarning(t, "rancher", "logging", "1.0.0").stderr)
	typoWarning(t, "rancher", "logging", "1.0.1").says("the default repository of cluster plant", "offers 1.0.0")
}

func TestABanThatCannotBeLookedUpOnlyGetsANote(t *testing.T) {
	sim := simulate(t, world)
	sim.MustInject(simulator.Fault{Kind: simulator.Error, Status: http.StatusForbidden})
	typoWarning(t, "ibm", "istoi", "1.11").says("not checked for typos", "no catalog could be read")
	t.Setenv("CIVO_TOKEN", "")
	typoWarning(t, "civo", "istoi", "1.11").says("not checked for typos", "no civo account is configured")
}
