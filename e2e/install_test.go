//go:build deploy

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/refit/refit"

func TestInstallFromTheArchive(t *testing.T) {
	archives, _ := filepath.Glob("../dist/refit_*_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz")
	require.Len(t, archives, 1, "run `make dist` first")
	s, name := newStory(t, shopWorld), strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz")
	check := exec.CommandContext(t.Context(), "sha256sum", "--check", "SHA256SUMS")
	check.Dir = "../dist"
	s.run(check)
	s.run(exec.CommandContext(t.Context(), "tar", "-xzf", archives[0], "-C", s.Dir))
	s.upgradeWith(filepath.Join(s.Dir, name), strings.Split(name, "_")[1])
}

// Git reads this checkout in place of the module's URL, so only what is committed is installed.
func TestInstallWithGo(t *testing.T) {
	s := newStory(t, shopWorld)
	checkout, err := filepath.Abs("..")
	s.must(err)
	head, err := exec.CommandContext(t.Context(), "git", "rev-parse", "HEAD").Output()
	s.must(err)
	commit, installed := string(head[:12]), filepath.Join(s.Dir, "bin")
	install := exec.CommandContext(t.Context(), "go", "install", module+"/cmd/...@"+commit)
	install.Dir = s.Dir
	install.Env = append(os.Environ(), "GOBIN="+installed, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	s.run(install)
	s.upgradeWith(installed, commit)
}

func (s *story) upgradeWith(installed, version string) {
	s.Bin = installed
	s.t.Chdir(s.Dir)
	for _, program := range []string{"starter", "worker", "standalone", "simulator"} {
		p, err := s.Start(s.Command(program, "--version"))
		s.must(err)
		s.says(s.exits(0, p), version)
	}
	s.standalone("--no-worker")
	s.worker()
	s.starter(0, upgradeDriver...)
	s.reinstalledOnce("shop")
}
