package workflows

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// publications is each progress that a rollout has put in its memo.
type publications []model.Progress

func (p *publications) last() model.Progress { return (*p)[len(*p)-1] }

func (s *stage) publications() *publications {
	shown, prepare := new(publications), s.prepare
	s.prepare = func() {
		prepare()
		s.env.OnUpsertMemo(mock.Anything).Return(nil).Run(func(args mock.Arguments) {
			if progress, ok := args.Get(0).(map[string]any)[model.ProgressMemo].(model.Progress); ok {
				*shown = append(*shown, progress)
			}
		})
	}
	return shown
}

func eventsOf(messages []model.Message, event string) []model.Message {
	return slices.DeleteFunc(messages, func(m model.Message) bool { return m.Event != event })
}

const everyIstio = "targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: '1.11'}}]\nrollout: "

func TestASecondPersonApproves(t *testing.T) {
	// The stage's controls come from sre.
	for name, tc := range map[string]struct {
		in     model.RolloutInput
		answer string
		want   starts
	}{
		"someone else":             {model.RolloutInput{Request: model.Request{By: "ana"}}, "wave prod approved by sre", starts{"a": 0, "b": 10}},
		"whoever started it":       {model.RolloutInput{Request: model.Request{By: " SRE"}}, "refused: wave prod needs a second person, and SRE started", starts{"a": 0}},
		"whoever set the schedule": {model.RolloutInput{Request: model.Request{By: "sre"}, Scheduled: true}, "sre set or triggered this schedule", starts{"a": 0}},
		"an unknown starter":       {model.RolloutInput{}, "does not say who started it", starts{"a": 0}},
	} {
		t.Run(name, func(t *testing.T) {
			forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
				s.at(10*time.Minute, s.sends(model.Approve, "PROD", tc.answer))
				if len(tc.want) == 1 {
					s.at(time.Hour, s.sends(model.Abort, "", "aborted"))
				}
				tc.in.Fleet = readFleet(t, everyIstio+"{waves: [{name: canary, count: 1}, {name: prod, secondPerson: true}]}")
				s.apply(tc.in)
				assert.Equal(t, tc.want, s.starts())
			})
		})
	}
}

func TestAnApproverIsBriefed(t *testing.T) {
	s := newStage(t, shopWorld())
	for _, name := range []string{"west", "zone"} {
		require.NoError(t, s.sim.AddCluster("ibm", simulator.Cluster{Name: name, Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}))
	}
	heard, shown := s.webhook(), s.publications()
	var briefing *model.Briefing
	s.at(time.Hour, func() { briefing = shown.last().Briefing })
	s.at(2*time.Hour, s.sends(model.Approve, "prod", "approved"))
	file := readFleet(t, everyIstio+"{waves: [{name: canary, count: 1, soak: 5m}, {name: prod, select: {names: [west]}, secondPerson: true}]}")
	report := s.apply(model.RolloutInput{Fleet: file, Request: model.Request{By: "ana", Reason: "CHG-7"}})

	require.NotNil(t, briefing)
	assert.Equal(t, []string{
		"Started by ana: CHG-7",
		"Wave canary: 1 changed; its soak passed",
		"Done: istio: update in place 1.10 → 1.11, on shop",
		"No check has been read, so this rests on the cloud's own health status alone.",
		"Next, wave prod: 1 to change",
		"Will change: istio: update in place 1.10 → 1.11, on west",
		"Warning: istio: afterwards, restart the meshed workloads and custom gateways for their new sidecars, on west",
		"Then, with no further approval: 1 cluster of later waves",
		"To approve, someone other than ana runs: starter approve test prod",
	}, briefing.Lines())
	assert.Nil(t, report.Progress.Briefing)

	asked := eventsOf(heard(), model.EventApproval)
	require.Len(t, asked, 1)
	assert.Equal(t, briefing, asked[0].Briefing)
	assert.Equal(t, []string{"test", "prod", "ana", "starter approve test prod"}, []string{asked[0].Rollout, asked[0].Wave, asked[0].By, asked[0].Command})
	assert.Contains(t, asked[0].Text, "\nWill change: istio")
}

func TestEveryEventReachesTheMemo(t *testing.T) {
	forRule(t, []simulator.Cluster{{Name: "c", Count: 60}}, func(t *testing.T, s *fleetStage) {
		shown := s.publications()
		report := s.upgrade("{concurrency: 60, waves: []}")
		seen := map[int]bool{}
		for _, progress := range *shown {
			for _, event := range progress.Events {
				seen[event.Number] = true
			}
		}
		total := report.Progress.Events[len(report.Progress.Events)-1].Number
		assert.Greater(t, total, 120)
		assert.Len(t, seen, total)
	})
}

