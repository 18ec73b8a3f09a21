package checks_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

const (
	adminToken    = "hush-admin"
	readerToken   = "hush-reader"
	strangerToken = "hush-stranger" // a user with no role
)

func TestTheSuiteOnRealServers(t *testing.T) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Skip("`make test-kubernetes` installs etcd, kube-apiserver and prometheus, and names their folder in KUBEBUILDER_ASSETS")
	}
	prometheus := startPrometheus(t)
	server := startKubernetes(t)
	for _, object := range append(suiteObjects(t), readOnlyRole()...) {
		server.put(t, object)
	}

	sim, url := simulator.Start(t, simulator.World{Civo: simulator.Civo{Clusters: []simulator.Cluster{{Name: awkwardName}}}})
	as := func(token string) site {
		files := withSource(prometheus)
		files["accounts.yaml"] += "accounts: [{name: default, provider: civo, kubeconfig: clusters}]\n"
		files["clusters"] = kubeconfigOf(entry{context: awkwardName, server: server.url, ca: server.ca, user: "token: " + token})
		return connect(t, sim.Env(url), files)[awkwardName]
	}
	reader := as(readerToken)
	await(t, "the role and the first samples", func() bool {
		return reader.read(t, objects("kind: Widget, names: [ready]")).Passed() && reader.read(t, query("lag", "min: 0")).Passed()
	})
	runSuite(t, reader)

	// The simulator has neither RBAC nor this much PromQL.
	expected{unknown, model.CodeUnauthorized, "401"}.in(t, as("hush-wrong").read(t, objects("kind: Pod")))
	expected{unknown, model.CodeForbidden, `cannot list resource "pods"`}.in(t, as(strangerToken).read(t, objects("kind: Pod")))
	for text, want := range map[string]expected{
		"1 + 1":                     {fail, model.CodeOutOfBounds, "the value is 2"},
		"scalar(lag)":               {unknown, model.CodeNotFinite, "NaN"},
		"lag > 50":                  {unknown, model.CodeEmpty, "no series"},
		"sum(nothing) or vector(0)": {pass, "", "the value is 0"},
		`"text"`:                    {unknown, model.CodeWrongType, "must give numbers"},
		"lag + on() lag":            {unknown, model.CodeQueryFailed, "duplicate series"},
	} {
		want.in(t, reader.read(t, query(text, "max: 1")), text)
	}

	assert.Equal(t, []string{"get", "list"}, server.verbsOfReader(t))
	status, _ := server.send(t, readerToken, http.MethodDelete, "/api/v1/namespaces/shop/pods/failed", nil)
	assert.Equal(t, http.StatusForbidden, status, "the token can only read")
	await(t, "the audit log to show a refused write too", func() bool { return slices.Contains(server.verbsOfReader(t), "delete") })
}

func readOnlyRole() []simulator.Object {
	const apiVersion = "rbac.authorization.k8s.io/v1"
	name := map[string]any{"name": "reader"}
	return []simulator.Object{
		{"apiVersion": apiVersion, "kind": "ClusterRole", "metadata": name,
			"rules": []map[string][]string{{"apiGroups": {"*"}, "resources": {"*"}, "verbs": {"get", "list"}}}},
		{"apiVersion": apiVersion, "kind": "ClusterRoleBinding", "metadata": name,
			"roleRef": map[string]string{"kind": "ClusterRole", "name": "reader"}, "subjects": []map[string]string{{"kind": "User", "name": "reader"}}},
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting for %s", what)
	}
}

func freeAddress(t *testing.T) string {
	ports, err := rig.FreePorts(t.Context(), 1)
	require.NoError(t, err)
	return "127.0.0.1:" + ports[0]
}

// start runs a server in a folder of its own, with these files and none of the test's environment.
func start(t *testing.T, program string, files map[string]string, args ...string) (dir string) {
	dir = t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), program), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"HOME=" + dir}, &output, &output
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		if cmd.ProcessState.Exited() {
			t.Errorf("%s ended by itself:\n%s", program, &output)
		}
	})
	return dir
}

