package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
	"github.com/refit/refit/internal/testing/released"
)

const releases = "../testdata/released"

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
			s := openReleased(t, path)
			s.standalone("--no-worker")
			for name, command := range jsonCommands(release) {
				then, err := os.ReadFile(filepath.Join(release, "output", name+".json"))
				if os.IsNotExist(err) {
					continue // the command is newer than the release
				}
				s.must(err)
				now, err := s.Starter(s.soon(), command...)
				s.must(err)
				// Prose, links and times to come may change.
				assert.Empty(t, released.Losses(then, []byte(now.Stdout), "url", "next", "earliestStart", "notice", "steps", "message", "summary", "followUp", "warnings"), name)
			}

			s.says(s.starter(0, "schedule", "show", "weekly"), "applies its file", "name: weekly", "It is paused")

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

// The same runs are in a plain folder and in an encrypted one. There, a run that has enabled its add-on again
// has an encrypted nil for its saved settings.
func TestReleasedRunsAreFinished(t *testing.T) {
	t.Parallel()
	for _, path := range released.Find(t, releases, "unfinished*/data.zip") {
		folder := strings.TrimPrefix(filepath.Dir(path), releases+"/")
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			s := openReleased(t, path)
			s.standalone("--no-worker")
			assert.ElementsMatch(t, []string{"abandoned-a abandoned", "disabled-a disabled", "stuck-a stuck"}, s.disabled())
			s.worker()

			const enable = "enable " + driver + " 3.0.1"
			s.starter(0, "watch", "disabled")
			// In a folder that is older than retryFor, this rollout halts, and its reinstall goes on alone.
			// One of the first release waits for its reinstall however long that takes.
			watched, err := s.Starter(s.soon(), "watch", "stuck", "--output", "json")
			s.must(err)
			if stuck := s.rolloutIn(watched); stuck.Phase != "succeeded" {
				assert.False(t, strings.HasPrefix(folder, "1-open/"), "it ended as %s", stuck.Phase)
				assert.Equal(t, []string{"halted", "stuck"}, []string{stuck.Phase, stuck.Code})
				s.until("the stuck add-on is back", func() bool { return s.sim.Cluster("stuck-a").Addon(driver).Health == simulator.Normal })
			}
			for _, cluster := range []string{"disabled-a", "stuck-a"} {
				s.wrote(cluster, enable)
				s.driverIs(cluster, "3.0.1")
			}
			s.starter(0, "watch", "enabled")
			s.wrote("enabled-a")

			s.repair(0, "abandoned-a")
			s.wrote("abandoned-a", "enable "+driver+" 3.0.0")
			s.driverIs("abandoned-a", "3.0.0")

			// Its cleared settings must not pass for saved ones, which would make a refused disable a stuck reinstall.
			refusal := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "terminated-a", Operation: simulator.OpDisable})
			further := s.wish("ibm", "terminated-a", "addons: {"+driver+": '4.0'}")
			s.apply(1, further)
			s.sim.Clear(refusal)
			s.apply(0, further)
			s.wrote("terminated-a", "disable "+driver, "enable "+driver+" 4.0")
			s.driverIs("terminated-a", "4.0")

			assert.Empty(t, s.sim.Writes("approval-b"), "it was changed with no approval")
			s.starter(0, "approve", "approval", "prod")
			for _, name := range []string{"approval", "soak"} {
				done := s.rolloutIn(s.starter(0, "watch", name, "--output", "json"))
				assert.Equal(t, []string{name + "-a", name + "-b"}, done.named("changed"))
				s.wrote(name + "-a")
				s.driverIs(name+"-b", "3.0.1")
				assert.Equal(t, "1.11", s.sim.Cluster(name+"-b").Addon("istio").Version)
			}
			assert.Empty(t, s.disabled())
			s.judged(judge.Evidence{})
		})
	}
}

// openReleased unpacks a data folder, and serves the world that lies beside it. It starts no program.
func openReleased(t *testing.T, path string) *story {
	world, err := os.ReadFile(filepath.Join(filepath.Dir(path), "world.yaml"))
	require.NoError(t, err)
	s := newStory(t, string(world))
	s.Setenv("REFIT_CODEC_KEYS=" + released.Keys(t, path))
	data, err := zip.OpenReader(path)
	s.must(err)
	defer data.Close()
	s.must(os.CopyFS(s.DataDir(), data))
	return s
}