func TestARunGivesEachOfItsPlansWarningsOnce(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		report := s.applyFile("targets: [{provider: ibm, select: {names: ['*'], exclude: [gone]}, addons: {istio: absent}}]\nrollout: {waves: []}")
		warnings := slices.DeleteFunc(report.Progress.Events, func(e model.Event) bool { return !e.Warning })
		require.Len(t, warnings, 2)
		assert.Equal(t, "warning: exclude gone matches no cluster", warnings[0].Text)
		assert.Regexp(t, `^warning: istio: .+ \(first on a\)$`, warnings[1].Text)
	})
}

func TestAnUnreachableClusterHoldsTheNextWaveOnlyForLackOfEvidence(t *testing.T) {
	staged := func(names string) string {
		return fmt.Sprintf("{retryFor: 30m, waves: [{name: staging, select: {names: [%s]}, soak: 5m}]}", names)
	}
	for when, cutOff := range map[string]func(*fleetStage){
		// A busy cluster is set aside as an unreachable one is, without the real time that retried requests take.
		"at the survey": func(s *fleetStage) { require.NoError(t, s.sim.SetClusterState("a", "updating")) },
		"at its turn": func(s *fleetStage) {
			s.roles["a"] = slices.Repeat([]role{{takes: 30 * time.Second, state: model.SetAside}}, 100)
		},
	} {
		t.Run(when+", beside one that changed", func(t *testing.T) {
			forRule(t, named("a", "b", "c"), func(t *testing.T, s *fleetStage) {
				cutOff(s)
				report := s.upgrade(staged("a, b"))
				assert.Equal(t, map[string]model.State{"a": model.Blocked, "b": model.Changed, "c": model.Changed}, statesOf(report))
				assert.InDelta(t, 6, s.starts()["c"], 1)
			})
		})
		t.Run(when+", alone", func(t *testing.T) {
			forRule(t, named("a", "c"), func(t *testing.T, s *fleetStage) {
				cutOff(s)
				heard, shown := s.notices(), s.publications()
				s.assertHalted(s.upgrade(staged("a")), model.CodeNoEvidence)
				assert.NotContains(t, s.starts(), "c")
				for _, progress := range *shown {
					if progress.Waiting.Code == model.CodeNoEvidence {
						assert.WithinDuration(t, s.now(), progress.Waiting.HaltsAt, time.Minute)
					}
				}
				waits := eventsOf(*heard, model.EventWaiting)
				require.Len(t, waits, 1)
				assert.WithinDuration(t, s.now(), waits[0].HaltsAt, time.Minute)
				assert.Contains(t, waits[0].Text, "it halts at about 2026-10-23 12:3")
				assert.Equal(t, "starter skip test staging", waits[0].Command)
			})
		})
	}
}

func TestASoakThatCannotEndSendsOneMessage(t *testing.T) {
	forRule(t, named("a", "b"), func(t *testing.T, s *fleetStage) {
		heard := s.notices()
		s.at(50*time.Minute, func() { s.deny("a") })
		s.assertHalted(s.upgrade(longSoak), model.CodeSoakUnknown)
		waits := eventsOf(*heard, model.EventWaiting)
		require.Len(t, waits, 1)
		assert.WithinDuration(t, s.now(), waits[0].HaltsAt, time.Minute)
	})
}

// notices stands in for the Notify workflow, which would not outlive the environment of its parent's run either.
func (s *fleetStage) notices() *[]model.Message {
	messages, prepare := new([]model.Message), s.prepare
	s.do.WebhookURL = "http://127.0.0.1:1/unused"
	s.prepare = func() {
		s.env.RegisterWorkflowWithOptions(func(_ workflow.Context, message model.Message) error {
			*messages = append(*messages, message)
			return nil
		}, workflow.RegisterOptions{Name: model.NotifyWorkflow})
		prepare()
	}
	return messages
}

func TestTheLogHasAClustersStartAndEachWaitOnce(t *testing.T) {
	forRule(t, named("a"), func(t *testing.T, s *fleetStage) {
		s.prepare = func() {
			s.cast()
			s.env.OnActivity(s.do.PlanClusters, mock.Anything, mock.Anything).Return(func(ctx context.Context, in model.Survey) (model.Surveyed, error) {
				if s.elapsed() < time.Minute {
					return model.Surveyed{Findings: []model.Finding{{Transient: true, Problem: "503"}}}, nil
				}
				return s.do.PlanClusters(ctx, in)
			})
		}
		s.roles["a"] = []role{locked, locked, locked}
		var told []string
		for _, event := range s.upgrade("{}").Progress.Events {
			if words := strings.Split(event.Text, ": "); words[0] == "a" {
				told = append(told, words[1])
			}
		}
		assert.Equal(t, []string{"set aside", "started", "set aside", "changed"}, told)
	})
}
