package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamesInAnyScript(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n    - {name: münchen, pools: [{name: größe}]}"+civoWorld+"\n    - {name: 東京, pools: [{name: 池}]}")
	s.standalone()
	for cluster, pool := range map[string]string{"münchen": "größe", "東京": "池"} {
		s.starter(0, "label", "--cluster", cluster, "--pool", pool, "tier=edge", "--yes")
		assert.Equal(t, map[string]string{"tier": "edge"}, s.sim.Cluster(cluster).Pool(pool).Labels)
	}
	s.says(s.starter(1, "enable", "größe", "--cluster", "münchen", "--yes"), "größe")
	s.says(s.starter(1, "enable", "istio", "--cluster", "münchen", "--account", "größe", "--yes"), "größe")

	id := "pool/ibm/" + s.sim.Cluster("münchen").ID + "/größe"
	request, err := http.NewRequestWithContext(s.soon(), http.MethodGet, s.UIURL+"/api/v1/namespaces/default/workflows/"+url.PathEscape(id), nil)
	s.must(err)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	shown, err := io.ReadAll(response.Body)
	s.must(err)
	assert.Contains(t, string(shown), "WORKFLOW_EXECUTION_STATUS_COMPLETED", "the Web UI finds the run")
}

func TestAccountsMoveUnderAnOpenRun(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n    - {name: shop, "+markedPool+"}"+rancherWorld+"\n    - {name: plant, "+markedPool+"}")
	s.standalone("--no-worker")
	before := s.worker()
	run := s.begin("apply", "--yes", "-f", s.fleet("moving", `
targets:
  - {provider: ibm, select: {names: [shop]}, pools: {edge: {labels: {tier: moved}}}}
  - {provider: rancher, select: {names: [plant]}, pools: {edge: {labels: {tier: moved}}}}
rollout: {waves: [{name: all, approval: true}]}`))
	s.awaitOutput(run, "approve")
	_, err := before.Stop(s.soon())
	s.must(err)

	moved := httptest.NewServer(s.sim)
	defer moved.Close()
	s.Setenv(s.sim.Environ(moved.URL)...)
	s.worker()
	s.starter(0, "approve", "moving", "all")
	s.exits(0, run)
	for _, cluster := range []string{"shop", "plant"} {
		assert.Equal(t, "moved", s.sim.Cluster(cluster).Pool("edge").Labels["tier"], cluster)
	}
}
