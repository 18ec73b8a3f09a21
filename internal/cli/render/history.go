package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/text"
)

// History prints the record a batch at a time, so that a year of it is never held.
type History interface {
	Rows([]Row) console.Page
	End() console.Page
}

// Reach is how far back the record goes.
type Reach struct {
	Retention time.Duration
	Now       time.Time
}

func (r Reach) since() time.Time { return r.Now.Add(-r.Retention).UTC().Truncate(time.Second) }

func (r Reach) String() string {
	return fmt.Sprintf("Retention is %s, which reaches back to %s. A change is kept for the retention that was set when it ended.",
		span(r.Retention), text.UTC(r.since()))
}

// NewHistory takes "json", "csv" or "text".
func NewHistory(format string, reach Reach) History {
	switch format {
	case "json":
		return &jsonHistory{reach: reach}
	case "csv":
		return &csvHistory{}
	}
	return &textHistory{reach: reach}
}

type textHistory struct {
	reach Reach
	rows  int
}

// widestChange keeps a long change from wrapping its row. JSON and CSV have it whole.
const widestChange = 50

// Rows makes a table of each batch. What rows share, such as their run and reason, stands once above them.
func (h *textHistory) Rows(rows []Row) console.Page {
	if len(rows) == 0 {
		return verbatim("")
	}
	h.rows += len(rows)
	cells := [][]string{{"TIME (UTC)", "CLUSTER", "SUBJECT", "STATE", "CHANGE"}}
	for _, r := range rows {
		state := stateWord(r.State) + onlyIf(r.Code != "", " ("+string(r.Code)+")")
		cells = append(cells, []string{r.At.Format(time.DateTime), r.clusterName(), r.Subject, state, fit(r.summary(), widestChange)})
	}
	var table page
	table.table(cells)
	return paged(func(p *page) {
		p.lines = append(p.lines, "  "+table.lines[0])
		for i, r := range rows {
			if origin := originOf(r); i == 0 || origin != originOf(rows[i-1]) {
				p.origin(origin)
			}
			p.lines = append(p.lines, "  "+table.lines[i+1])
		}
		p.gap()
	})
}

// origin says in words which run made a change, for whom and why.
type origin struct{ run, people, reason string }

func originOf(r Row) origin {
	by := r.By + onlyIf(r.Scheduled && r.By != "schedule", " (schedule)")
	return origin{
		run:    cmp.Or(joined(", ", labelled("Rollout", r.Rollout), labelled("run", r.RunID)), "Run not known"),
		people: joined(", ", labelled("By", by), labelled("approved by", r.ApprovedBy)),
		reason: joined("; ", labelled("EMERGENCY:", r.Emergency), labelled("Reason:", r.Reason)),
	}
}

func (p *page) origin(o origin) {
	p.gap()
	p.line(0, strong, "%s", o.run)
	if line := joined(". ", o.people, o.reason); line != "" {
		p.line(0, plain, "%s", line)
	}
}

func (h *textHistory) End() console.Page {
	return paged(func(p *page) {
		if h.rows == 0 {
			p.line(0, plain, "No matching change is on record.")
		}
		p.line(0, faint, "%s", h.reach)
	})
}

type csvHistory struct{ headed bool }

var csvColumns = []string{
	"at", "cluster", "subject", "from", "to", "state", "rollout", "runId", "by", "approvedBy", "reason", "emergency",
	"provider", "account", "clusterId", "wave", "route", "settings", "with", "unconfirmed", "putBack", "repair", "scheduled", "code", "problem",
}

func (h *csvHistory) Rows(rows []Row) console.Page {
	var records Sheet
	if !h.headed {
		h.headed, records = true, append(records, csvColumns)
	}
	for _, r := range rows {
		records = append(records, []string{
			r.At.Format(time.RFC3339), r.Cluster.Name, r.Subject, r.From, r.To, string(r.State), r.Rollout, r.RunID, r.By, r.ApprovedBy, r.Reason, r.Emergency,
			r.Cluster.Provider, r.Cluster.Account, r.Cluster.ID, r.Wave, string(r.Route), strings.Join(r.Settings, " "), r.With,
			strconv.FormatBool(r.Unconfirmed), strconv.FormatBool(r.PutBack), strconv.FormatBool(r.Repair), strconv.FormatBool(r.Scheduled), string(r.Code), r.Problem,
		})
	}
	return records.CSV()
}

func (h *csvHistory) End() console.Page { return verbatim("") }

// jsonHistory writes one object, with each change on a line of its own.
type jsonHistory struct {
	reach  Reach
	opened bool
	rows   int
}

func (h *jsonHistory) Rows(rows []Row) console.Page {
	var out bytes.Buffer
	if !h.opened {
		h.opened = true
		fmt.Fprintf(&out, "{\n  \"version\": 1,\n  \"kind\": \"history\",\n  \"retentionSeconds\": %d,\n  \"keptSince\": %q,\n  \"changes\": [",
			h.reach.Retention/time.Second, h.reach.since().Format(time.RFC3339))
	}
	encoder := json.NewEncoder(text.Escaping(&out))
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		if h.rows++; h.rows > 1 {
			out.WriteByte(',')
		}
		out.WriteString("\n    ")
		_ = encoder.Encode(row) // a row always encodes
		out.Truncate(out.Len() - len("\n"))
	}
	return verbatim(out.String())
}

func (h *jsonHistory) End() console.Page { return verbatim("\n  ]\n}\n") }
