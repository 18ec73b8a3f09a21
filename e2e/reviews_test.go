package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

func TestReviewedChanges(t *testing.T) {
	t.Parallel()
	world := ibmWorld
	for _, name := range []string{"merged", "halfway", "frozen", "banned"} {
		world += "\n    - {name: " + name + ", tags: ['is:" + name + "'], addons: [" + oldIstio + "]}"
	}
	s := newStory(t, world+`
rancher:
  catalog:
    - {name: longhorn, version: 102.3.0+up1.4.4, namespace: longhorn, crd: longhorn-crd}
    - {name: longhorn, version: 103.2.3+up1.5.5, namespace: longhorn, crd: longhorn-crd}
    - {name: longhorn, version: 103.3.1+up1.6.2, namespace: longhorn, crd: longhorn-crd}
  clusters: [{name: charts, `+oldLonghorn+`}]`)
	s.standalone()

	s.chapter("the example plans on a pull request and applies on merge", pullRequestChapter)
	s.chapter("the same plan attaches, and then does what is left", halfWayChapter)
	s.prologue("a later freeze holds it", func(s *story) {
		saved := s.savePlan(s.wish("ibm", "frozen", newIstio))
		s.starter(0, "freeze", "set", "incident", "--reason", "an outage", "--tag", "is:frozen")
		s.says(s.starter(0, "plan", "-f", strings.TrimSuffix(saved, ".plan"), "--output", "markdown"),
			"way back", "freeze incident", "it holds frozen", "Earliest start: when freeze incident is ended")
		apply := s.begin("apply", saved)
		s.awaitSaying("an outage", "status", "frozen")
		s.wrote("frozen")
		s.starter(0, "freeze", "end", "incident")
		s.exits(0, apply)
		s.wrote("frozen", "update istio 1.11")
	})
	s.chapter("a later ban blocks it", func(s *story) {
		saved := s.savePlan(s.wish("ibm", "banned", "addons: {debug-tool: latest}"))
		s.starter(0, "ban", "add", "debug-tool", "2.0.0", "--reason", "it leaks")
		s.says(s.starter(1, "apply", saved), "blocked", "it leaks")
		s.wrote("banned")
	})
	s.chapter("a chart keeps its route when more is published", func(s *story) {
		saved := s.savePlan(s.wish("rancher", "charts", "addons: {longhorn: {version: 103.3.1+up1.6.2, settings: {replicas: {z: 1, a: 2}}}}"))
		for _, version := range []string{"103.2.4+up1.5.6", "103.3.2+up1.6.3"} {
			s.must(s.sim.Publish("rancher", simulator.Release{Name: "longhorn", Version: version, Namespace: "longhorn", CRD: "longhorn-crd"}))
		}
		s.starter(0, "apply", saved)
		writes := strings.Join(s.applied("charts"), ", ")
		assert.Regexp(s.t, `up1\.5\.5.*up1\.6\.2`, writes)
		assert.NotRegexp(s.t, `up1\.5\.6|up1\.6\.3`, writes)
		s.says(s.starter(0, "apply", saved), "1 already as asked")
	})
}

func (s *story) savePlan(file string) string {
	s.t.Helper()
	s.starter(0, "plan", "-f", file, "--out", file+".plan")
	return file + ".plan"
}

func halfWayChapter(s *story) {
	file := s.wish("ibm", "halfway", `addons: {istio: "1.12"}`)
	saved, another := s.savePlan(file), filepath.Join(s.Dir, "another.plan")
	s.starter(0, "plan", "-f", file, "--out", another)
	slow := s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: "halfway", Delay: time.Hour})

	s.starter(0, "apply", saved, "--detach")
	s.says(s.starter(0, "apply", saved, "--detach"), "Attached")
	s.says(s.starter(1, "apply", another), "still running a different change")
	s.says(s.starter(1, "apply", "--yes", "-f", file), "still running a different change")
	s.must(os.Remove(file))
	s.awaitWrite("halfway", "update istio 1.11")
	s.starter(0, "abort", "halfway", "--yes")
	s.starter(1, "watch", "halfway")

	s.sim.Clear(slow)
	s.must(s.sim.SetAddon("halfway", simulator.Addon{Name: "istio", Version: "1.11"}))
	s.starter(0, "apply", saved)
	assert.Equal(s.t, "1.12", s.sim.Cluster("halfway").Addon("istio").Version)
}

