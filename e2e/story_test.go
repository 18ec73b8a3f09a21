package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/rig"
)

// story is one test's clouds, server and workers.
type story struct {
	*rig.Rig
	t   *testing.T
	sim *simulator.Simulator
	// connection is shared by the chapters, and made on first use.
	connection func() client.Client
}

// newStory serves a world, given as YAML, and starts no program yet.
func newStory(t *testing.T, world string) *story {
	t.Helper()
	s := &story{Rig: rig.New(*bin, t.TempDir()), t: t}
	t.Cleanup(s.finish)
	s.connection = sync.OnceValue(s.temporal)
	parsed, err := simulator.ReadWorld(strings.NewReader(world))
	s.must(err)
	s.sim, err = s.Simulate(t.Context(), parsed, rig.AnyPort)
	s.must(err)

	// No world's health is stale for as long as a second.
	accounts := "accounts:\n"
	for cloud, clusters := range map[string][]simulator.Cluster{"ibm": parsed.IBM.Clusters, "civo": parsed.Civo.Clusters, "rancher": parsed.Rancher.Clusters} {
		if len(clusters) > 0 {
			accounts += "- {name: default, provider: " + cloud + ", rate: unlimited, settle: 1s, grace: 6s}\n"
		}
	}
	s.must(s.UseAccounts(accounts))
	if *encrypt {
		s.encrypted()
	}
	return s
}

// encrypted gives a key to the programs started from now on.
func (s *story) encrypted() *story {
	s.Setenv("REFIT_CODEC_KEYS=" + codecKey("story"))
	return s
}

// unencrypted is for a story that needs plain data, whatever -encrypt says.
func (s *story) unencrypted() { s.Setenv("REFIT_CODEC_KEYS=") }

// chapter runs beside the story's other chapters, on the same programs.
func (s *story) chapter(name string, tell func(*story)) {
	s.t.Run(name, func(t *testing.T) {
		t.Parallel()
		tell(s.within(t))
	})
}

// prologue runs alone, before the chapters. It is for what would reach them, such as a freeze:
// even one with tags holds any cluster that has just started, until its tags are read.
func (s *story) prologue(name string, tell func(*story)) {
	s.t.Run(name, func(t *testing.T) { tell(s.within(t)) })
}

func (s *story) within(t *testing.T) *story {
	return &story{Rig: s.Rig, t: t, sim: s.sim, connection: s.connection}
}

func (s *story) finish() {
	s.Close()
	if !s.t.Failed() {
		return
	}
	for _, p := range s.Processes() {
		output := p.Output()
		s.t.Logf("$ %s\n%s", p, output[max(0, len(output)-3000):])
	}
}

func (s *story) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *story) soon() context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), *patience)
	s.t.Cleanup(cancel)
	return ctx
}

func (s *story) standalone(args ...string) *rig.Process {
	s.t.Helper()
	p, err := s.StartServer(s.soon(), args...)
	s.must(err)
	return p
}

func (s *story) worker(args ...string) *rig.Process {
	s.t.Helper()
	p, err := s.StartWorker(s.soon(), args...)
	s.must(err)
	return p
}

// file writes into the story's folder, and returns the path.
func (s *story) file(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// fleet writes a fleet file of that name.
func (s *story) fleet(name, body string) string {
	s.t.Helper()
	return s.file(name+".yaml", "version: 1\nname: "+name+"\n"+body)
}

// wish writes a fleet file for one cluster, and names the rollout after it.
func (s *story) wish(provider, cluster, wishes string) string {
	s.t.Helper()
	return s.fleet(cluster, "targets: [{provider: "+provider+", select: {names: ["+cluster+"]}, "+wishes+"}]")
}

func (s *story) apply(code int, file string) rig.Result {
	s.t.Helper()
	return s.starter(code, "apply", "--yes", "-f", file)
}

// starter runs the CLI and requires its exit code.
func (s *story) starter(code int, args ...string) rig.Result {
	s.t.Helper()
	return s.exits(code, s.begin(args...))
}

// begin starts the CLI without waiting for it.
func (s *story) begin(args ...string) *rig.Process {
	s.t.Helper()
	p, err := s.Start(s.Command("starter", args...))
	s.must(err)
	return p
}

func (s *story) exits(code int, p *rig.Process) rig.Result {
	s.t.Helper()
	result, err := p.Wait(s.soon())
	s.must(err)
	if result.Code != code {
		s.t.Fatalf("%s: exit code %d, want %d\n%s", p, result.Code, code, p.Output())
	}
	return result
}

func (s *story) says(result rig.Result, phrases ...string) {
	s.t.Helper()
	for _, phrase := range phrases {
		if !result.Says(phrase) {
			s.t.Errorf("the output lacks %q:\n%s%s", phrase, result.Stderr, result.Stdout)
		}
	}
}

func (s *story) awaitOutput(p *rig.Process, phrase string) {
	s.t.Helper()
	_, err := p.AwaitOutput(s.soon(), regexp.MustCompile(regexp.QuoteMeta(phrase)))
	s.must(err)
}

func (s *story) until(what string, condition func() bool) {
	s.t.Helper()
	if rig.Until(s.soon(), condition) != nil {
		s.t.Fatalf("gave up waiting until %s", what)
	}
}

// applied lists the writes that took effect on a cluster, as in "enable istio 1.23" or "pool edge".
func (s *story) applied(cluster string) []string {
	var writes []string
	for _, w := range s.sim.Writes(cluster) {
		if w.Applied {
			writes = append(writes, describeWrite(w))
		}
	}
	return writes
}

func describeWrite(w simulator.Write) string {
	if w.Operation == simulator.OpDisable {
		w.Version = ""
	}
	return strings.Join(strings.Fields(strings.Join([]string{w.Operation, w.Addon, w.Version, w.Pool}, " ")), " ")
}

func (s *story) awaitWrite(cluster, write string) {
	s.t.Helper()
	s.until(cluster+" gets "+write, func() bool { return slices.Contains(s.applied(cluster), write) })
}

// wrote requires exactly these writes to have taken effect. A disable may have been sent again.
func (s *story) wrote(cluster string, want ...string) {
	s.t.Helper()
	got := slices.CompactFunc(s.applied(cluster), func(a, b string) bool { return a == b && strings.HasPrefix(a, simulator.OpDisable) })
	if !slices.Equal(got, want) {
		s.t.Errorf("writes to %q: got %q, want %q", cluster, got, want)
	}
}

// judged holds the simulator's log against the promises.
func (s *story) judged(evidence judge.Evidence) {
	s.t.Helper()
	s.judgedOn(nil, evidence)
}

// judgedOn leaves out the clusters that are not named, unless none is.
func (s *story) judgedOn(clusters []string, evidence judge.Evidence) {
	s.t.Helper()
	evidence.Final, evidence.Reads = s.sim.State(), s.sim.Reads("")
	evidence.Log = slices.DeleteFunc(s.sim.Log(), func(w simulator.Write) bool { return clusters != nil && !slices.Contains(clusters, w.Cluster) })
	for _, violation := range judge.Check(evidence) {
		s.t.Error(violation)
	}
}
