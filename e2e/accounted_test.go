package e2e

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/refit/refit/internal/testing/judge"
)

// historyRows is all that `starter history` has.
func (s *story) historyRows() (rows []judge.Row) {
	s.t.Helper()
	var history struct {
		Changes []struct {
			judge.Row
			Cluster struct{ ID string }
		}
	}
	s.must(json.Unmarshal([]byte(s.starter(0, "history", "--output", "json").Stdout), &history))
	for _, change := range history.Changes {
		change.Row.Cluster = change.Cluster.ID
		rows = append(rows, change.Row)
	}
	slices.Reverse(rows) // oldest first, also among those of one moment
	return rows
}

// accountedFor has the judge find each of the clouds' writes in the history, and returns how many rows that has.
func (s *story) accountedFor(lag time.Duration) (rows int) {
	s.t.Helper()
	history := &judge.History{Rows: s.historyRows(), Lag: lag}
	violations := judge.Check(judge.Evidence{Log: s.sim.Log(), Final: s.sim.State(), History: history})
	// The other promises need to know what was asked for, and are judged where that is known.
	for _, violation := range slices.DeleteFunc(violations, func(v judge.Violation) bool { return v.Promise != judge.EveryWriteRecorded }) {
		s.t.Error(violation)
	}
	return len(history.Rows)
}
