package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/testing/released"
)

const (
	releases = "../testdata/released"
	// releasedAddress is fixed, because an open run names its endpoint's task queue after host and port.
	releasedAddress = "127.0.0.1:18780"
)

// jsonCommands are those whose output a release's fixtures hold.
func jsonCommands(release string) map[string][]string {
	weekly := filepath.Join(release, "weekly.yaml")
	commands := map[string][]string{
		"list":      {"list"},
		"validate":  {"validate", "-f", weekly},
		"plan":      {"plan", "-f", weekly},
		"export":    {"export"},
		"rollouts":  {"status"},
		"closed":    {"status", "mesh.istio"},
		"open":      {"status", "shop." + driver},
		"disabled":  {"repair"},
		"schedules": {"schedule", "list"},
	}
	for name, command := range commands {
		commands[name] = append(command, "--output", "json")
	}
	return commands
}

// Each folder holds a closed run, a paused schedule, and a run between its disable and its enable.
func TestReleasedDataFoldersOpen(t *testing.T) {
	t.Parallel()
	for _, path := range released.Find(t, releases, "data.zip") {
		release := filepath.Dir(path)
		t.Run(filepath.Base(release), func(t *testing.T) {
			world, err := os.ReadFile(filepath.Join(release, "world.yaml"))
			require.NoError(t, err)
			s := newStoryAt(t, string(world), releasedAddress)
			data, err := zip.OpenReader(filepath.Join(release, "data.zip"))
			s.must(err)
			defer data.Close()
			s.must(os.CopyFS(s.DataDir(), data))

			s.standalone("--no-worker")
			for name, command := range jsonCommands(release) {
				then, err := os.ReadFile(filepath.Join(release, "output", name+".json"))
				if os.IsNotExist(err) {
					continue // the command is newer than the release
				}
				s.must(err)
				now, err := s.Starter(s.soon(), command...)
				s.must(err)
				// Prose and links may change.
				assert.Empty(t, released.Losses(then, []byte(now.Stdout), "url", "next", "notice", "steps", "message", "summary", "followUp", "warnings"), name)
			}

			again := s.begin(upgradeDriver...)
			s.awaitOutput(again, "Attached")
			s.worker()
			s.exits(0, again)
			s.wrote("shop", "enable "+driver+" 3.0.1")
			s.driverIs("shop", "3.0.1")

			s.starter(0, "schedule", "trigger", "weekly")
			s.starter(0, "watch", "weekly")
			assert.Equal(t, "1.11", s.sim.Cluster("edge").Addon("istio").Version)
		})
	}
}
