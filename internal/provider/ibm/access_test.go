package ibm

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/provider"
)

// These addresses are only parsed.
func TestWhereACredentialMayGo(t *testing.T) {
	parse := func(text string) *url.URL {
		address, err := url.Parse(text)
		require.NoError(t, err)
		return address
	}
	server := signed(parse("https://c100.private.eu-de.containers.cloud.ibm.com:30000"))
	assert.Equal(t, "c100-e.private.eu-de.containers.cloud.ibm.com:30000", server.Host)
	assert.Equal(t, server, signed(server))

	for endpoint, want := range map[string]bool{
		"https://c100-e.private.eu-de.containers.cloud.ibm.com:31000/oauth": true,
		"https://c101-e.eu-de.containers.cloud.ibm.com/oauth":               true,
		"http://c100-e.private.eu-de.containers.cloud.ibm.com/oauth":        false,
		"https://c100.containers.cloud.ibm.com.example.com/oauth":           false,
		"https://c100.containers.cloud.ibm.com@example.com/oauth":           false,
		"/oauth": false,
	} {
		assert.Equal(t, want, mayTakeKey(parse(endpoint), server), endpoint)
	}

	_, err := provider.CheckServer("http://example.com", DefaultURL)
	assert.ErrorContains(t, err, "no https address")
}