// githubStandIn keeps a comment and an artifact in the folder above the checkout.
const githubStandIn = `#!/bin/sh
case "$1 $2" in
"pr comment") cp "$5" ../comment.md ;;
"run list") if [ -d ../artifact ]; then echo 7; fi ;;
"run download") cp -R ../artifact "$7" ;;
*) exit 1 ;;
esac
`

func pullRequestChapter(s *story) {
	const file = "version: 1\nname: merged\ntargets: [{provider: ibm, select: {names: [merged]}, addons: {istio: '1.11'}}]"
	github := s.t.TempDir()
	s.must(os.WriteFile(filepath.Join(github, "gh"), []byte(githubStandIn), 0o700))

	s.says(s.job(1, github, "apply", file), "has no plan")
	s.job(0, github, "plan", file)
	comment, err := os.ReadFile(filepath.Join(github, "comment.md"))
	s.must(err)
	assert.Contains(s.t, string(comment), "istio: update in place 1.10 → 1.11")
	s.says(s.job(1, github, "apply", strings.Replace(file, "1.11", "1.12", 1)), "not the one that was planned")
	s.wrote("merged")

	s.job(0, github, "apply", file)
	s.wrote("merged", "update istio 1.11")
}

type githubStep struct {
	ID, Uses, Run string
	Env, With     map[string]string
}

// job runs the steps of one of the example's jobs in a checkout with that fleet file, and requires how it ends.
func (s *story) job(code int, github, name, file string) (last rig.Result) {
	s.t.Helper()
	var example struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []githubStep }
	}
	content, err := os.ReadFile("../examples/github-actions.yml")
	s.must(err)
	s.must(yaml.Unmarshal(content, &example))
	checkout, err := os.MkdirTemp(github, name)
	s.must(err)
	s.must(os.WriteFile(filepath.Join(checkout, "fleet.yaml"), []byte(file), 0o600))

	for _, step := range example.Jobs[name].Steps {
		if strings.HasPrefix(step.Uses, "actions/upload-artifact") {
			step.Run = "mkdir ../artifact && cp " + strings.Join(strings.Fields(step.With["path"]), " ") + " ../artifact"
		}
		if step.Run == "" || step.ID == "install" { // the programs are built already
			continue
		}
		cmd := exec.CommandContext(s.soon(), "bash", "-e", "-c", step.Run)
		cmd.Dir, cmd.Env = checkout, append(s.runnerEnv(example.Env, step.Env), "PATH="+s.Bin+":"+github+":/usr/bin:/bin")
		p, err := s.Start(cmd)
		s.must(err)
		last, err = p.Wait(s.soon())
		if s.must(err); last.Code != 0 {
			break
		}
	}
	require.Equal(s.t, code, last.Code, "%s%s", last.Stderr, last.Stdout)
	return last
}

// runnerEnv has the simulator's endpoints, and of all else only what the example passes on.
func (s *story) runnerEnv(declared ...map[string]string) []string {
	values := map[string]string{"github.actor": "ana", "github.event.pull_request.html_url": "https://git.example.com/pull/7"}
	env := []string{"HOME=" + s.Dir}
	for _, entry := range s.Environ() {
		key, value, _ := strings.Cut(entry, "=")
		values["vars."+key], values["secrets."+strings.Replace(key, "IBMCLOUD_API", "IBMCLOUD_VIEWER", 1)] = value, value
		if strings.HasSuffix(key, "_ENDPOINT") {
			env = append(env, entry)
		}
	}
	expression := regexp.MustCompile(`\$\{\{ .*? \}\}`)
	for _, variables := range declared {
		for key, value := range variables {
			env = append(env, key+"="+expression.ReplaceAllStringFunc(value, func(e string) string { return values[strings.Trim(e, "${} ")] }))
		}
	}
	return env
}
