package checks_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/checks"
	"github.com/refit/refit/internal/simulator"
)

// entry is one context of a kubeconfig, with a cluster and a user of its own.
type entry struct {
	context, server, user string
	ca                    []byte
}

func kubeconfigOf(entries ...entry) string {
	var clusters, users, contexts string
	for i, e := range entries {
		clusters += fmt.Sprintf("- {name: c%d, cluster: {server: %q, certificate-authority-data: %q}}\n", i, e.server, base64.StdEncoding.EncodeToString(e.ca))
		users += fmt.Sprintf("- {name: u%d, user: {%s}}\n", i, e.user)
		contexts += fmt.Sprintf("- {name: %q, context: {cluster: c%d, user: u%[2]d}}\n", e.context, i)
	}
	return fmt.Sprintf("apiVersion: v1\nkind: Config\ncurrent-context: %q\nclusters:\n%susers:\n%scontexts:\n%s", entries[0].context, clusters, users, contexts)
}

func certificateOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAKubeconfigLeadsToItsClusterOrToNone(t *testing.T) {
	up := []simulator.Workload{{Name: "gateway", Namespace: "shop"}}
	sim, url := simulator.Start(t, simulator.World{Civo: simulator.Civo{Clusters: []simulator.Cluster{
		{Name: "shop", ID: "s1", Workloads: up}, {Name: "twin", ID: "t1", Workloads: up}, {Name: "twin", ID: "t2", Workloads: up},
	}}})
	// A kubeconfig's credential is sent only over TLS.
	secure := httptest.NewTLSServer(sim)
	t.Cleanup(secure.Close)
	to := func(context, id string) entry {
		server, token := sim.Server(secure.URL, id)
		return entry{context, server, "token: " + token, certificateOf(secure)}
	}
	as := func(user string) entry {
		e := to("shop", "s1")
		e.user = user
		return e
	}
	_, token := sim.Server(url, "s1")
	plugin := func(script string) entry {
		return as(fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [-c, %q]}", script))
	}
	granted := `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "` + token + `"}}`
	untrusted := to("shop", "s1")
	untrusted.ca = nil
	path := filepath.Join(t.TempDir(), "clusters")
	siteWith := func(id, content string) site {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return connect(t, sim.Env(url), map[string]string{"accounts.yaml": "accounts: [{name: default, provider: civo, kubeconfig: " + path + "}]"})[id]
	}

	for name, c := range map[string]struct {
		id, content string
		want        expected
	}{
		"by name":           {"s1", kubeconfigOf(to("t1", "t1"), to("shop", "s1")), works},
		"by ID":             {"t2", kubeconfigOf(to("t1", "t1"), to("t2", "t2")), works},
		"by both":           {"t2", kubeconfigOf(to("twin/t1", "t1"), to("twin/t2", "t2")), works},
		"twice, alike":      {"s1", kubeconfigOf(to("shop", "s1"), to("s1", "s1")), works},
		"an ID token":       {"s1", kubeconfigOf(as("auth-provider: {name: oidc, config: {id-token: " + token + "}}")), works},
		"a plugin":          {"s1", kubeconfigOf(plugin("echo '" + granted + "'")), works},
		"only the current":  {"s1", kubeconfigOf(to("t1", "t1")), expected{unknown, model.CodeNoAccess, "add one named shop/s1 or s1 or shop"}},
		"twice, apart":      {"s1", kubeconfigOf(to("shop", "t1"), to("s1", "s1")), expected{unknown, model.CodeNoAccess, "different servers"}},
		"a shared name":     {"t2", kubeconfigOf(to("twin", "t1")), expected{unknown, model.CodeNoAccess, "rename this cluster's context to twin/t2"}},
		"a repeated name":   {"s1", kubeconfigOf(to("shop", "t1"), to("shop", "s1")), expected{unknown, model.CodeNoAccess, "repeats a name"}},
		"no server":         {"s1", kubeconfigOf(entry{context: "shop"}), expected{unknown, model.CodeNoAccess, "lacks a server"}},
		"not a kubeconfig":  {"s1", "hush: [", expected{unknown, model.CodeNoAccess, "cannot be read as a kubeconfig"}},
		"a confused plugin": {"s1", kubeconfigOf(plugin(`echo '{"token": "hush"}'`)), expected{unknown, model.CodeNoAccess, "credential plugin"}},
		"another authority": {"s1", kubeconfigOf(untrusted), expected{unknown, model.CodeUnreachable, "not trusted"}},
	} {
		before := len(sim.Reads(""))
		c.want.in(t, siteWith(c.id, c.content).read(t, gateway), name)
		for _, read := range sim.Reads("")[before:] {
			assert.Equal(t, c.id, read.ClusterID, name)
		}
	}
	assert.Zero(t, sim.Counts().ByOperation[simulator.OpCluster], "Civo's own kubeconfig is not fetched")

	rotated := siteWith("s1", kubeconfigOf(as("token: hush")))
	expected{unknown, model.CodeUnauthorized, "401"}.in(t, rotated.read(t, gateway))
	require.NoError(t, os.WriteFile(path, []byte(kubeconfigOf(to("shop", "s1"))), 0o600))
	works.in(t, rotated.read(t, gateway))

	slow := plugin("exec sleep 20 2>&-")
	slow.context = "s1"
	hung := siteWith("s1", kubeconfigOf(slow))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	check := fleet.Check{Kubernetes: &fleet.KubernetesCheck{Kind: "Pod"}}
	expected{unknown, model.CodeUnreachable, "in time"}.in(t, checks.Read(ctx, hung.account, hung.cluster, check))
}

