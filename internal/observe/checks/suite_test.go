package checks_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/checks"
	"github.com/refit/refit/internal/simulator"
)

// The suite runs against the simulator and against the real servers, so that the two cannot drift.

const (
	pass    = model.CheckPass
	fail    = model.CheckFail
	unknown = model.CheckUnknown
)

// The suite's cluster has a name that is not text in a careless query, and a neighbour that a careless pattern matches.
const (
	awkwardName   = `a.b"c\`
	neighbourName = `axb"c\`
	// manyObjects takes three pages.
	manyObjects = 410
)

var suiteMetrics = map[string][]simulator.Metric{
	neighbourName: {{Name: "errors", Value: 99}},
	awkwardName: {
		{Name: "errors", Value: 0.5},
		{Name: "lag", Labels: map[string]string{"shard": "a"}, Value: 7},
		{Name: "lag", Labels: map[string]string{"shard": "b"}, Value: 9},
		{Name: "lag", Labels: map[string]string{"shard": "c"}, Value: 1},
		{Name: "ratio", Labels: map[string]string{"shard": "a"}, Value: math.NaN()},
		{Name: "ratio", Labels: map[string]string{"shard": "b"}, Value: 3},
		{Name: "endless", Value: math.Inf(1)},
	},
}

func suiteObjects(t *testing.T) []simulator.Object {
	data, err := os.ReadFile("testdata/objects.yaml")
	require.NoError(t, err)
	var objects []map[string]any
	require.NoError(t, yaml.Unmarshal(data, &objects))
	for i := range manyObjects {
		metadata := map[string]any{"name": fmt.Sprintf("many-%03d", i), "namespace": "shop", "labels": map[string]any{"set": "many"}}
		objects = append(objects, map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
	}
	var all []simulator.Object
	for _, object := range objects {
		all = append(all, object)
	}
	return all
}

// site is one cluster, and the account that it is read with.
type site struct {
	account accounts.Account
	cluster model.Cluster
}

// connect writes the files, of which accounts.yaml is one, and lists each account's clusters by name.
func connect(t *testing.T, env, files map[string]string) map[string]site {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		env["REFIT_ACCOUNTS"] = filepath.Join(dir, "accounts.yaml")
	}
	configured, err := accounts.Load(func(name string) string { return env[name] }, nil)
	require.NoError(t, err)
	sites := map[string]site{}
	for _, account := range configured {
		clusters, err := account.Client.Clusters(t.Context(), false)
		require.NoError(t, err)
		for _, cluster := range clusters {
			cluster.Provider, cluster.Account = account.Provider, account.Name
			sites[cluster.Name], sites[cluster.ID] = site{account, cluster}, site{account, cluster}
		}
	}
	return sites
}

// read takes a check's keys as a fleet file has them.
func (s site) read(t *testing.T, keys string) model.Reading {
	t.Helper()
	f, err := fleet.Read("f.yaml", strings.NewReader("{version: 1, name: f, targets: [{provider: ibm, select: {names: [a]}, checks: [{name: c, "+keys+"}]}]}"))
	require.NoError(t, err)
	return checks.Read(t.Context(), s.account, s.cluster, f.Targets[0].Checks[0])
}

type expected struct {
	verdict model.CheckVerdict
	code    model.ReadingCode
	says    string
}

func (want expected) in(t *testing.T, got model.Reading, about ...any) {
	t.Helper()
	assert.Equal(t, want.verdict, got.Verdict, "%v: %s", about, got)
	assert.Equal(t, want.code, got.Code, "%v: %s", about, got)
	assert.Contains(t, got.Reason, want.says, about)
	assert.NotContains(t, fmt.Sprintf("%#v", got), "hush", about)
	assert.NotContains(t, fmt.Sprintf("%#v", got), "planted", about)
}

func objects(keys string) string { return "kubernetes: {namespace: shop, " + keys + "}" }

func expecting(kind, name, expression string) string {
	return objects(fmt.Sprintf("kind: %s, names: [%s], expect: %q", kind, name, expression))
}

