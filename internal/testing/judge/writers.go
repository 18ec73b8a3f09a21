package judge

import (
	"maps"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// checkPoolsWaited relies on one writer changing pools only once its add-ons are done.
func (t *trial) checkPoolsWaited() {
	latest := map[string]simulator.Write{}
	for _, w := range t.log {
		if w.Addon != "" && w.Applied {
			latest[w.Addon] = w
		}
		if w.Operation != simulator.OpPool && w.Operation != simulator.OpNode {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(latest)) {
			change := latest[name]
			reinstalling := change.Operation == simulator.OpDisable && !t.removalAsked(name)
			running := change.Operation != simulator.OpDrift && change.Settles.After(w.At) && !t.interrupted(change.At, w.At)
			if reinstalling || running {
				t.report(NoTwoWriters, w, "the pool was written in the middle of a change to %s", name)
			}
		}
	}
}

// checkRunsApart finds a run that wrote between two writes of another, or while a change of another was under way.
func (t *trial) checkRunsApart() {
	latest := map[string]simulator.Write{}
	var previous string
	for _, w := range t.log {
		run := t.author(w)
		if run == "" {
			continue
		}
		if _, wroteBefore := latest[run]; wroteBefore && run != previous {
			t.report(NoTwoWriters, w, "run %s wrote between two writes of run %s", previous, run)
		} else if other := latest[previous]; run != previous && other.Addon != "" && other.Settles.After(w.At) {
			t.report(NoTwoWriters, w, "run %s wrote while run %s was changing %s", run, previous, other.Addon)
		}
		latest[run], previous = w, run
	}
}

// checkRowApart finds a run that wrote during the change of a row of another run. It takes the history's word for who wrote,
// so it also judges the writes that have no author because two runs wanted them.
func (t *trial) checkRowApart(i int, rows []Row, writes [][]simulator.Write) {
	row, began := rows[i], sentAt(writes[i][0])
	for j, other := range rows {
		for _, w := range writes[j] {
			if other.RunID != row.RunID && sentAt(w).After(began) && sentAt(w).Before(row.At.Truncate(time.Millisecond)) {
				t.report(NoTwoWriters, w, "by the history, run %s wrote while run %s was changing %s", other.RunID, row.RunID, row.Subject)
			}
		}
	}
}

// author names the run behind a write, if only one run that was open at the time wanted it, and claims its result.
func (t *trial) author(w simulator.Write) string {
	if t.wantedBy(w) > 1 {
		return "" // one that was aborted or failed may have sent it, and left it for the other to claim
	}
	var run string
	for _, c := range t.claims {
		if !w.Applied || c.Run == "" || c.Since.IsZero() || w.At.Before(c.Since) || w.At.After(c.At) || !c.explains(w) {
			continue
		}
		if run != "" && run != c.Run {
			return ""
		}
		run = c.Run
	}
	return run
}

func (t *trial) wantedBy(w simulator.Write) (runs int) {
	wants := func(c Claim) bool { return (c.Cluster == t.cluster.ID || c.Cluster == t.cluster.Name) && c.explains(w) }
	for _, r := range t.Rollouts {
		if r.spans(w.At) && slices.ContainsFunc(r.Wishes, wants) {
			runs++
		}
	}
	return runs
}

func (c Claim) explains(w simulator.Write) bool {
	switch w.Operation {
	case simulator.OpEnable, simulator.OpUpdate:
		return c.Addon == w.Addon && !c.Absent && (c.Version == "" || c.Version == w.Version)
	case simulator.OpPool:
		return c.Pool == w.Pool && w.Labels != nil && c.Labels != nil && c.labelsDiffer(w.Labels) == ""
	}
	return false
}
