package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/simulator"
)

// History is what `starter history` printed once every run had closed.
type History struct {
	Rows []Row
	// Lag is the longest that a write may arrive after its run was terminated.
	Lag time.Duration
}

// Row is one change, which ended At.
type Row struct {
	At        time.Time
	Cluster   string // name or ID
	Subject   string // an add-on, or "pool" and a pool
	From, To  string
	State     string
	RunID, By string
}

// checkHistory wants a row for each write that took effect: the first of its subject to end after it.
// A row that is missing leaves its writes to the next one, which then does not say what they did.
func (t *trial) checkHistory() {
	if t.History == nil {
		return
	}
	rows := slices.DeleteFunc(slices.Clone(t.History.Rows), func(row Row) bool { return row.Cluster != t.cluster.ID && row.Cluster != t.cluster.Name })
	slices.SortStableFunc(rows, func(a, b Row) int { return a.At.Compare(b.At) })
	writes := make([][]simulator.Write, len(rows))
	for _, w := range t.log {
		if !w.Applied || w.Operation == simulator.OpDrift {
			continue
		}
		if at := t.History.rowOf(w, rows); at >= 0 {
			writes[at] = append(writes[at], w)
		} else {
			t.report(EveryWriteRecorded, w, "the history has no row for this %s", w.Operation)
		}
	}
	for i, row := range rows {
		if len(writes[i]) == 0 {
			continue
		}
		t.checkRowApart(i, rows, writes)
		if why := row.misstates(writes[i]); why != "" {
			t.report(EveryWriteRecorded, writes[i][0], "the row of %s %s", row.At.Format("15:04:05.000"), why)
		}
	}
}

func (h *History) rowOf(w simulator.Write, rows []Row) int {
	subject, sent := cmp.Or(w.Addon, "pool "+w.Pool), sentAt(w)
	if at := slices.IndexFunc(rows, func(row Row) bool { return row.Subject == subject && !row.At.Before(sent) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(rows, func(row Row) bool {
		return row.Subject == subject && row.State == "failed" && !row.At.Add(h.Lag).Before(sent)
	})
}

// sentAt is as precise as a row's time.
func sentAt(w simulator.Write) time.Time { return cmp.Or(w.Sent, w.At).Truncate(time.Millisecond) }

// misstates says what the row has wrong about its writes, or nothing.
func (row Row) misstates(writes []simulator.Write) string {
	first, last := writes[0], writes[len(writes)-1]
	switch {
	case row.By == "" || row.RunID == "":
		return "does not say who asked for it, or in which run"
	case first.Pool != "":
		return row.omittedEdit(writes)
	case first.Before.Health != simulator.Absent && row.From != first.Before.Version:
		return "begins at " + cmp.Or(row.From, "nothing") + ", and the write met " + first.Before.Version
	case row.State == "changed" && last.Operation != simulator.OpDisable && row.To != last.After.Version:
		return "ends at " + cmp.Or(row.To, "nothing") + ", and the write left " + last.After.Version
	}
	return ""
}

func (row Row) omittedEdit(writes []simulator.Write) string {
	from, to := strings.Split(row.From, ", "), strings.Split(row.To, ", ")
	for _, w := range writes {
		if w.Operation != simulator.OpPool {
			continue
		}
		for _, e := range editsOf(w.PoolBefore, w.Labels, w.Taints) {
			if e.from != "" && !slices.Contains(from, e.from) || e.to != "" && !slices.Contains(to, e.to) {
				return fmt.Sprintf("does not say that %s went from %q to %q", e.key, e.from, e.to)
			}
		}
	}
	return ""
}
