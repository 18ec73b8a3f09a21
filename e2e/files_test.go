package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/encoding/unicode"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

const cleanFleet = `version: 1
name: mesh
targets:
  - provider: ibm
    select: {names: [shop]}
    addons:
      istio: "1.10"
      static-route: latest
`

func TestAFleetFileAsPeopleSaveItPlansAlike(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanFleet)
	s.must(err)
	want := s.starter(0, "plan", "-f", s.file("clean.yaml", cleanFleet))
	s.says(want, "static-route: install 1.0.0", "1 to change")
	for name, content := range map[string]string{
		"BOM":         "\ufeff" + cleanFleet,
		"CRLF":        strings.ReplaceAll(cleanFleet, "\n", "\r\n"),
		"UTF-16":      utf16,
		"unquoted":    strings.ReplaceAll(cleanFleet, `"`, ""),
		"letter case": strings.NewReplacer("ibm", "IBM", "latest", "Latest").Replace(cleanFleet),
	} {
		assert.Equal(t, want.Stdout, s.starter(0, "plan", "-f", s.file(name, content)).Stdout, name)
	}
}

func TestABadFleetFileReachesNoCloud(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	file := s.file("bad.yaml", strings.NewReplacer("addons", "adons", "ibm", "imb").Replace(cleanFleet))
	for _, command := range [][]string{{"validate"}, {"plan"}, {"apply", "--yes"}, {"schedule", "set", "--yes"}} {
		s.says(s.starter(1, append(command, "-f", file)...), "bad.yaml:4", "bad.yaml:6", "addons")
	}
	assert.Zero(t, s.sim.Counts().Total)
}

func TestTheExamplesPlan(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	_, err := s.Simulate(t.Context(), simulator.Demo(), rig.AnyPort)
	s.must(err)
	s.withPrometheus()
	for _, example := range []string{"fleet", "mesh", "weekly", "drift"} {
		s.starter(2, "plan", "--detailed-exitcode", "-f", "../examples/"+example+".yaml")
	}
}

func TestACloudsTextCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n"+`    - {name: "a\e[2Jb\nc", addons: [{name: "x\e]0;y\a", version: "1\r"}]}`)
	file := s.fleet("mesh", upgradeIstio)
	for _, command := range [][]string{{"list"}, {"plan", "-f", file}} {
		result := s.starter(0, command...)
		assert.False(t, strings.ContainsAny(result.Stdout+result.Stderr, "\x1b\a\r"), "%q", result.Stdout)
	}
}
