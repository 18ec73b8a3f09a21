package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

type shownSchedule struct {
	Mode, Timezone, Note, By, File string
	Next                           []time.Time
	Last                           []struct{ Outcome string }
	Check                          *struct{ Verdict string }
}

func (s *story) schedule(name string) (shown shownSchedule) {
	s.t.Helper()
	s.must(json.Unmarshal([]byte(s.starter(0, "schedule", "show", name, "--output", "json").Stdout), &shown))
	return shown
}

func TestAScheduleChecksAndThenApplies(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	hears := s.webhook()
	s.furnish("shop")
	s.standalone("--no-worker")
	first := s.worker()
	set := func(version, mode string) rig.Result {
		return s.starter(0, "schedule", "set", "--yes", "-f", s.fleet("nightly", "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '"+version+"'},"+
			" checks: [{name: gateway, before: skip, kubernetes: {kind: Deployment, namespace: mesh, names: [gateway]}}]}]\n"+
			strings.Replace(distantSchedule(), "}", ", mode: "+mode+"}", 1)))
	}
	finds := func(phrase string) {
		s.says(s.starter(0, "schedule", "trigger", "nightly", "--reason", "audit"), "Started a check", "--reason is not kept")
		s.awaitSaying(phrase, "schedule", "show", "nightly")
	}

	set("1.10", "check")
	finds("no drift in 1 cluster")
	broken := gateway
	broken.Broken = true
	s.must(s.sim.SetWorkload("shop", broken))
	finds("shop: failing: check gateway fails")
	hears("nightly found failing checks", "gateway")

	s.says(set("1.11", "check"), `- istio: "1.10" + istio: "1.11"`)
	finds("shop: drifted: istio: update in place 1.10 → 1.11")
	hears("nightly found drift", "1 drifted")
	s.wrote("shop")
	s.says(s.starter(1, "status", "nightly"), "no rollout is named")
	shown := s.schedule("nightly")
	assert.Equal(t, []string{"check", "operator", "drift"}, []string{shown.Mode, shown.By, shown.Check.Verdict})
	assert.Len(t, shown.Last, 3)
	s.starter(2, "plan", "--detailed-exitcode", "-f", s.file("stored.yaml", shown.File))

	// A worker that ran no check reports it all the same.
	first.Kill()
	listening, err := s.worker("--listen", rig.AnyPort).AwaitOutput(s.soon(), regexp.MustCompile(`--listen.*?(127\.0\.0\.1:\d+)`))
	s.must(err)
	s.until("the metrics show the drift", func() bool {
		_, body := s.get("http://" + listening[1] + "/metrics")
		return strings.Contains(body, `refit_drift_clusters{schedule="nightly",state="drifted"} 1`) && strings.Contains(body, `refit_drift_complete{schedule="nightly"} 1`)
	})

	s.says(set("1.11", "apply"), "mode: check")
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion})
	s.awaitSaying("Started rollout", "schedule", "trigger", "nightly")
	s.awaitSaying("It is paused", "schedule", "show", "nightly")
	s.wrote("shop", "update istio 1.11")
	s.editedInTemporal("nightly")

	set("1.10", "check")
	s.poll("it checks again", func() bool { return s.starter(0, "schedule", "trigger", "nightly").Says("Started a check") })
	s.awaitSaying("shop: refused: istio", "schedule", "show", "nightly")
}

// editedInTemporal looks at a halted schedule as the Web UI does, and changes its time zone there.
func (s *story) editedInTemporal(name string) {
	service, id := s.connection().WorkflowService(), model.ScheduleID(name)
	described, err := service.DescribeSchedule(s.soon(), &workflowservice.DescribeScheduleRequest{Namespace: "default", ScheduleId: id})
	s.must(err)
	schedule := described.GetSchedule()
	assert.Equal(s.t, model.NoteOfHalt(s.status(name).RunID), schedule.GetState().GetNotes())
	schedule.Spec.TimezoneName = "Asia/Tokyo"
	_, err = service.UpdateSchedule(s.soon(), &workflowservice.UpdateScheduleRequest{Namespace: "default", ScheduleId: id, Schedule: schedule, RequestId: "edit"})
	s.must(err)
	s.awaitSaying("changed in Temporal to Asia/Tokyo", "schedule", "show", name)
	shown := s.schedule(name)
	require.Nil(s.t, shown.Check)
	assert.Equal(s.t, "Asia/Tokyo", shown.Timezone)
	assert.Contains(s.t, shown.Note, "Paused because the rollout halted: 1 cluster failed")
}