// civoWith lists one cluster, shop, whose kubeconfig is as given.
func civoWith(t *testing.T, kubeconfig string) site {
	cluster := map[string]any{"id": "s1", "name": "shop", "ready": true, "status": "ACTIVE", "kubeconfig": kubeconfig}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply := any(map[string]any{"pages": 1, "items": []any{cluster}})
		if strings.HasSuffix(r.URL.Path, "/s1") {
			reply = cluster
		}
		assert.NoError(t, json.NewEncoder(w).Encode(reply))
	})
	return connect(t, map[string]string{"CIVO_API_URL": url, "CIVO_TOKEN": "hush", "CIVO_REGION": "LON1"}, nil)["shop"]
}

const noPods = `{"apiVersion": "v1", "kind": "PodList", "items": []}`

func TestCivosKubeconfigGivesACertificateAndNothingElse(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, noPods)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	encode := base64.StdEncoding.EncodeToString
	user := fmt.Sprintf("client-certificate-data: %s, client-key-data: %s", encode(certificateOf(server)), encode(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	shop := entry{"shop", server.URL, user, certificateOf(server)}
	expected{unknown, model.CodeEmpty, ""}.in(t, civoWith(t, kubeconfigOf(shop)).read(t, objects("kind: Pod")))

	ran := filepath.Join(t.TempDir(), "ran")
	shop.user = "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: touch, args: [" + ran + "]}"
	expected{unknown, model.CodeNoAccess, "one credential"}.in(t, civoWith(t, kubeconfigOf(shop)).read(t, objects("kind: Pod")))
	assert.NoFileExists(t, ran)
}

func TestAReplyNeitherRedirectsNorRepeatsACredential(t *testing.T) {
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	for name, handler := range map[string]http.HandlerFunc{
		"a redirect": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere, http.StatusFound) },
		"an echo": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
		},
		"a status": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Success"}`)
		},
		"other JSON": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"you": %q}`, r.Header.Get("Authorization"))
		},
	} {
		s := civoWith(t, kubeconfigOf(entry{context: "shop", server: serve(t, handler), user: "token: hush-token"}))
		expected{unknown, model.CodeUnreachable, ""}.in(t, s.read(t, objects("kind: Pod")+", ifEmpty: pass"), name)
	}
	assert.False(t, followed.Load())
}

func TestOverTLSAClusterIsTrustedOnlyAsItsCloudSays(t *testing.T) {
	sim, err := simulator.New(clouds())
	require.NoError(t, err)
	secure := httptest.NewTLSServer(sim)
	t.Cleanup(secure.Close)
	sites := connect(t, sim.Env(secure.URL), map[string]string{
		"ca.pem":        string(certificateOf(secure)),
		"accounts.yaml": "accounts: [{<<: &own {name: default, caFile: ca.pem}, provider: ibm}, {<<: *own, provider: civo}, {<<: *own, provider: rancher}]",
	})
	works.in(t, sites["openshift"].read(t, gateway))
	works.in(t, sites["rancher"].read(t, gateway))
	// These two name an authority of the cluster's own, which has not signed this server.
	expected{unknown, model.CodeUnreachable, "not trusted"}.in(t, sites["iks"].read(t, gateway))
	expected{unknown, model.CodeUnreachable, "not trusted"}.in(t, sites["civo"].read(t, gateway))
}

func TestAKindIsNotGuessedWhileAGroupIsSilent(t *testing.T) {
	sim, sites := simulate(t, clouds())
	for _, group := range []string{"a", "b"} {
		require.NoError(t, sim.SetObject("civo", simulator.Object{"apiVersion": group + ".example.com/v1", "kind": "Twin", "metadata": map[string]any{"name": "one"}}))
	}
	sim.MustInject(simulator.Fault{Kind: simulator.Error, Status: http.StatusServiceUnavailable, Route: "/apis/{group}/{version}", Times: 1})
	expected{unknown, model.CodePartial, "the group a.example.com could not be searched"}.in(t, sites["civo"].read(t, objects("kind: Twin")))
}

func TestOpenShiftGetsTheAPIKeyOnlyAtItsOwnHost(t *testing.T) {
	var sent atomic.Bool
	elsewhere := strings.Replace(serve(t, func(http.ResponseWriter, *http.Request) { sent.Store(true) }), "127.0.0.1", "localhost", 1)
	sim, err := simulator.New(clouds())
	require.NoError(t, err)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, ".well-known") {
			fmt.Fprintf(w, `{"authorization_endpoint": %q}`, elsewhere)
			return
		}
		sim.ServeHTTP(w, r)
	})
	expected{unknown, model.CodeNoAccess, "neither its own host nor IBM's"}.in(t, connect(t, sim.Env(url), nil)["openshift"].read(t, gateway))
	assert.False(t, sent.Load())
}

func TestASourceSendsItsSecretAndHeadersAndRepeatsNeither(t *testing.T) {
	var status atomic.Int64
	var last atomic.Pointer[http.Request]
	source := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		last.Store(r)
		w.WriteHeader(int(status.Load()))
		fmt.Fprintf(w, `{"status": "error", "errorType": "bad_data", "error": "not for %s of %s"}`, r.Header.Get("Authorization"), r.Header.Get("X-Scope-OrgID"))
	}))
	t.Cleanup(source.Close)
	sim, url := simulator.Start(t, clouds())
	s := connect(t, sim.Env(url), map[string]string{
		"token": "hush-token\n", "ca.pem": string(certificateOf(source)),
		"accounts.yaml": fmt.Sprintf("prometheus: [{name: metrics, url: '%s/a/', secretFile: token, caFile: ca.pem, headers: {X-Scope-OrgID: hush-tenant}},\n", source.URL) +
			fmt.Sprintf("  {name: basic, url: '%s', username: me, secretFile: token, caFile: ca.pem}]", source.URL),
	})["civo"]
	for code, want := range map[int64]model.ReadingCode{
		200: model.CodeUnreachable, 400: model.CodeBadQuery, 401: model.CodeUnauthorized, 403: model.CodeForbidden,
		404: model.CodeUnreachable, 422: model.CodeQueryFailed, 503: model.CodeUnreachable,
	} {
		status.Store(code)
		got := s.read(t, query("up", "min: 1"))
		expected{unknown, want, "metrics"}.in(t, got, code)
		assert.Equal(t, code == 400, got.Final, code)
	}
	assert.Equal(t, "GET /a/api/v1/query?query=up", last.Load().Method+" "+last.Load().RequestURI)
	assert.Equal(t, "Bearer hush-token", last.Load().Header.Get("Authorization"))
	assert.Equal(t, "hush-tenant", last.Load().Header.Get("X-Scope-OrgID"))

	status.Store(http.StatusBadRequest)
	got := s.read(t, "prometheus: {source: basic, query: up, min: 1}")
	user, password, _ := last.Load().BasicAuth()
	assert.Equal(t, "me:hush-token", user+":"+password)
	assert.Contains(t, got.Reason, "not for Basic [hidden]")
}