func query(text, bounds string) string {
	return fmt.Sprintf("prometheus: {source: metrics, query: %q, %s}", text, bounds)
}

const (
	ten       = "[0,1,2,3,4,5,6,7,8,9]"
	tooCostly = ten + ".all(a, " + ten + ".all(b, " + ten + ".all(c, " + ten + ".all(d, " + ten + ".all(e, " + ten + ".all(f, a+b+c+d+e+f >= 0))))))"
	isReady   = "self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"
	ownErrors = `errors{cluster="${cluster.name}"}`
)

var suiteCases = map[string]expected{
	objects("kind: Deployment, names: [ready]"):                 {pass, "", "Deployment shop/ready is ready"},
	objects("kind: deployment, labels: tier=web"):               {pass, "", "Deployment shop/ready is ready"},
	objects("kind: Deployment, names: [ready, stale, down]"):    {fail, model.CodeNotReady, "Deployment shop/down is not ready: Available: 0/2"},
	objects("kind: Deployment, names: [ready, stale]"):          {unknown, model.CodeStale, "shop/stale is at generation 2, and its status is from generation 1"},
	objects("kind: Deployment, names: [unseen]"):                {unknown, model.CodeStale, "from generation 0"},
	objects("kind: Deployment, names: [idle]"):                  {unknown, model.CodeNoPods, "wants no pods"},
	objects("kind: Deployment, names: [x]") + ", ifEmpty: pass": {fail, model.CodeMissing, "Deployment shop/x does not exist"},
	objects("kind: StatefulSet"):                                {fail, model.CodeNotReady, "Ready: 0/2"},
	objects("kind: DaemonSet, names: [ready]"):                  {pass, "", "is ready"},
	objects("kind: DaemonSet, names: [idle]"):                   {unknown, model.CodeNoPods, "wants no pods"},
	objects("kind: DaemonSet, names: [on-delete]"):              {fail, model.CodeNotReady, "until someone deletes them"},
	objects("kind: Job, names: [running]"):                      {fail, model.CodeNotReady, "has not completed"},
	objects("kind: Job, names: [done]"):                         {pass, "", "is ready"},
	objects("kind: Pod, names: [failed]"):                       {fail, model.CodeNotReady, "its phase is Failed"},
	objects("kind: Pod, names: [crashing]"):                     {fail, model.CodeNotReady, "CrashLoop"},
	"kubernetes: {kind: Pod}":                                   {fail, model.CodeNotReady, "2 of the 2 do not pass"},

	objects("kind: Pod, labels: app=none"):                       {unknown, model.CodeEmpty, "there is no Pod in shop with the labels app=none"},
	objects("kind: Pod, labels: app=none") + ", ifEmpty: pass":   {pass, model.CodeEmpty, "there is no Pod"},
	"kubernetes: {kind: Pod, namespace: nowhere}, ifEmpty: fail": {fail, model.CodeEmpty, "there is no Pod in nowhere"},
	"kubernetes: {kind: Pod, namespace: nowhere, names: [a]}":    {fail, model.CodeMissing, "Pod nowhere/a does not exist"},
	"kubernetes: {kind: Pod, names: [failed]}":                   {unknown, model.CodeBadCheck, "add `namespace`"},
	objects("kind: Node, names: [gone]"):                         {fail, model.CodeMissing, "Node gone does not exist"},

	objects("kind: Widget, names: [ready]"):                           {pass, "", "Widget shop/ready is ready"},
	objects("kind: Widget, names: [down]"):                            {fail, model.CodeNotReady, "is not ready: no [31m disk"},
	objects("kind: Widget, names: [silent]"):                          {unknown, model.CodeNoReadiness, "say what ready means with `expect`"},
	objects("kind: Widget, names: [stale]"):                           {unknown, model.CodeStale, "from generation 1"},
	objects("kind: Twin"):                                             {unknown, model.CodeAmbiguousKind, "name one in apiVersion"},
	objects("kind: Twin, apiVersion: b.example.com/v1"):               {pass, "", "is ready"},
	objects("kind: Gadget") + ", ifEmpty: pass":                       {unknown, model.CodeNoSuchKind, "no kind Gadget"},
	objects("kind: Widget, apiVersion: a.example.com/v2, names: [x]"): {unknown, model.CodeNoSuchKind, "no kind Widget in a.example.com/v2"},

	objects(`kind: PersistentVolumeClaim, labels: app=db, expect: "self.status.phase == 'Bound'"`): {pass, "", "is as expected"},
	objects(`kind: ConfigMap, labels: set=many`):                                                   {pass, "", "each of 410 ConfigMap objects"},
	objects(`kind: ConfigMap, labels: set=many, expect: "self.metadata.name != 'many-409'"`):       {fail, model.CodeUnexpected, "shop/many-409 is not as expected"},

	expecting("Widget", "ready", isReady):                                            {pass, "", "is as expected"},
	expecting("Widget", "silent", isReady):                                           {fail, model.CodeUnexpected, "is false"},
	expecting("Widget", "stale", isReady):                                            {unknown, model.CodeStale, "from generation 1"},
	expecting("Deployment", "stale", "self.status.readyReplicas == 2"):               {unknown, model.CodeStale, "from generation 1"},
	expecting("Deployment", "down", "self.status.readyReplicas > 0"):                 {unknown, model.CodeMissingField, ".?readyReplicas.orValue("},
	expecting("Deployment", "down", "self.status.?readyReplicas.orValue(0) > 0"):     {fail, model.CodeUnexpected, "is false"},
	expecting("Deployment", "ready", "self.spec.replicas > 1.5 && size(self) > 1.5"): {pass, "", "is as expected"},
	expecting("Deployment", "ready", "self.spec.replicas * 0.9 > 1.0"):               {unknown, model.CodeExpressionError, "use double()"},
	expecting("Deployment", "ready", "self.spec.replicas"):                           {unknown, model.CodeNotBoolean, "neither true nor false"},
	expecting("Deployment", "ready", tooCostly):                                      {unknown, model.CodeTooCostly, "1,000,000"},
	expecting("ConfigMap", "settings", "self.data[self.data.password] == 'a'"):       {unknown, model.CodeMissingField, "no such field"},
	expecting("ConfigMap", "settings", "'a'.matches('(' + self.data.password)"):      {unknown, model.CodeExpressionError, "failed on the object's value"},

	query(ownErrors, "min: 0.5, max: 0.5"):                     {pass, "", "is 0.5, within bounds"},
	query("sum("+ownErrors+")", "max: 0.4"):                    {fail, model.CodeOutOfBounds, "the value is 0.5, above the max of 0.4"},
	query(`sum(errors{cluster=~'${cluster.name}'})`, "max: 1"): {pass, "", "the value is 0.5"},
	query("errors{cluster!~`${cluster.name}`}", "max: 1"):      {fail, model.CodeOutOfBounds, "is 99"},
	query("lag", "max: 5"):                                     {fail, model.CodeOutOfBounds, `shard="b"} is 9, above the max of 5 (the worst of 3 series)`},
	query("lag", "min: 2"):                                     {fail, model.CodeOutOfBounds, `shard="c"} is 1, below the min of 2`},
	query("ratio", "max: 5"):                                   {unknown, model.CodeNotFinite, `shard="a"} is NaN`},
	query("ratio", "max: 2"):                                   {fail, model.CodeOutOfBounds, "is 3"},
	query("endless", "min: 0"):                                 {unknown, model.CodeNotFinite, "+Inf"},
	query(`sum(errors{clutser="${cluster.name}"})`, "max: 1"):  {unknown, model.CodeEmpty, "metrics has no series"},
	query("nothing", "max: 1") + ", ifEmpty: pass":             {pass, model.CodeEmpty, "no series"},
	query("lag[5m]", "max: 99"):                                {unknown, model.CodeWrongType, "must give numbers"},
	query("sum(lag", "max: 1"):                                 {unknown, model.CodeBadQuery, "cannot parse the query"},
	"prometheus: {source: metrix, query: lag, max: 99}":        {unknown, model.CodeNoAccess, `did you mean "metrics"?`},
}

