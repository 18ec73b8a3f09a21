package rancher

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestClusters(t *testing.T) {
	b := start(t, simulator.Rancher{PageSize: 1}, simulator.Cluster{Name: "shop", KubeVersion: "1.31.4", Tags: []string{"env:prod"}})
	clusters, err := b.Clusters(t.Context(), true)
	require.NoError(t, err)
	require.Len(t, clusters, 2)
	assert.Equal(t, "1.31.4", clusters[0].Version)
	assert.Contains(t, clusters[0].Tags, "env:prod")
	assert.Contains(t, clusters[0].Realm, "127.0.0.1:")
	assert.Equal(t, []bool{false, true}, []bool{clusters[0].NamedOnly, clusters[1].NamedOnly})
}

func TestPagingLinkLeadsToNoOtherHost(t *testing.T) {
	var strayed atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { strayed.Store(true) })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("marker") == "b" {
			fmt.Fprint(w, `{"type":"collection","data":[{"id":"b"}]}`)
			return
		}
		fmt.Fprintf(w, `{"type":"collection","data":[{"id":"a"}],"pagination":{"next":"%s/v3/clusters?marker=b"}}`, other)
	})
	clusters, err := connect(url).Clusters(t.Context(), true)
	require.NoError(t, err)
	assert.Len(t, clusters, 2)
	assert.False(t, strayed.Load())
}

func TestIgnoredTokenLeadsToNumberedPages(t *testing.T) {
	for _, heedsNumbers := range []bool{true, false} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			page := 1
			if heedsNumbers {
				page, _ = strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
			}
			var apps []string
			for i := 2 * (page - 1); i < min(2*page, 5); i++ {
				apps = append(apps, fmt.Sprintf(`{"metadata":{"name":"r%d"},"spec":{"chart":{"metadata":{"name":"c%[1]d"}}}}`, i))
			}
			fmt.Fprintf(w, `{"type":"collection","continue":"more","data":[%s]}`, strings.Join(apps, ","))
		})
		addons, err := connect(url).Addons(t.Context(), model.Cluster{ID: "c"}, nil)
		if !heedsNumbers {
			requireKind(t, provider.Unavailable, err, "nothing new")
			continue
		}
		require.NoError(t, err)
		assert.Len(t, addons, 5)
	}
}

func TestWhatAClusterIs(t *testing.T) {
	for text, want := range map[string]model.Cluster{
		`{"state":"active","conditions":[{"type":"Updated","status":"True"}]}`:    {State: "active"},
		`{"state":"active","conditions":[{"type":"Updated","status":"Unknown"}]}`: {State: "active", Busy: "Rancher is updating it", Updating: true},
		`{"state":"updating"}`:                          {State: "updating", Busy: "its state is updating", Updating: true},
		`{"state":"provisioning"}`:                      {State: "provisioning", Busy: "its state is provisioning", OutOfService: true},
		`{"state":"error"}`:                             {State: "error", Unfit: "its state is error", Faltering: true},
		`{"state":"unavailable"}`:                       {State: "unavailable", Busy: "its state is unavailable", Faltering: true},
		`{"state":"new-word"}`:                          {State: "new-word", Busy: "its state is new-word"},
		`{"state":"removing"}`:                          {State: "removing", Unfit: "its state is removing", OutOfService: true},
		`{"provider":"harvester"}`:                      {Platform: "harvester", NamedOnly: true},
		`{"labels":{"provider.cattle.io":"harvester"}}`: {Tags: []string{"provider.cattle.io:harvester"}, NamedOnly: true},
	} {
		assert.Equal(t, want, parse[cluster](t, text).update(model.Cluster{Busy: "before", Unfit: "before", Updating: true}), text)
	}
}

func TestRefusalsInDisguise(t *testing.T) {
	for _, test := range []struct {
		status int
		body   string
		want   provider.Kind
	}{
		{404, "", provider.Denied},
		{404, `{"message":"no such app"}`, provider.Conflict},
		{500, `{"message":"namespaces \"logs\" is forbidden: User u cannot get it"}`, provider.Denied},
		{500, `{"message":"no chart version found for a-1"}`, provider.Rejected},
		{500, `{"message":"etcd timed out"}`, provider.Unavailable},
		{500, "cluster agent disconnected", provider.Unavailable},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		err := connect(url).Disable(t.Context(), model.Cluster{ID: "c"}, provider.AddonWrite{Current: model.Addon{Namespace: "n", Release: "r"}})
		require.Error(t, err)
		assert.Equal(t, test.want, provider.Classify(err).Kind, test.body)
	}
}

func TestAnotherServersManagementClusterIsLeftAlone(t *testing.T) {
	b := start(t, simulator.Rancher{}, shop())
	b.cluster.Realm = "old.example.com"
	_, err := b.Addons(t.Context(), b.cluster, nil)
	require.NoError(t, err)

	b.cluster.ID = managementCluster
	_, err = b.Addons(t.Context(), b.cluster, nil)
	for _, err := range []error{
		err, b.Update(t.Context(), b.cluster, provider.AddonWrite{}), b.Disable(t.Context(), b.cluster, provider.AddonWrite{}), b.SetPool(t.Context(), b.cluster, model.PoolWrite{}),
	} {
		requireKind(t, provider.Rejected, err, "old.example.com")
	}
}
