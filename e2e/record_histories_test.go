package e2e

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/testing/released"
	"github.com/refit/refit/internal/testing/rig"
)

// routes are ways through the workflows, by name. No name holds a dash.
type routes map[string]func(*route)

// route is one of them being recorded. Its clusters and further rollouts are called NAME-SUFFIX.
// It waits on states and never on words, and leaves a run's outcome open, so that every release can take it.
type route struct {
	*story
	*recording
	name  string
	holds int
}

// recording is what the routes on one server share.
type recording struct {
	client client.Client
	mu     sync.Mutex
	zip    *zip.Writer
}

// newRecordingStory has an account on each cloud, and a catalog for every route.
func newRecordingStory(t *testing.T) *story {
	const idle = "\n    - {name: idle}"
	return newStory(t, strings.Replace(ibmWorld, "  clusters:", `    - {name: gateway, version: 1.0.0, needs: [static-route]}
    - {name: ladder, version: "1.0"}
    - {name: ladder, version: "1.1", from: ["1.0"]}
    - {name: ladder, version: "1.2", from: ["1.0", "1.1"]}
    - {name: ladder, version: "1.3", from: ["1.2"]}
    - {name: ladder, version: "1.4", from: ["1.3"]}
    - {name: ladder, version: "2.0"}
  clusters:`, 1)+idle+civoWorld+idle+rancherWorld+idle)
}

// deafWebhook makes the workflows send their messages.
func (s *story) deafWebhook() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	s.t.Cleanup(server.Close)
	s.Setenv("REFIT_WEBHOOK_URL=" + server.URL)
}

// recordHistories takes the routes side by side, and adds every closed history to those that they held open.
func (s *story) recordHistories(path string, all ...routes) {
	s.standalone()
	shared := &recording{client: s.temporal(), zip: archive(s.t, path)}
	s.takeRoutes(shared, all...)
	closed, err := rig.AllRuns(s.soon(), shared.client)
	s.must(err)
	(&route{story: s, recording: shared}).save("closed", closed)
}

// routePlaces bounds the routes under way on all servers. Routes mostly wait, but more would swamp two cores.
var routePlaces = make(chan struct{}, 10)

func (s *story) takeRoutes(shared *recording, all ...routes) {
	var taking sync.WaitGroup
	for _, some := range all {
		for name, take := range some {
			routePlaces <- struct{}{}
			taking.Go(func() {
				defer func() { <-routePlaces }()
				s.t.Run(name, func(t *testing.T) {
					take(&route{story: s.within(t), recording: shared, name: name})
				})
			})
		}
	}
	taking.Wait()
	if s.t.Failed() {
		s.t.FailNow()
	}
}

// save names each file FOLDER/WORKFLOW-ID@RUN-ID.json.
func (r *route) save(folder string, runs []*workflowpb.WorkflowExecutionInfo) {
	for _, info := range runs {
		id, runID := info.GetExecution().GetWorkflowId(), info.GetExecution().GetRunId()
		var history *historypb.History
		// The replayer would run a pending task, and miss its commands in the history.
		r.until(id+" has no workflow task pending", func() bool {
			history = r.history(id, runID)
			return info.GetCloseTime() != nil || !taskIsPending(history)
		})
		content, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(history)
		r.must(err)
		r.must(r.write(fmt.Sprintf("%s/%s@%s.json", folder, id, runID), content))
	}
}

func (r *route) history(workflowID, runID string) *historypb.History {
	history := &historypb.History{}
	for events := r.client.GetWorkflowHistory(r.soon(), workflowID, runID, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		r.must(err)
		history.Events = append(history.Events, event)
	}
	return history
}

func taskIsPending(history *historypb.History) bool {
	for _, event := range slices.Backward(history.GetEvents()) {
		if event.GetWorkflowTaskCompletedEventAttributes() != nil {
			return false
		}
		if event.GetWorkflowTaskScheduledEventAttributes() != nil {
			break
		}
	}
	return true
}

func (r *recording) write(name string, content []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	file, err := r.zip.Create(name)
	if err == nil {
		_, err = file.Write(content)
	}
	return err
}

// hold saves the route's open runs as they are now.
func (r *route) hold() {
	var open []*workflowpb.WorkflowExecutionInfo
	r.poll("a run is listed as open", func() bool {
		all, err := store.List(r.soon(), r.client, "ExecutionStatus = 'Running'")
		r.must(err)
		open = slices.DeleteFunc(all, func(info *workflowpb.WorkflowExecutionInfo) bool {
			return !slices.ContainsFunc(strings.Split(info.GetExecution().GetWorkflowId(), "/"), func(part string) bool {
				return strings.HasPrefix(part+"-", r.name+"-")
			})
		})
		return len(open) > 0
	})
	r.holds++
	r.save(fmt.Sprintf("open-%d", r.holds), open)
}

// poll is until for a condition that is dear to ask.
func (s *story) poll(what string, condition func() bool) {
	s.t.Helper()
	s.until(what, func() bool {
		met := condition()
		if !met {
			time.Sleep(time.Second)
		}
		return met
	})
}

func (r *route) of(suffix string) string { return r.name + "-" + suffix }

