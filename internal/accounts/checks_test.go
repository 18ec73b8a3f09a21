package accounts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSourcesNeedNoAccountInTheFile(t *testing.T) {
	set, err := env{"CIVO_TOKEN": "hush", "CIVO_API_URL": "http://127.0.0.1"}.withFile(t, "prometheus: [{name: Thanos, url: 'http://127.0.0.1', secretFile: token}]").load()
	require.NoError(t, err)
	source, err := set[0].Prometheus.Get("thanos")
	require.NoError(t, err)
	assert.Equal(t, "Thanos", source.Name())
}

func TestBadSourcesAndKubeconfigs(t *testing.T) {
	source := func(keys string) string { return "prometheus:\n- {name: a, url: 'http://127.0.0.1', " + keys + "}" }
	kubeconfig := func(value string) string {
		return "accounts:\n- {name: a, provider: civo, url: 'http://127.0.0.1', secretFile: token, kubeconfig: " + value + "}"
	}
	for text, want := range map[string]string{
		"prometheus:\n- {name: a}":                                                                `"url" is required`,
		"prometheus:\n- {name: a, url: 'http://me:hush@127.0.0.1'}":                               "no user, password",
		"prometheus: [{name: a, url: 'http://127.0.0.1'},\n  {name: A, url: 'http://127.0.0.1'}]": "is repeated",

		source("token: hush"):                           "a secret cannot be written",
		source("headers: {authorization: Bearer hush}"): "a secret cannot be written",
		source("headers: {'X-Key: hush': a}"):           "a header's name",
		source(`headers: {X-Key: "hush\nX-Other: a"}`):  "on one line",
		source("headers: {X-Key: hush, x-key: hush}"):   "is repeated",
		source("username: me"):                          "needs its password",
		source("secretEnv: THANOS_TOKEN"):               "THANOS_TOKEN is not set",
		source("caFile: token"):                         "must hold certificates",
		kubeconfig("nowhere"):                           "cannot read the kubeconfig",
		kubeconfig("~/.kube/config"):                    "are not expanded",
		kubeconfig("'${HOME}/config'"):                  "are not expanded",
		source("caFile: $HOME/ca.pem"):                  "are not expanded",
		kubeconfig("."):                                 "is a folder",
		kubeconfig(`"users:\n- token: a/hush"`):         "never its content",
	} {
		_, err := env{}.withFile(t, text).load()
		if assert.ErrorContains(t, err, want, text) {
			assert.Regexp(t, `^\S+accounts\.yaml:2: [^\n]+$`, err.Error())
			assert.NotContains(t, err.Error(), "hush")
		}
	}
}
