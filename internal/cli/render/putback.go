package render

import "github.com/refit/refit/internal/model"

type putBackJSON struct {
	State   model.PutBackState `json:"state"`
	Reason  string             `json:"reason,omitempty"`
	Blamed  []model.Blame      `json:"blamed,omitempty"`
	Changes []changeJSON       `json:"changes,omitempty"`
	Checks  []readingJSON      `json:"checks,omitempty"`
}

func putBackOf(p model.PutBack) putBackJSON {
	if p.State == "" {
		return putBackJSON{}
	}
	return putBackJSON{p.State, p.Reason, p.Failure.Blamed, each(p.Changes, changeOf), each(p.Checks, readingOf)}
}

// putBackDetails are a failed cluster's lines on what onFailure: rollback did with it.
func putBackDetails(p model.PutBack) (details []string) {
	if p.State == "" {
		return nil
	}
	for _, change := range p.Changes {
		details = append(details, "way back: "+changeText(change))
	}
	return append(details, p.String())
}

func (p *page) putBacks(summary model.PutBacks) {
	style := caution
	if summary.NeedAPerson() {
		style = bad.Bold(true)
	}
	if sentence := summary.String(); sentence != "" {
		p.line(0, style, "onFailure: %s.", sentence)
	}
}
