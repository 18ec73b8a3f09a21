package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// unreadable is the state of a row whose record cannot be decoded.
const unreadable model.State = "unreadable"

// Row is one line of the record.
type Row struct {
	At         time.Time   `json:"at"`
	Cluster    clusterJSON `json:"cluster"`
	Subject    string      `json:"subject"`
	From       string      `json:"from"`
	To         string      `json:"to"`
	State      model.State `json:"state"`
	Rollout    string      `json:"rollout"`
	RunID      string      `json:"runId"`
	By         string      `json:"by"`
	ApprovedBy string      `json:"approvedBy,omitempty"`
	Reason     string      `json:"reason,omitempty"`
	Emergency  string      `json:"emergency,omitempty"`

	BeganAt time.Time   `json:"beganAt,omitzero"`
	Wave    string      `json:"wave,omitempty"`
	Route   model.Route `json:"route,omitempty"`
	// Unconfirmed says that To is what was asked for, as no read has shown it.
	Unconfirmed bool         `json:"unconfirmed,omitempty"`
	Settings    []string     `json:"settings,omitempty"`
	Edits       []model.Edit `json:"edits,omitempty"`
	// Code and Problem say why it did not end as planned.
	Code    model.Code `json:"code,omitempty"`
	Problem string     `json:"problem,omitempty"`
	// With names the chart that took this CRD chart along.
	With string `json:"with,omitempty"`
	// PutBack says that it returns an add-on to what an earlier change found.
	PutBack    bool           `json:"putBack,omitempty"`
	Repair     bool           `json:"repair,omitempty"`
	Repairs    []model.Repair `json:"repairs,omitempty"`
	Scheduled  bool           `json:"scheduled,omitempty"`
	WorkflowID string         `json:"workflowId"`

	// clusterKey tells apart the clusters of two servers that have the same ID.
	clusterKey string
}

// RowsOf gives a change its row, and one each to the repair that ended it and to its CRD charts.
func RowsOf(c model.Change) []Row {
	result, record, origin := c.Result, c.Result.Record, c.Origin
	row := Row{
		At: toMilliseconds(c.At), Cluster: clusterOf(c.Cluster), Subject: result.Subject, State: result.State,
		Rollout: c.Rollout, RunID: origin.RunID, By: origin.By, ApprovedBy: origin.ApprovedBy, Reason: origin.Reason, Emergency: origin.Emergency,
		BeganAt: toMilliseconds(record.BeganAt), Wave: origin.Wave, Route: c.Planned.Route, Code: result.Code, Problem: result.Reason,
		Repair: c.Repair, Scheduled: c.Scheduled, WorkflowID: c.Run.WorkflowID, clusterKey: c.Cluster.Key(), PutBack: c.Planned.Back,
	}
	if row.By == "" && c.Scheduled {
		row.By = "schedule"
	}
	if c.Planned.Route == "" {
		row.Edits, row.Unconfirmed = record.Edits, result.State != model.Changed
		row.From, row.To = sidesOf(record.Edits)
		return []Row{row}
	}
	row.From, row.To = versionIn(record.Found), versionIn(record.Left)
	if result.State == model.Running || row.To == "" {
		row.To, row.Unconfirmed = c.Planned.To, result.State != model.Changed
	}
	repairs, crds := repairRows(row, record.Repairs), crdRows(row, c.Planned.CRDs)
	if row.Repairs = record.Repairs; c.Planned.Route != model.Remove {
		row.Settings = record.Settings
	}
	return slices.Concat(repairs, []Row{row}, crds)
}

func toMilliseconds(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func versionIn(state model.AddonState) string {
	if state.Health == model.Absent {
		return fleet.Absent
	}
	return state.Version
}

// sidesOf lists a pool's edited labels and taints as they were, and as they became.
func sidesOf(edits []model.Edit) (from, to string) {
	var before, after []string
	for _, edit := range edits {
		before, after = append(before, edit.From), append(after, edit.To)
	}
	return joined(", ", before...), joined(", ", after...)
}

// repairRows has the last repair that an open run was told of. Those before it brought nothing back, and a release writes nothing.
func repairRows(change Row, repairs []model.Repair) []Row {
	if len(repairs) == 0 || repairs[len(repairs)-1].GiveUp {
		return nil
	}
	repair, row := repairs[len(repairs)-1], change
	row.By, row.Reason, row.ApprovedBy, row.Emergency, row.Scheduled = repair.By, repair.Reason, "", "", false
	row.From, row.Route, row.Repair, row.BeganAt = fleet.Absent, model.Restore, true, toMilliseconds(repair.At)
	if row.Unconfirmed {
		row.To = cmp.Or(repair.Version, row.To)
	}
	if row.Code == model.CodeFellBack {
		row.State, row.Code, row.Problem = model.Changed, "", ""
	}
	return []Row{row}
}

// crdRows has what the plan said. A CRD chart goes in its chart's operation, and is not read by itself.
func crdRows(chart Row, writes []model.CRDWrite) []Row {
	return each(writes, func(write model.CRDWrite) Row {
		row := chart
		row.Subject, row.With, row.Route = write.Chart, chart.Subject, model.Update
		row.From, row.To, row.Settings, row.Unconfirmed = write.From, write.To, write.Sets, chart.State != model.Changed
		if write.Level && !chart.Unconfirmed && chart.State == model.Changed {
			row.To = chart.To
		}
		if write.From == "" {
			row.From, row.Route = fleet.Absent, model.Install
		}
		return row
	})
}

// UnreadableRow has what a workflow's ID tells, which is never encrypted.
func UnreadableRow(run model.Execution, at time.Time, why error) Row {
	kind, rest, _ := strings.Cut(run.WorkflowID, "/")
	slash := strings.LastIndex(rest, "/")
	row := Row{At: toMilliseconds(at), Subject: rest[slash+1:], State: unreadable, Problem: why.Error(), WorkflowID: run.WorkflowID, clusterKey: rest[:max(slash, 0)]}
	provider, id, _ := strings.Cut(row.clusterKey, "/")
	row.Cluster.Provider = provider
	row.Cluster.ID, _, _ = strings.Cut(id, "@")
	if kind == "pool" {
		row.Subject = model.PoolSubject(row.Subject)
	}
	return row
}

func (r Row) clusterName() string { return cmp.Or(r.Cluster.Name, r.Cluster.ID) }

// summary says what the row changed, without its subject.
func (r Row) summary() string {
	if r.State == unreadable {
		return ""
	}
	summary := r.From + " → " + r.To
	if r.Route == "" {
		summary = strings.Join(each(r.Edits, model.Edit.String), ", ")
	}
	if r.Unconfirmed {
		summary += " (unconfirmed)"
	}
	return joined(", ", summary, r.remarks())
}

// remarks is what a row did besides going from one version to another.
func (r Row) remarks() string {
	var remarks []string
	if r.PutBack {
		remarks = append(remarks, "put back")
	}
	if r.Repair {
		remarks = append(remarks, "repair")
	} else if r.Route == model.Reinstall {
		remarks = append(remarks, "reinstall")
	}
	if r.With != "" {
		remarks = append(remarks, "with "+r.With)
	}
	if len(r.Settings) > 0 {
		remarks = append(remarks, "set "+strings.Join(r.Settings, ", "))
	}
	return strings.Join(remarks, ", ")
}
