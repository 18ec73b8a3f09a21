package render

import (
	"charm.land/lipgloss/v2"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

var verdictStyles = map[model.CheckVerdict]lipgloss.Style{model.CheckPass: good, model.CheckFail: bad, model.CheckUnknown: caution}

// Checked puts trouble last, next to the summary. Clusters that pass are only named if there are many.
func Checked(checked preview.Checked) console.Page {
	return paged(func(p *page) {
		for _, verdict := range []model.CheckVerdict{model.CheckPass, model.CheckUnknown, model.CheckFail} {
			p.checkedClusters(checked, verdict)
		}
		p.warnings(checked.Warnings)
		p.outages(checked.Outages)
		if len(checked.Clusters) == 0 {
			p.line(0, strong, "No checks of %s were read.", checked.Name)
			return
		}
		p.line(0, strong, "Checks of %s, on %s: %s.", checked.Name, text.Count(len(checked.Clusters), "cluster"), counted(
			count{checked.Count(model.CheckPass), "passed"}, count{checked.Count(model.CheckFail), "failed"}, count{checked.Count(model.CheckUnknown), "unknown"}))
	})
}

func (p *page) checkedClusters(checked preview.Checked, verdict model.CheckVerdict) {
	brief := verdict == model.CheckPass && checked.Count(verdict) > namesShown
	var names []string
	for _, one := range checked.Clusters {
		switch {
		case one.Verdict() != verdict:
		case brief:
			names = append(names, one.Cluster.Name)
		default:
			p.line(0, strong, "%s (%s)", one.Cluster.Name, one.Cluster.Provider)
			for _, reading := range one.Readings {
				p.line(2, verdictStyles[reading.Verdict], "%s", reading)
			}
			p.gap()
		}
	}
	if brief {
		p.line(0, strong, "%s", clusterNames(names))
		p.line(2, good, "every check passes")
		p.gap()
	}
}

type readingJSON struct {
	Subject string             `json:"subject"`
	Verdict model.CheckVerdict `json:"verdict"`
	Code    model.ReadingCode  `json:"code,omitempty"`
	Objects []string           `json:"objects,omitempty"`
	Value   string             `json:"value,omitempty"`
	Reason  string             `json:"reason"`
}

func readingOf(r model.Reading) readingJSON {
	return readingJSON{r.Subject, r.Verdict, r.Code, r.Objects, r.Value, r.Reason}
}

// CheckedJSON is the result of `check`.
func CheckedJSON(checked preview.Checked) any {
	type cluster struct {
		clusterJSON
		Verdict model.CheckVerdict `json:"verdict"`
		Checks  []readingJSON      `json:"checks"`
	}
	type counts struct {
		Total   int `json:"total"`
		Pass    int `json:"pass"`
		Fail    int `json:"fail"`
		Unknown int `json:"unknown"`
	}
	return struct {
		header
		Name     string    `json:"name"`
		Counts   counts    `json:"counts"`
		Clusters []cluster `json:"clusters"`
		Outages  []string  `json:"outages"`
		Warnings []string  `json:"warnings"`
	}{
		headed("check"), checked.Name,
		counts{len(checked.Clusters), checked.Count(model.CheckPass), checked.Count(model.CheckFail), checked.Count(model.CheckUnknown)},
		each(checked.Clusters, func(c preview.CheckedCluster) cluster {
			return cluster{clusterOf(c.Cluster), c.Verdict(), each(c.Readings, readingOf)}
		}),
		texts(checked.Outages), texts(checked.Warnings),
	}
}
