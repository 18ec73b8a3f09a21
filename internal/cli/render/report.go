package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

// Report is all that is on record of one run.
type Report struct {
	remote.Rollout
	Input model.RolloutInput
	// Rows is the run's changes, newest first.
	Rows []Row
	// Rollbacks holds the later runs that were asked to put this one back, oldest first.
	Rollbacks []remote.Rollout
	Now       time.Time
}

// ReportJSON is the result of `report`.
func ReportJSON(r Report) any {
	return struct {
		header
		Name      string         `json:"name"`
		RunID     string         `json:"runId"`
		Request   model.Request  `json:"request"`
		Scheduled bool           `json:"scheduled"`
		Asked     []wishJSON     `json:"asked"`
		Rollout   any            `json:"rollout"`
		Changes   []Row          `json:"changes"`
		Rollbacks []laterRunJSON `json:"rollbacks,omitempty"`
	}{
		headed("report"), r.Name, r.RunID, r.Input.Request, r.Input.Scheduled, wishesOf(r.Input), RolloutJSON(r.Rollout), append([]Row{}, r.Rows...),
		each(r.Rollbacks, func(later remote.Rollout) laterRunJSON { return laterRunJSON{summaryOf(later), later.RunID} }),
	}
}

type laterRunJSON struct {
	summaryJSON
	RunID string `json:"runId"`
}

// reported is one cluster of a report, with its rows oldest first.
type reported struct {
	model.ClusterReport
	rows []Row
	// began and ended span the run's own changes to it. They are zero if it had none.
	began, ended time.Time
}

// clusters joins the run's own account of each cluster with its rows. A run that is open or was
// terminated names only a few, so the others are known by their rows alone.
func (r Report) clusters() []*reported {
	var clusters []*reported
	byKey := map[string]*reported{}
	for _, c := range reports(r.Rollout) {
		cluster := &reported{ClusterReport: c}
		clusters, byKey[model.ClusterKeyOf(c.WorkflowID)] = append(clusters, cluster), cluster
	}
	for _, row := range slices.Backward(r.Rows) {
		cluster := byKey[row.clusterKey]
		if cluster == nil {
			cluster = &reported{ClusterReport: model.ClusterReport{Provider: row.Cluster.Provider, ID: row.Cluster.ID, Name: row.clusterName(), Wave: row.Wave}}
			clusters, byKey[row.clusterKey] = append(clusters, cluster), cluster
		}
		cluster.add(row, r.Now)
	}
	for _, cluster := range clusters {
		// What a terminated run last showed as running has gone on since.
		if len(cluster.rows) > 0 && (cluster.State == "" || cluster.State == model.Running && !r.Open) {
			worst := slices.MinFunc(cluster.rows, func(a, b Row) int { return byGravity(a.State, b.State) })
			cluster.State, cluster.Reason = worst.State, worst.Problem
		}
	}
	wave := func(c *reported) int {
		return slices.IndexFunc(r.Waves, func(w model.WaveProgress) bool { return w.Name == c.Wave })
	}
	slices.SortStableFunc(clusters, func(a, b *reported) int {
		return cmp.Or(wave(a)-wave(b), cmp.Or(a.began, r.Now).Compare(cmp.Or(b.began, r.Now)))
	})
	return clusters
}

func (c *reported) add(row Row, now time.Time) {
	if c.rows = append(c.rows, row); row.Repair || row.BeganAt.IsZero() {
		return // a repair can come days after the run
	}
	ended := row.At
	if row.State == model.Running {
		ended = now
	}
	if c.began.IsZero() || row.BeganAt.Before(c.began) {
		c.began = row.BeganAt
	}
	if ended.After(c.ended) {
		c.ended = ended
	}
}

func byGravity(a, b model.State) int {
	return slices.Index(worstFirst, a) - slices.Index(worstFirst, b)
}

func utc(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime)
}

// fact is one line of a report's head.
type fact struct{ Name, Value string }

func (r Report) facts() []fact {
	request := r.Input.Request
	by := cmp.Or(request.By, "not recorded")
	if r.Input.Scheduled {
		by = joined(", through ", request.By, "the schedule")
	}
	var approvals []string
	for _, wave := range r.Waves {
		if wave.ApprovedBy != "" {
			approvals = append(approvals, wave.ApprovedBy+" ("+wave.Name+")")
		}
	}
	// An open run can be given an emergency too, which its changes then carry.
	emergencies := append(each(r.Rows, func(row Row) string { return row.Emergency }), request.Emergency, r.Emergency)
	slices.Sort(emergencies)
	var ended, planID string
	if r.Input.Saved != nil {
		planID = r.Input.Saved.ID
	}
	if !r.Open {
		ended = utc(r.ClosedAt) + " UTC"
	}
	facts := []fact{
		{"Asked by", by}, {"Reason", request.Reason}, {"Emergency", joined("; ", slices.Compact(emergencies)...)},
		{"Saved plan", planID}, {"Approved by", strings.Join(approvals, ", ")}, {"Started", utc(r.StartedAt) + " UTC"}, {"Ended", ended}, {"Run", r.RunID},
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

// circumstances is what has to be read with the headline.
func (r Report) circumstances() []string {
	var lines []string
	if r.Phase != model.Incomplete && r.Reason != "" { // an incomplete run's reason only repeats its counts and outages
		lines = append(lines, "Cause: "+r.Reason)
	}
	if r.Open && r.Waiting.Reason != "" {
		lines = append(lines, "Waiting: "+r.Waiting.Reason)
	}
	if putBacks := r.PutBacks.String(); putBacks != "" {
		lines = append(lines, "onFailure: "+putBacks+".")
	}
	if banned := bannedSentence(r.Progress); banned != "" {
		lines = append(lines, banned)
	}
	for _, later := range r.Rollbacks {
		lines = append(lines, "A rollback of this run began at "+utc(later.StartedAt)+" UTC, as run "+later.RunID+". "+headline(later, r.Now))
	}
	for _, outage := range r.Outages {
		lines = append(lines, "Could not read "+outage)
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	if r.Clusters == nil && r.Counts.Total > 0 {
		lines = append(lines, "The run has no final result, so the counts are the last that it showed. "+
			"Below are all the clusters that it wrote to, and a sample of the others.")
	}
	if slices.ContainsFunc(r.Rows, func(row Row) bool { return row.State == unreadable }) {
		lines = append(lines, "Some changes of this rollout cannot be decoded. They are listed as unreadable, and may belong to a later run.")
	}
	if names := r.unlisted(); len(names) > 0 {
		lines = append(lines, "The writes to "+clusterNames(names)+" are missing below. "+
			"If the run has only just ended, ask for the report again; otherwise they are older than Temporal's retention.")
	}
	return lines
}

// unlisted names the clusters that the run says it wrote to, and that have no row.
func (r Report) unlisted() (names []string) {
	for _, c := range r.clusters() {
		if len(c.rows) == 0 && slices.ContainsFunc(c.Changes, func(change model.ChangeResult) bool { return change.Record.Wrote }) {
			names = append(names, c.Name)
		}
	}
	return names
}
