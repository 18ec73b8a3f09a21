package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// What keeps a briefing to a few kilobytes, whatever the size of the fleet.
const (
	talliesKept = 6
	namesKept   = 3
	tallyText   = 250
	tallyName   = 80
)

// awaitedApproval is the briefing for the wave that people have been asked to approve, if there is one.
func (r *rollout) awaitedApproval() *model.Briefing {
	h := approvalGate(r.Roster, question{wave: r.Wave})
	if !h.shut() || r.Stop != "" || r.closed || !slices.Contains(r.Announced, r.wave(h.wave).Name) {
		return nil
	}
	return r.briefing(h.wave)
}

func (r *rollout) briefing(w int) *model.Briefing {
	wave, counts := r.wave(w), r.waveCounts()
	b := &model.Briefing{
		Wave: wave.Name, Command: "starter approve " + r.in.Fleet.Name + " " + wave.Name, SecondPerson: wave.SecondPerson,
		StartedBy: text.Clip(r.in.Request.By, tallyName), Reason: text.Clip(r.in.Request.Reason, tallyText), Counts: counts[w],
		Emergency: text.Clip(r.in.Request.Emergency, tallyText),
	}
	for earlier := range w {
		if counts[earlier].Total > 0 {
			b.Earlier = append(b.Earlier, model.EarlierWave{Name: r.wave(earlier).Name, Counts: counts[earlier], SoakSeconds: r.soakedSeconds(earlier)})
		}
	}
	for later := w + 1; later < len(counts) && (!r.wave(later).Approval || r.Approvals[r.wave(later).Name] != ""); later++ {
		b.Later += counts[later].Open()
	}
	var done, problems, checks, planned, warnings tally
	for _, m := range r.Members {
		switch {
		case m.Wave < w:
			tallyOutcome(m, &done, &problems)
			tallyChecks(m, &checks)
		case m.Wave == w && m.waiting():
			tallyPlan(m, r.Plans[m.Plan], &planned, &warnings)
		}
	}
	b.Done, b.Problems, b.Checks, b.Planned, b.Warnings = done.first(), problems.first(), checks.first(), planned.first(), warnings.first()
	return b
}

func (r *Roster) soakedSeconds(w int) int {
	if s := r.Soaks[w]; s == nil || s.PassedAt.IsZero() {
		return 0
	}
	return int(time.Duration(r.wave(w).Soak).Seconds())
}

func tallyOutcome(m *member, done, problems *tally) {
	for _, change := range m.Changes {
		if change.State == model.Changed {
			done.add(m, entry{subject: change.Subject, text: cmp.Or(change.Summary, "changed")}, "")
		}
	}
	switch m.State {
	case model.Failed, model.Stopped, model.Blocked, model.SetAside, model.Skipped:
		problems.add(m, entry{subject: "cluster", text: strings.Replace(string(m.State), string(model.SetAside), "set aside", 1), urgent: m.State == model.Failed}, m.Reason)
	}
}

func tallyChecks(m *member, checks *tally) {
	for _, reading := range m.Checks {
		checks.add(m, entry{subject: reading.Subject, text: string(reading.Verdict), urgent: !reading.Passed()}, reading.Reason)
	}
}

func tallyPlan(m *member, p model.Plan, planned, warnings *tally) {
	for _, change := range p.Addons {
		harmful := change.Route == model.Reinstall || change.Route == model.Remove
		planned.add(m, entry{subject: change.Wish.Name, text: change.Summary(), urgent: harmful}, "")
		if change.FollowUp != "" {
			warnings.add(m, entry{subject: change.Wish.Name, text: "afterwards, " + change.FollowUp}, "")
		}
	}
	for _, change := range p.Pools {
		planned.add(m, entry{subject: change.Subject(), text: change.Summary()}, "")
	}
	for _, warning := range warningsOf(p) {
		warnings.add(m, entry{subject: warning.Subject, text: warning.Text, urgent: true}, "")
	}
}

// entry is something that can be said of a cluster. An urgent one is shown before any that is more common.
type entry struct {
	subject, text string
	urgent        bool
}

// tally counts the clusters of which each entry can be said.
type tally struct {
	entries []entry
	counted map[entry]*model.Tally
}

func (t *tally) add(m *member, e entry, example string) {
	if t.counted = orEmpty(t.counted); t.counted[e] == nil {
		t.entries = append(t.entries, e)
		t.counted[e] = &model.Tally{Subject: text.Clip(e.subject, tallyName), Text: text.Clip(e.text, tallyText), Example: text.Clip(example, tallyText)}
	}
	counted := t.counted[e]
	if counted.Clusters++; len(counted.Names) < namesKept {
		counted.Names = append(counted.Names, text.Clip(m.Cluster.Name, tallyName))
	}
}

func (t *tally) first() (tallies model.Tallies) {
	rank := func(e entry) int {
		if e.urgent {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(t.entries, func(a, b entry) int { return cmp.Or(rank(a)-rank(b), t.counted[b].Clusters-t.counted[a].Clusters) })
	for _, e := range t.entries[:min(len(t.entries), talliesKept)] {
		tallies.Items = append(tallies.Items, *t.counted[e])
	}
	tallies.More = len(t.entries) - len(tallies.Items)
	return tallies
}
