package e2e

import (
	"archive/zip"
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/testing/released"
)

var (
	record     = flag.String("record", "", "TestRecord writes the fixtures of the release with this name")
	recordSlow = flag.Bool("slow", false, "TestRecord also takes the routes that last over ten minutes")
)

// TestRecord adds a release's fixtures. It never replaces those of another.
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("it runs with -record NAME")
	}
	release := filepath.Join(releases, *record)
	require.NoError(t, os.MkdirAll(releases, 0o755))
	require.NoError(t, os.Mkdir(release, 0o755))
	in := func(name string) string { return filepath.Join(release, name) }
	var recording sync.WaitGroup
	for name, part := range map[string]func(*testing.T){
		"fleets": func(t *testing.T) { recordFleetFiles(t, release) },
		"data":   func(t *testing.T) { recordDataFolder(t, release) },
		"histories": func(t *testing.T) {
			s := newRecordingStory(t)
			s.deafWebhook()
			s.recordHistories(in("histories.zip"), gateRoutes, setAsideRoutes, waveRoutes, longRoutes, reinstallRoutes, changeRoutes)
		},
		"checks": func(t *testing.T) {
			s := newRecordingStory(t).withPrometheus()
			s.deafWebhook()
			s.recordHistories(in("checks/histories.zip"), checkRoutes)
		},
		"team": func(t *testing.T) {
			s := newRecordingStory(t).withPrometheus()
			s.deafWebhook()
			s.recordHistories(in("team/histories.zip"), sharedRoutes)
		},
		"shared": func(t *testing.T) { newStory(t, sharedWorld).recordShared(in("shared")) },
		"limited": func(t *testing.T) {
			s := newRecordingStory(t)
			s.must(s.UseAccounts("accounts: [{name: default, provider: ibm, rate: 2, settle: 1s, grace: 6s}]"))
			s.recordHistories(in("limited/histories.zip"), limitedRoutes)
		},
		"encrypted": func(t *testing.T) {
			s := newRecordingStory(t)
			s.encryptFor(in("encrypted"))
			s.recordHistories(in("encrypted/histories.zip"), encryptedRoutes)
		},
		"slow": func(t *testing.T) {
			if !*recordSlow {
				t.Skip("it runs with -slow")
			}
			newRecordingStory(t).recordHistories(in("slow/histories.zip"), slowRoutes)
		},
		"unfinished": func(t *testing.T) { newStory(t, shopWorld).recordUnfinished(in("unfinished")) },
		"unfinished-encrypted": func(t *testing.T) {
			s := newStory(t, shopWorld)
			s.encryptFor(in("unfinished-encrypted"))
			s.recordUnfinished(in("unfinished-encrypted"))
		},
	} {
		recording.Go(func() { t.Run(name, part) })
	}
	recording.Wait()
}

func recordFleetFiles(t *testing.T, release string) {
	for _, path := range []string{"../examples/fleet.yaml", "../examples/mesh.yaml", "../examples/weekly.yaml", "../examples/drift.yaml", "../fleet/testdata/full.yaml"} {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		f, err := fleet.Read(path, bytes.NewReader(content))
		require.NoError(t, err)
		keep(t, filepath.Join(release, "fleets", filepath.Base(path)), content)
		keep(t, filepath.Join(release, "fleets", filepath.Base(path)+".digest"), []byte(f.Digest()+"\n"))
	}
}

// encryptFor turns encryption on, and keeps the key in the fixture's folder.
func (s *story) encryptFor(folder string) {
	s.Setenv("REFIT_CODEC_KEYS=" + codecKey("fixture"))
	keep(s.t, filepath.Join(folder, released.KeysFile), []byte(codecKey("fixture")+"\n"))
}

func keep(t *testing.T, path string, content []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, content, 0o644))
}

// archive fills a zip file, which is complete once the test ends.
func archive(t *testing.T, path string) *zip.Writer {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.Create(path)
	require.NoError(t, err)
	writer := zip.NewWriter(file)
	t.Cleanup(func() {
		require.NoError(t, writer.Close())
		require.NoError(t, file.Close())
	})
	return writer
}