func startPrometheus(t *testing.T) (url string) {
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for cluster, metrics := range suiteMetrics {
			for _, metric := range metrics {
				fmt.Fprintf(w, "%s{cluster=%q,shard=%q} %v\n", metric.Name, cluster, metric.Labels["shard"], metric.Value)
			}
		}
	}))
	t.Cleanup(target.Close)
	address := freeAddress(t)
	config := fmt.Sprintf("scrape_configs: [{job_name: suite, scrape_interval: 2s, static_configs: [{targets: [%q]}]}]", target.Listener.Addr())
	start(t, "prometheus", map[string]string{"prometheus.yml": config}, "--web.listen-address="+address)
	return "http://" + address
}

type apiServer struct {
	url, dir string
	ca       []byte
	client   *http.Client
}

func startKubernetes(t *testing.T) *apiServer {
	clients, peers, address := "http://"+freeAddress(t), "http://"+freeAddress(t), freeAddress(t)
	start(t, "etcd", nil, "--data-dir=data", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	host, port, _ := net.SplitHostPort(address)
	s := &apiServer{url: "https://" + address}
	s.dir = start(t, "kube-apiserver", map[string]string{
		"tokens":     adminToken + ",admin,1,system:masters\n" + readerToken + ",reader,2\n" + strangerToken + ",stranger,3\n",
		"audit.yaml": "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, users: [reader]}]\n",
	},
		"--etcd-servers="+clients, "--cert-dir=.", "--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--service-account-issuer=test", "--service-account-key-file=apiserver.key", "--service-account-signing-key-file=apiserver.key",
		"--token-auth-file=tokens", "--authorization-mode=RBAC", "--audit-policy-file=audit.yaml", "--audit-log-path=audit.log",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition", "--endpoint-reconciler-type=none")
	await(t, "kube-apiserver", func() bool {
		s.ca, _ = os.ReadFile(filepath.Join(s.dir, "apiserver.crt"))
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(s.ca)
		s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		status, _ := s.send(t, adminToken, http.MethodGet, "/readyz", nil)
		return status == http.StatusOK
	})
	return s
}

// send gives the status 0 if no reply came.
func (s *apiServer) send(t *testing.T, token, method, path string, body any) (int, string) {
	encoded, err := json.Marshal(body)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(encoded))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(reply)
}

// put creates an object, brings it to its generation, and writes its status as a controller would.
func (s *apiServer) put(t *testing.T, object simulator.Object) {
	write := func(method, path string, body any) {
		await(t, "the kind of "+path, func() bool {
			status, reply := s.send(t, adminToken, method, path, body)
			require.True(t, status/100 == 2 || status == http.StatusNotFound, "%s %s: %d %s", method, path, status, reply)
			return status != http.StatusNotFound
		})
	}
	metadata := object["metadata"].(map[string]any)
	collection := "/api/v1"
	if version := object["apiVersion"].(string); version != "v1" {
		collection = "/apis/" + version
	}
	if namespace, ok := metadata["namespace"].(string); ok {
		collection = path.Join(collection, "namespaces", namespace)
	}
	collection = path.Join(collection, strings.ToLower(object["kind"].(string))+"s")
	own := path.Join(collection, metadata["name"].(string))

	write(http.MethodPost, collection, object)
	if metadata["generation"] == 2 {
		write(http.MethodPatch, own, map[string]any{"spec": map[string]int{"minReadySeconds": 1}})
	}
	if status, ok := object["status"]; ok {
		write(http.MethodPatch, own+"/status", map[string]any{"status": status})
	}
}

func (s *apiServer) verbsOfReader(t *testing.T) []string {
	log, err := os.ReadFile(filepath.Join(s.dir, "audit.log"))
	require.NoError(t, err)
	verbs := map[string]bool{}
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event struct{ Verb, RequestURI string }
		require.NoError(t, json.Unmarshal(line, &event))
		assert.NotContains(t, event.RequestURI, "secrets")
		verbs[event.Verb] = true
	}
	return slices.Sorted(maps.Keys(verbs))
}
