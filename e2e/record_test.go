package e2e

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/temporalproto"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
)

var record = flag.String("record", "", "TestRecord writes the fixtures of the release with this name")

// TestRecord adds a release's fixtures. It never replaces those of another.
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("it runs with -record NAME")
	}
	release := filepath.Join(releases, *record)
	require.NoError(t, os.MkdirAll(releases, 0o755))
	require.NoError(t, os.Mkdir(release, 0o755))
	t.Run("histories", func(t *testing.T) { recordHistories(t, release) })
	t.Run("data folder", func(t *testing.T) { recordDataFolder(t, release) })
	t.Run("fleet files", func(t *testing.T) {
		for _, path := range []string{"../examples/fleet.yaml", "../examples/weekly.yaml", "../fleet/testdata/full.yaml"} {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			f, err := fleet.Read(path, bytes.NewReader(content))
			require.NoError(t, err)
			keep(t, filepath.Join(release, "fleets", filepath.Base(path)), content)
			keep(t, filepath.Join(release, "fleets", filepath.Base(path)+".digest"), []byte(f.Digest()+"\n"))
		}
	})
}

func keep(t *testing.T, path string, content []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, content, 0o644))
}

// archive fills a zip file, which is complete once the test ends.
func archive(t *testing.T, path string) *zip.Writer {
	file, err := os.Create(path)
	require.NoError(t, err)
	writer := zip.NewWriter(file)
	t.Cleanup(func() {
		require.NoError(t, writer.Close())
		require.NoError(t, file.Close())
	})
	return writer
}

// saveHistories names each file FOLDER/WORKFLOW-ID@RUN-ID.json.
func (s *story) saveHistories(into *zip.Writer, folder string, runs []*workflowpb.WorkflowExecutionInfo) {
	c := s.temporal()
	for _, info := range runs {
		id, runID := info.GetExecution().GetWorkflowId(), info.GetExecution().GetRunId()
		history := &historypb.History{}
		for events := c.GetWorkflowHistory(s.soon(), id, runID, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			s.must(err)
			history.Events = append(history.Events, event)
		}
		content, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(history)
		s.must(err)
		file, err := into.Create(fmt.Sprintf("%s/%s@%s.json", folder, id, runID))
		s.must(err)
		_, err = file.Write(content)
		s.must(err)
	}
}

func recordDataFolder(t *testing.T, release string) {
	const world = ibmWorld + `
    - {name: mesh, id: mesh-1, addons: [{name: istio, version: "1.11"}]}
    - {name: edge, id: edge-1, addons: [` + oldIstio + `], ` + markedPool + `}
    - {name: shop, id: shop-1, addons: [` + oldDriver + `]}
`
	s := newStoryAt(t, world, releasedAddress)
	server := s.standalone()
	// Closed runs would otherwise be deleted by the first test to open the folder a month later.
	_, err := s.temporal().WorkflowService().UpdateNamespace(s.soon(), &workflowservice.UpdateNamespaceRequest{
		Namespace: "default", Config: &namespacepb.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(100 * 365 * 24 * time.Hour)},
	})
	s.must(err)
	server.Kill()
	server = s.standalone()

	s.must(s.sim.SetAddon("mesh", simulator.Addon{Name: "istio", Version: "1.10"}))
	s.starter(0, "upgrade", "istio", "--cluster", "mesh", "--version", "1.11", "--yes")
	weekly := s.fleet("weekly", `targets: [{provider: ibm, select: {names: [edge]}, addons: {istio: "1.11", debug-tool: present}, pools: {edge: {labels: {tier: web}}}}]
schedule: {cron: "0 22 * * sat", timezone: Europe/Berlin}`)
	s.starter(0, "schedule", "set", "--yes", "-f", weekly)
	s.starter(0, "schedule", "pause", "weekly")
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Operation: simulator.OpDisable, Delay: time.Hour})
	s.starter(0, append(upgradeDriver, "--detach")...)
	s.awaitSaying("is still listed", "status", "shop."+driver)
	s.awaitSaying("shop "+driver+" disabled", "repair")
	s.awaitSaying("1 running", "status")
	s.must(s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
	s.sim.MustInject(simulator.Fault{Kind: simulator.Delay, Cluster: "shop", Operation: simulator.OpEnable, Delay: time.Hour})
	server.Kill()

	content, err := os.ReadFile(weekly)
	s.must(err)
	keep(t, filepath.Join(release, "weekly.yaml"), content)
	keep(t, filepath.Join(release, "world.yaml"), []byte(strings.Replace(world, oldDriver, "", 1)))

	server = s.standalone("--no-worker")
	for name, command := range jsonCommands(release) {
		result, err := s.Starter(s.soon(), command...)
		s.must(err)
		keep(t, filepath.Join(release, "output", name+".json"), []byte(result.Stdout))
	}
	_, err = server.Stop(s.soon())
	s.must(err)
	s.must(archive(t, filepath.Join(release, "data.zip")).AddFS(os.DirFS(s.DataDir())))
	s.wrote("shop", "disable "+driver)
}

func (s *story) openRuns() []*workflowpb.WorkflowExecutionInfo {
	runs, err := store.List(s.soon(), s.temporal(), "ExecutionStatus = 'Running'")
	s.must(err)
	return runs
}
