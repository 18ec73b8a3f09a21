package preview

import (
	"slices"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
)

// Start is the soonest that windows, freezes and soaks let something begin. Changes and approvals take time on top of that.
type Start struct {
	// At is zero if nothing is to start, or if it is held.
	At time.Time
	// HeldBy names a shared freeze with no end that has to be ended first.
	HeldBy string
}

func (s Start) before(other Start) bool {
	return s.HeldBy == "" && (other.HeldBy != "" || s.At.Before(other.At))
}

// EarliestStart is that of the first wave with a change.
func (p Plan) EarliestStart() Start {
	starts := p.Starts()
	for _, wave := range p.Waves {
		if start, found := starts[wave.Name]; found {
			return start
		}
	}
	return Start{}
}

// Starts has the start of each wave with a change. A wave follows the last cluster of the one before, and its soak.
func (p Plan) Starts() map[string]Start {
	starts, from := map[string]Start{}, Start{At: p.At}
	if p.At.IsZero() {
		return starts
	}
	timetables := p.timetables()
	for w, wave := range p.Waves {
		last := from
		for i, table := range timetables[w] {
			start := p.opening(wave.Hours, table, from)
			if i == 0 || start.before(starts[wave.Name]) {
				starts[wave.Name] = start
			}
			if last.before(start) {
				last = start
			}
		}
		if from = last; len(timetables[w]) > 0 && from.HeldBy == "" {
			from.At = from.At.Add(time.Duration(wave.Soak))
		}
	}
	return starts
}

// timetable says which windows and shared freezes apply to a cluster, with one bit for each. Equal timetables start at the same time.
type timetable struct{ windows, freezes uint64 }

// timetables lists, by wave, those of the clusters that change.
func (p Plan) timetables() [][]timetable {
	frozen, selected := map[string]uint64{}, map[string]model.Selected{}
	for n, freeze := range p.Rules.Freezes {
		for _, cluster := range slices.Concat(freeze.Covered, freeze.Unknown) {
			frozen[cluster.Key()] |= 1 << n
		}
	}
	for _, s := range p.selection.Clusters {
		selected[s.Cluster.Key()] = s
	}
	tables := make([][]timetable, len(p.Waves))
	for _, group := range p.Groups {
		if !group.Plan.HasChanges() {
			continue
		}
		for _, member := range group.Members {
			w, key := slices.IndexFunc(p.Waves, func(w Wave) bool { return w.Name == member.Wave }), member.Cluster.Key()
			if table := (timetable{p.selection.Coverage.Of(selected[key], w), frozen[key]}); !slices.Contains(tables[w], table) {
				tables[w] = append(tables[w], table)
			}
		}
	}
	return tables
}

// opening is the first moment, from then on, that is in a window and in no freeze.
func (p Plan) opening(windows []fleet.Window, table timetable, from Start) Start {
	for from.HeldBy == "" {
		if gate := calendar.For(windows, table.windows, p.freezes, from.At); !gate.Open && !gate.Until.IsZero() && p.Rules.Emergency == "" {
			from.At = gate.Until
		}
		freeze, frozen := p.freezeAt(table, from.At)
		switch {
		case !frozen:
			return from
		case freeze.Until.IsZero():
			return Start{HeldBy: freeze.Name}
		}
		from.At = freeze.Until
	}
	return from
}

func (p Plan) freezeAt(table timetable, at time.Time) (model.Freeze, bool) {
	for n, freeze := range p.Rules.Freezes {
		if table.freezes&(1<<n) != 0 && !freeze.Passed && freeze.InForce(at) {
			return freeze.Freeze, true
		}
	}
	return model.Freeze{}, false
}
