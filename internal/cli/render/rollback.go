package render

import (
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// plannedRollback says which runs are put back, and what will be banned.
func (p *page) plannedRollback(r *preview.Rollback, rechecks []string) {
	p.line(0, plain, "Puts back %s of %s: %s", text.Count(len(r.Runs), "run"), r.Of, text.List(r.Runs, 5))
	for _, ban := range r.Banned {
		p.line(0, caution, "Bans %s %s on %s, before any cluster is changed.", ban.Addon, ban.Version, ban.Provider)
	}
	for _, ban := range r.Spared {
		p.line(0, caution, "Does not ban %s %s on %s, as other clusters go back to it.", ban.Addon, ban.Version, ban.Provider)
	}
	if !r.Bans() {
		p.line(0, plain, "Bans nothing, as --no-ban, --wave or --cluster was given.")
	}
	if len(rechecks) > 0 {
		p.line(0, caution, "Checked again, as the checks have not passed since an earlier rollback: %s", text.List(rechecks, 10))
	}
	p.gap()
}

type rollbackJSON struct {
	Of   string           `json:"of"`
	Runs []string         `json:"runs"`
	Bans []plannedBanJSON `json:"bans"`
}

type plannedBanJSON struct {
	Provider string `json:"provider"`
	Addon    string `json:"addon"`
	Version  string `json:"version"`
}

func rollbackOf(r *preview.Rollback) *rollbackJSON {
	if r == nil {
		return nil
	}
	return &rollbackJSON{r.Of, r.Runs, each(r.Banned, plannedBanOf)}
}

func plannedBanOf(b model.Ban) plannedBanJSON { return plannedBanJSON{b.Provider, b.Addon, b.Version} }

// bannedSentence is empty unless the run is a rollback that has banned something.
func bannedSentence(p model.Progress) string {
	return onlyIf(len(p.Banned) > 0, "Banned "+model.BannedVersions(p.Banned)+".")
}