// add makes an IBM cluster for each suffix.
func (r *route) add(suffixes, keys string) { r.addOn("ibm", suffixes, keys) }

func (r *route) addOn(cloud, suffixes, keys string) {
	r.t.Helper()
	world, err := simulator.ReadWorld(strings.NewReader("ibm: {clusters: [{" + keys + "}]}"))
	r.must(err)
	for suffix := range strings.FieldsSeq(suffixes) {
		cluster := world.IBM.Clusters[0]
		if cluster.Name = r.of(suffix); cluster.Count == 0 {
			cluster.ID = cluster.Name
		}
		r.must(r.sim.AddCluster(cloud, cluster))
	}
}

func (r *route) fault(suffix string, fault simulator.Fault) int {
	fault.Cluster = r.of(suffix)
	return r.sim.MustInject(fault)
}

// slow keeps a cluster's next change going until drift ends it.
func (r *route) slow(suffix string) {
	r.fault(suffix, simulator.Fault{Kind: simulator.SlowChange, Delay: time.Hour, Times: 1})
}

// drift changes an add-on behind Refit's back. Empty fields stay, but the health becomes normal.
func (r *route) drift(suffix string, addon simulator.Addon) {
	r.t.Helper()
	r.must(r.sim.SetAddon(r.of(suffix), addon))
}

func (r *route) awaitSent(suffix, operation string) {
	r.t.Helper()
	r.until(r.of(suffix)+" is sent "+operation, func() bool {
		return slices.ContainsFunc(r.sim.Writes(r.of(suffix)), func(w simulator.Write) bool { return w.Operation == operation })
	})
}

// wishing writes the route's fleet file, for all of its clusters on a cloud.
func (r *route) wishing(cloud, wishes, rollout string) string {
	return r.fleet(r.name, fmt.Sprintf("targets: [{provider: %s, select: {names: [%s]}, %s}]\nrollout: {%s}\n", cloud, r.of("*"), wishes, rollout))
}

func (r *route) start(wishes, rollout string) { r.detach(r.wishing("ibm", wishes, rollout)) }

func (r *route) detach(file string) { r.ask("apply", "--yes", "--detach", "-f", file) }

// ask runs a command that prints a rollout, whatever its exit code. It asks again if a busy server kept it from answering.
func (r *route) ask(args ...string) rollout {
	r.t.Helper()
	var result rig.Result
	for range 4 {
		var err error
		result, err = r.Starter(r.soon(), append(args, "--output", "json")...)
		if r.must(err); result.Stdout != "" {
			break
		}
	}
	return r.rolloutIn(result)
}

// complete takes a rollout from its start to its end.
func (r *route) complete(wishes, rollout string) {
	r.start(wishes, rollout)
	r.end()
}

func (r *route) end() { r.awaitClosed(model.RolloutID(r.name)) }

func (r *route) awaitClosed(workflowID string) {
	r.t.Helper()
	ctx := r.soon()
	_ = r.client.GetWorkflow(ctx, workflowID, "").Get(ctx, nil) // any outcome will do
	r.must(ctx.Err())
}

// control steers the route's rollout.
func (r *route) control(action string, args ...string) {
	r.t.Helper()
	r.starter(0, append([]string{action, r.name}, args...)...)
}

func (r *route) abort() {
	r.control("abort", "--yes")
	r.end()
}

// await fails if the rollout closes first.
func (r *route) await(what string, reached func(rollout) bool) {
	r.t.Helper()
	r.poll(r.name+" "+what, func() bool {
		now := r.ask("status", r.name)
		if !reached(now) && !now.Open {
			r.t.Fatalf("%s closed before it %s: %+v", r.name, what, now)
		}
		return reached(now)
	})
}

// waits is true at an approval, a soak, a pause and a shut window.
func waits(r rollout) bool { return r.Open && r.Counts.Running == 0 && r.Waiting.Reason != "" }

func (r *route) holdWaiting() {
	r.t.Helper()
	r.await("waits", waits)
	r.hold()
}

// endOrAbort is for a gate that one release opens and another keeps shut.
func (r *route) endOrAbort() {
	r.await("ends or waits for a person", func(now rollout) bool { return !now.Open || waits(now) && now.Waiting.Until.IsZero() })
	_, err := r.Starter(r.soon(), "abort", r.name, "--yes")
	r.must(err)
	r.end()
}

// outgrow pads a history until the server suggests continuing as new, and nudges the run until it has.
func (r *route) outgrow(workflowID string, nudge func()) {
	first := r.client.GetWorkflow(r.soon(), workflowID, "").GetRunID()
	for range 3 {
		if err := r.client.SignalWorkflow(r.soon(), workflowID, first, released.PaddingSignal, make([]byte, 1500<<10)); !store.IsNotFound(err) {
			r.must(err)
		}
	}
	r.poll(workflowID+" continues as new", func() bool {
		nudge()
		return r.client.GetWorkflow(r.soon(), workflowID, "").GetRunID() != first
	})
}

func (r *route) outgrowRollout() {
	r.outgrow(model.RolloutID(r.name), func() {
		r.control("pause")
		r.control("resume")
	})
}
