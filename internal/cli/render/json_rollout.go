package render

import (
	"time"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

type summaryJSON struct {
	Name      string       `json:"name"`
	Open      bool         `json:"open"`
	Phase     model.Phase  `json:"phase"`
	Code      model.Code   `json:"code,omitempty"`
	Reason    string       `json:"reason,omitempty"`
	StartedAt time.Time    `json:"startedAt"`
	ClosedAt  time.Time    `json:"closedAt,omitzero"`
	Counts    model.Counts `json:"counts"`
	Waiting   model.Wait   `json:"waiting,omitzero"`
	Estimate  time.Time    `json:"estimate,omitzero"`
	URL       string       `json:"url,omitempty"`
}

type rolloutJSON struct {
	header
	summaryJSON
	RunID     string               `json:"runId"`
	Notice    string               `json:"notice,omitempty"`
	Waves     []model.WaveProgress `json:"waves"`
	Clusters  []outcomeJSON        `json:"clusters"`
	Controls  []model.Control      `json:"controls"`
	Outages   []string             `json:"outages"`
	Warnings  []string             `json:"warnings"`
	Next      []model.NextCommand  `json:"next,omitempty"`
	PutBack   model.PutBacks       `json:"putBack,omitzero"`
	Briefing  *model.Briefing      `json:"briefing,omitempty"`
	Emergency string               `json:"emergency,omitempty"`
	Banned    []plannedBanJSON     `json:"banned,omitempty"`
}

type outcomeJSON struct {
	clusterJSON
	Wave    string        `json:"wave"`
	State   model.State   `json:"state"`
	Reason  string        `json:"reason,omitempty"`
	RetryAt time.Time     `json:"retryAt,omitzero"`
	Changes []changeJSON  `json:"changes"`
	Checks  []readingJSON `json:"checks,omitempty"`
	Notes   []remarkJSON  `json:"notes,omitempty"`
	Steps   []stepJSON    `json:"steps,omitempty"`
	PutBack putBackJSON   `json:"putBack,omitzero"`
}

type changeJSON struct {
	Subject  string           `json:"subject"`
	Summary  string           `json:"summary,omitempty"`
	State    model.State      `json:"state"`
	Reason   string           `json:"reason,omitempty"`
	Version  string           `json:"version,omitempty"`
	FollowUp string           `json:"followUp,omitempty"`
	Code     model.Code       `json:"code,omitempty"`
	BeganAt  time.Time        `json:"beganAt,omitzero"`
	EndedAt  time.Time        `json:"endedAt,omitzero"`
	Found    model.AddonState `json:"found,omitzero"`
	Left     model.AddonState `json:"left,omitzero"`
	Edits    []model.Edit     `json:"edits,omitempty"`
}

type stepJSON struct {
	Subject  string `json:"subject"`
	Step     string `json:"step,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Disabled bool   `json:"disabled"`
}

func changeOf(c model.ChangeResult) changeJSON {
	record := c.Record
	return changeJSON{
		c.Subject, c.Summary, c.State, c.Reason, c.Version, c.FollowUp,
		c.Code, record.BeganAt, record.EndedAt, record.Found, record.Left, record.Edits,
	}
}

func summaryOf(r remote.Rollout) summaryJSON {
	return summaryJSON{r.Name, r.Open, r.Phase, r.Code, r.Reason, r.StartedAt.UTC(), r.ClosedAt, r.Counts, r.Waiting, r.Estimate, r.Link}
}

// RolloutJSON is the result of `status NAME`, of `watch`, and of the commands that start a run.
func RolloutJSON(r remote.Rollout) any {
	outcomeOf := func(c model.ClusterReport) outcomeJSON {
		outcome := outcomeJSON{
			clusterJSON: clusterJSON{Provider: c.Provider, Account: c.Account, ID: c.ID, Name: c.Name},
			Wave:        c.Wave, State: c.State, Reason: c.Reason, RetryAt: c.RetryAt, Notes: each(c.Notes, remarkOf), Checks: each(c.Checks, readingOf),
			Changes: each(c.Changes, changeOf), PutBack: putBackOf(c.PutBack),
		}
		for _, step := range r.Steps {
			if step.ClusterWorkflowID == c.WorkflowID {
				outcome.Steps = append(outcome.Steps, stepJSON{step.Subject, step.Doing, step.Why, step.Disabled})
			}
		}
		return outcome
	}
	if !r.Open {
		r.Briefing = nil // a terminated run leaves its last one behind
	}
	return rolloutJSON{
		header: headed("rollout"), summaryJSON: summaryOf(r), RunID: r.RunID, Notice: r.Notice,
		Waves: append([]model.WaveProgress{}, r.Waves...), Clusters: each(reports(r), outcomeOf),
		Controls: append([]model.Control{}, r.Controls...), Outages: texts(r.Outages), Warnings: texts(r.Warnings), Next: nextCommandsOf(r),
		PutBack:  r.PutBacks,
		Briefing: r.Briefing, Emergency: r.Emergency, Banned: each(r.Banned, plannedBanOf),
	}
}