func runSuite(t *testing.T, s site) {
	for keys, want := range suiteCases {
		got := s.read(t, keys)
		want.in(t, got, keys)
		final := []model.ReadingCode{model.CodeBadQuery, model.CodeWrongType, model.CodeBadCheck, model.CodeAmbiguousKind}
		assert.Equal(t, slices.Contains(final, want.code), got.Final, keys)
	}

	assert.Equal(t, model.Reading{
		Subject: "check c", Verdict: fail, Code: model.CodeNotReady, Objects: []string{"shop/down"},
		Reason: "Deployment shop/down is not ready: Available: 0/2",
	}, s.read(t, objects("kind: Deployment")))
	assert.Equal(t, "9", s.read(t, query("lag", "max: 99")).Value)

	// A fleet file cannot say this, but the reader does not count on that.
	secret := fleet.Check{Kubernetes: &fleet.KubernetesCheck{Kind: "Secret", Expect: "has(self.data)"}}
	expected{unknown, model.CodeBadCheck, "cannot read Secrets"}.in(t, checks.Read(t.Context(), s.account, s.cluster, secret))

	edge := fleet.Taint{Key: "dedicated", Value: "edge", Effect: "NoSchedule"}
	tier := map[string]string{"tier": "edge"}
	for _, c := range []struct {
		pool string
		wish fleet.Pool
		want expected
	}{
		{"edge", fleet.Pool{Labels: tier, Taints: []fleet.Taint{edge}}, expected{pass, "", "on its 2 nodes"}},
		{"edge", fleet.Pool{Labels: tier, RemoveLabels: []string{"old"}}, expected{fail, model.CodeNodesDiffer, "1 of 2 nodes: edge-2"}},
		{"edge", fleet.Pool{RemoveTaints: []fleet.Taint{{Key: "old"}}}, expected{fail, model.CodeNodesDiffer, "1 of 2 nodes: edge-2"}},
		{"edge", fleet.Pool{Labels: map[string]string{"tier": "web"}}, expected{fail, model.CodeNodesDiffer, "edge-1, edge-2"}},
		{"edge", fleet.Pool{Taints: []fleet.Taint{{Key: "dedicated", Value: "web", Effect: "NoSchedule"}}}, expected{fail, model.CodeNodesDiffer, "2 of 2"}},
		{"edge", fleet.Pool{Taints: []fleet.Taint{{Key: "dedicated", Value: "edge", Effect: "NoExecute"}}}, expected{fail, model.CodeNodesDiffer, "2 of 2"}},
		{"spare", fleet.Pool{Labels: tier}, expected{unknown, model.CodeEmpty, "no node of this pool"}},
	} {
		pool := model.Pool{ID: c.pool, Name: c.pool, Labels: c.wish.Labels, Taints: c.wish.Taints}
		c.want.in(t, checks.Nodes(t.Context(), s.account, s.cluster, pool, c.wish), c.wish)
	}
}

func TestTheSuiteOnTheSimulator(t *testing.T) {
	sim, url := simulator.Start(t, simulator.World{Civo: simulator.Civo{Clusters: []simulator.Cluster{
		{Name: awkwardName, Objects: suiteObjects(t), Metrics: suiteMetrics[awkwardName]},
		{Name: neighbourName, Metrics: suiteMetrics[neighbourName]},
	}}})
	runSuite(t, connect(t, sim.Env(url), withSource(url+simulator.PrometheusPath))[awkwardName])

	require.NotEmpty(t, sim.Reads(""))
	for _, read := range sim.Reads("") {
		assert.Equal(t, "GET", read.Method)
		assert.NotRegexp(t, "secrets|watch|resourceVersion", read.Asked)
	}
}

func withSource(url string) map[string]string {
	return map[string]string{"accounts.yaml": fmt.Sprintf("prometheus: [{name: metrics, url: %q}]\n", url)}
}
