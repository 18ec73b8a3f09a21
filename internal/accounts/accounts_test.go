package accounts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type env map[string]string

func (e env) load() (Set, error) { return Load(func(name string) string { return e[name] }, nil) }

// withFile writes an accounts file, with a file named token beside it.
func (e env) withFile(t *testing.T, text string) env {
	dir := t.TempDir()
	e["REFIT_ACCOUNTS"] = filepath.Join(dir, "accounts.yaml")
	require.NoError(t, os.WriteFile(e["REFIT_ACCOUNTS"], []byte(text), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte("\ufeffabc\r\n"), 0o600))
	return e
}

func TestNoCredentialMakesNoAccount(t *testing.T) {
	set, err := env{"RANCHER_URL": "nonsense"}.load()
	require.NoError(t, err)
	assert.Empty(t, set)
	_, err = set.Get("civo", "")
	assert.ErrorContains(t, err, "set CIVO_TOKEN")
}

func TestBadVariables(t *testing.T) {
	for want, e := range map[string]env{
		"set both RANCHER_URL":         {"RANCHER_TOKEN_KEY": "hush"},
		"CIVO_API_URL must be a URL":   {"CIVO_TOKEN": "hush", "CIVO_API_URL": "http://me:hush@127.0.0.1"},
		"IC_API_KEY must hold the key": {"IC_API_KEY": `{"apikey": "hush"}`},
		"set IBMCLOUD_IAM_PROFILE_ID":  {"IBMCLOUD_CR_TOKEN": "hush"},
		"RANCHER_CA_CERTS must hold":   {"RANCHER_TOKEN_KEY": "hush", "RANCHER_URL": "https://127.0.0.1", "RANCHER_CA_CERTS": "ca.pem"},
	} {
		_, err := e.load()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestAccountsOnOneHostShareTheLowestRate(t *testing.T) {
	clean := `accounts:
  - {name: b, provider: ibm, url: "http://LOCALHOST:80/global/", secretFile: token, rate: 5}
  - {name: Default, provider: IBM, rate: Unlimited, settle: 0s}
  - {name: a, provider: ibm, url: "http://localhost:81", secretEnv: IBMCLOUD_API_KEY}
`
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		set, err := env{"IBMCLOUD_API_KEY": "key", "IBMCLOUD_CS_API_ENDPOINT": "http://localhost"}.withFile(t, text).load()
		require.NoError(t, err)
		require.Len(t, set, 3)
		assert.Equal(t, []string{"a", "b", "default"}, []string{set[0].Name, set[1].Name, set[2].Name})
		assert.Equal(t, []time.Duration{10 * time.Second, 0, 2 * time.Minute}, []time.Duration{set[0].Settle, set[2].Settle, set[2].Grace})
		assert.Same(t, set[1].Endpoint, set[2].Endpoint)
		require.Len(t, set.Endpoints(), 2)
		assert.Equal(t, []float64{19, 5}, []float64{set[0].Endpoint.Rate, set[1].Endpoint.Rate})
		assert.Equal(t, "ibm-aac29062", set[1].Endpoint.ID, "open runs use this name")
	}
}

func TestBadFileGivesEveryCauseAndNoSecret(t *testing.T) {
	const secret = "hushHush0hushHush0hushHush0"
	_, err := env{}.withFile(t, strings.ReplaceAll(`accounts:
  - {name: a, provider: ibm, apiKey: SECRET}
  - {name: b, provider: civo, secretEnv: SECRET}
  - {name: c, provider: civo, secretFile: SECRET}
  - {name: d, provider: civo, secretEnv: LONDON_TOKEN}
  - {name: e, provider: civo, secretFile: gone.txt}
  - {name: E, provider: civo, secretFile: token}
  - {name: f, provider: rancher, secretFile: token}
  - {name: g, provider: civo, secretFile: token, rate: 0}
  - {name: h, provider: civo, secretFile: token, grase: 1m}
  - {name: i, provider: imb}
  - {name: j, provider: civo}
  - {name: k, provider: ibm, crTokenFile: token}
`, "SECRET", secret)).load()
	require.Error(t, err)
	assert.NotContains(t, err.Error(), secret)
	causes := []string{
		":2: a secret cannot be written", ":3: secretEnv must be the name", ":4: secretFile must be the path",
		":5: the variable LONDON_TOKEN is not set", "gone.txt", `:7: the civo account "E" is repeated`, `:8: "url" is required`,
		`:9: "rate" must be`, `did you mean "grace"`, `:11: "provider" cannot be`, ":12: the account has no secret", `:13: "profileId" is required`,
	}
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, len(causes), err.Error())
	for i, cause := range causes {
		assert.Contains(t, lines[i], cause)
	}
}

func TestExample(t *testing.T) {
	set, err := env{
		"REFIT_ACCOUNTS": "../../examples/accounts.yaml", "IBMCLOUD_API_KEY": "a",
		"PAYMENTS_API_KEY": "b", "CIVO_LONDON_TOKEN": "c", "RANCHER_DATACENTER_TOKEN": "d",
	}.load()
	require.NoError(t, err)
	assert.Len(t, set, 4)
}

func TestASecretFileMayBeUTF16(t *testing.T) {
	path := env{}.withFile(t, "accounts: [{name: a, provider: civo, url: 'http://127.0.0.1', secretFile: token}]")["REFIT_ACCOUNTS"]
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), "token"), []byte("\xff\xfea\x00b\x00\r\x00\n\x00"), 0o600))
	configs, _, err := readFile(path, nil)
	require.NoError(t, err)
	assert.Equal(t, "ab", configs[0].secret)
}
