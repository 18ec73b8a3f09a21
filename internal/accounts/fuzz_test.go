package accounts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAnAccountsFileIsWholeOrRefused(f *testing.F) {
	f.Add("accounts:\n  - {name: prod, provider: ibm, url: 'http://127.0.0.1:1', secretEnv: KEY, rate: 5, settle: 1m}\n")
	f.Add("version: 1\naccounts: [{name: Default, provider: rancher, url: 'https://127.0.0.1:1', secretEnv: KEY, rate: unlimited}]\n")
	f.Add("accounts: [{name: a, provider: civo, url: 'http://127.0.0.1:1', secretFile: missing, apiKey: x}]\n")
	f.Add("prometheus: [{name: thanos, url: 'http://127.0.0.1:1', secretEnv: KEY, headers: {X-Scope: a}}]\n")
	const secret = "planted-secret-4711"
	getenv := func(name string) string { return map[string]string{"KEY": secret}[name] }
	path := filepath.Join(f.TempDir(), "accounts.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(strings.ReplaceAll(text, "://127.0.0.1", ""), `/\!`) || strings.Contains(text, secret) {
			t.Skip("it could name a file outside the test's folder")
		}
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		configs, _, err := readFile(path, getenv)
		if err != nil {
			require.NotContains(t, err.Error(), secret)
			return
		}
		for _, c := range configs {
			require.True(t, c.hasCredential() && c.url != "" && c.name != "", "an account that lacks something")
		}
	})
}
