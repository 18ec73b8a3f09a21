package render

import (
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
)

type planJSON struct {
	header
	Name     string            `json:"name"`
	Counts   tallyJSON         `json:"counts"`
	Groups   []groupJSON       `json:"groups"`
	Waves    []plannedWaveJSON `json:"waves"`
	Outages  []string          `json:"outages"`
	Warnings []string          `json:"warnings"`
	Rechecks []string          `json:"rechecks,omitempty"`
	Rollback *rollbackJSON     `json:"rollback,omitempty"`
	startJSON
	rulesJSON
}

type tallyJSON struct {
	Total      int `json:"total"`
	Changing   int `json:"changing"`
	Unchanged  int `json:"unchanged"`
	Refused    int `json:"refused"`
	Unreadable int `json:"unreadable"`
	Waiting    int `json:"waiting"`
}

type groupJSON struct {
	Clusters []memberJSON      `json:"clusters"`
	Addons   []addonChangeJSON `json:"addons"`
	Pools    []poolChangeJSON  `json:"pools"`
	Refusals []remarkJSON      `json:"refusals"`
	Notes    []remarkJSON      `json:"notes"`
	Wait     string            `json:"wait,omitempty"`
	Error    string            `json:"error,omitempty"`

	Checks []plannedCheckJSON `json:"checks,omitempty"`
}

type memberJSON struct {
	clusterJSON
	Wave      string            `json:"wave"`
	Unmanaged []string          `json:"unmanaged"`
	Nodes     map[string]string `json:"nodes,omitempty"`
}

type addonChangeJSON struct {
	Name     string         `json:"name"`
	Route    string         `json:"route"`
	From     string         `json:"from,omitempty"`
	To       string         `json:"to"`
	Summary  string         `json:"summary"`
	Via      []string       `json:"via,omitempty"`
	Settings []string       `json:"settings,omitempty"`
	After    []string       `json:"after,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	FollowUp string         `json:"followUp,omitempty"`
	CRDs     []crdWriteJSON `json:"crds,omitempty"`
	WayBack  *wayBackJSON   `json:"wayBack,omitempty"`
}

type crdWriteJSON struct {
	Chart   string `json:"chart"`
	Release string `json:"release"`
	From    string `json:"from,omitempty"`
	To      string `json:"to"`
}

type poolChangeJSON struct {
	Name     string       `json:"name"`
	Edits    []editJSON   `json:"edits"`
	Warnings []string     `json:"warnings,omitempty"`
	Verify   string       `json:"verify,omitempty"`
	WayBack  *wayBackJSON `json:"wayBack,omitempty"`
}

type editJSON struct {
	Kind string `json:"kind"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

type remarkJSON struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

// PlanJSON holds the keys of settings, and never their values.
func PlanJSON(p preview.Plan) any {
	return planJSON{
		header: headed("plan"), Name: p.Name, Counts: tallyJSON(p.Tally()), Groups: each(p.Groups, groupOf),
		Waves: plannedWavesOf(p), startJSON: startOf(p.EarliestStart()),
		Outages: texts(p.Outages), Warnings: texts(p.Warnings), Rechecks: p.Rechecks, Rollback: rollbackOf(p.Rollback), rulesJSON: plannedRulesOf(p.Rules),
	}
}

func groupOf(g preview.Group) groupJSON {
	return groupJSON{
		Clusters: each(g.Members, func(m preview.Member) memberJSON {
			return memberJSON{clusterOf(m.Cluster), m.Wave, texts(m.Unmanaged), m.Nodes}
		}),
		Addons: each(g.Plan.Addons, func(c model.AddonChange) addonChangeJSON {
			return addonChangeJSON{
				Name: c.Wish.Name, Route: string(c.Route), From: c.Observed.Version, To: c.Wish.Version, Summary: c.Summary(),
				Via: c.Via, Settings: c.Observed.UnmetSettings, After: c.After, Warnings: c.Warnings, FollowUp: c.FollowUp, WayBack: wayBackOf(c.WayBack),
				CRDs: each(c.CRDs, func(w model.CRDWrite) crdWriteJSON { return crdWriteJSON{w.Chart, w.Release, w.From, w.To} }),
			}
		}),
		Pools: each(g.Plan.Pools, func(c model.PoolChange) poolChangeJSON {
			return poolChangeJSON{c.Wish.Name, each(c.Edits, func(e model.Edit) editJSON { return editJSON{e.Kind, e.From, e.To} }), c.Warnings, c.Wish.Verify, wayBackOf(c.WayBack)}
		}),
		Refusals: each(g.Plan.Refusals, remarkOf), Notes: each(g.Plan.Notes, remarkOf), Wait: g.Plan.Wait, Error: g.Unreadable,
		Checks: each(g.Checks, plannedCheckOf),
	}
}

func remarkOf(r model.Remark) remarkJSON { return remarkJSON{r.Subject, r.Text} }
