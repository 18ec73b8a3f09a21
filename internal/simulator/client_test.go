package simulator_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
)

type labels = map[string]string

// client speaks raw HTTP with the credentials that Env hands out.
type client struct {
	*sim.Simulator
	t        *testing.T
	url      string
	iamToken string
}

// answer has no status if the connection was cut.
type answer struct {
	status int
	header http.Header
	body   string
}

// ibmAddons has an update in place, a reinstall that loses options, and a dependency.
func ibmAddons(world *sim.IBM) {
	world.Catalog = []sim.Release{
		{Name: "istio", Version: "1.22"},
		{Name: "istio", Version: "1.23", From: []string{"1.22"}},
		{Name: "istio", Version: "1.24", From: []string{"1.23"}, Default: true},
		{Name: "istio-extras", Version: "1.23", Needs: []string{"istio"}},
		{Name: "vpc-block-csi-driver", Version: "5.1"},
		{Name: "vpc-block-csi-driver", Version: "5.2", Default: true},
		{Name: "static-route", Version: "1.0.0"},
		{Name: "debug-tool", Version: "2.0.0"},
	}
	for i := range world.Clusters {
		world.Clusters[i].Addons = []sim.Addon{
			{Name: "istio", Version: "1.22"},
			{Name: "vpc-block-csi-driver", Version: "5.1", Options: "apiVersion: v1\nkind: ConfigMap\ndata:\n  defaultStorageClass: ibmc-vpc-block-10iops-tier\n"},
		}
	}
}

// start serves the demo's clusters, slowed so that only Advance ends a change.
func start(t *testing.T, edits ...func(*sim.World)) *client {
	world := sim.Demo()
	ibmAddons(&world.IBM)
	world.Timings = sim.Timings{Upgrade: 10 * time.Minute, Removal: 10 * time.Minute, StaleHealth: time.Minute}
	for _, edit := range edits {
		edit(&world)
	}
	c := &client{t: t}
	c.Simulator, c.url = sim.Start(t, world)
	c.iamToken = c.login(c.Env(c.url)["IBMCLOUD_API_KEY"]).text("access_token")
	return c
}

func (c *client) login(key string) answer {
	return c.do("POST", "/identity/token", "grant_type=urn:ibm:params:oauth:grant-type:apikey&apikey="+key)
}

func (c *client) do(method, path, body string) answer {
	c.t.Helper()
	token, contentType := c.Env(c.url)["RANCHER_TOKEN_KEY"], "application/json"
	switch {
	case path == "/identity/token":
		contentType = "application/x-www-form-urlencoded"
	case strings.HasPrefix(path, "/global/"), strings.HasPrefix(path, "/v3/resources/"):
		token = c.iamToken
	case strings.HasPrefix(path, "/v2/"):
		token = c.Env(c.url)["CIVO_TOKEN"]
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

func (c *client) get(path string) answer { return c.do("GET", path, "") }

func (c *client) settle() { c.Advance(11 * time.Minute) }

func (c *client) lastWrite() sim.Write {
	writes := c.Writes("")
	require.NotEmpty(c.t, writes)
	return writes[len(writes)-1]
}

// text follows keys and indexes separated by spaces. It gives a string as it is, and the rest as JSON.
func (a answer) text(path string) string {
	var value any
	if json.Unmarshal([]byte(a.body), &value) != nil {
		return "not JSON: " + a.body
	}
	for _, step := range strings.Fields(path) {
		items, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			value = items[i]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step]
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value)
	return string(text)
}
