package simulator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	sim "github.com/refit/refit/internal/simulator"
)

func (c *client) blog(rest string) string {
	return "/v2/kubernetes/clusters/" + c.Cluster("blog").ID + rest + "?region=lon1"
}

func TestCivoOnlyAddsApplications(t *testing.T) {
	c := start(t)
	put := func(list string) answer {
		return c.do("PUT", c.blog(""), `{"region":"LON1","applications":"`+list+`"}`)
	}
	assert.Equal(t, 200, put("mariadb:10GB,-metrics-server").status)
	assert.Equal(t, "5GB", c.Cluster("blog").Addon("mariadb").Plan)
	assert.Equal(t, "database_kubernetes_application_not_found", put("Cert-Manager").text("code"))
	assert.Equal(t, "database_kubernetes_application_invalid_plan", put("cert-manager:1GB").text("code"))
	assert.Equal(t, "false", put("cert-manager").text("installed_applications 2 installed"))
	c.settle()
	assert.Equal(t, "true", c.get(c.blog("")).text("installed_applications 2 installed"))
}

func TestCivoListsOneRegionInPages(t *testing.T) {
	c := start(t, func(w *sim.World) { w.Civo.Clusters = append(w.Civo.Clusters, sim.Cluster{Name: "many", Count: 20}) })
	second := c.get("/v2/kubernetes/clusters?region=LON1&page=2")
	assert.Equal(t, "2", second.text("pages"))
	assert.Equal(t, "many-00020", second.text("items 0 name"))
	assert.Equal(t, 400, c.get("/v2/kubernetes/clusters").status)
	assert.Equal(t, 404, c.get("/v2/kubernetes/clusters/"+c.Cluster("blog-dev").ID+"?region=LON1").status)
}

func TestCivoPoolKeepsWhatIsLeftOut(t *testing.T) {
	c := start(t)
	put := func(rest string) sim.Pool {
		assert.Equal(t, 200, c.do("PUT", c.blog("/pools/edge"), `{"region":"LON1",`+rest+`}`).status)
		return c.Cluster("blog").Pool("edge")
	}
	assert.Equal(t, labels{"tier": "frontend"}, put(`"taints":[{"key":"a","value":"b","effect":"NoExecute"}]`).Labels)
	assert.Equal(t, sim.Pool{Name: "edge", Size: 2, Labels: labels{}, Taints: []string{"a=b:NoExecute"}}, put(`"labels":{},"taints":null`))
	assert.Empty(t, put(`"taints":[],"count":1`).Taints)
	assert.Equal(t, []string{"count"}, c.lastWrite().Clobbered)
}
