package render

import (
	"fmt"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
)

// plannedChecks lists what will gate a group's changes.
func (p *page) plannedChecks(group preview.Group) {
	for _, change := range group.Plan.Pools {
		if change.Wish.Verify != "" {
			p.line(2, plain, "? %s: each of its nodes must show the change", change.Subject())
		}
	}
	for _, check := range group.Checks {
		when := "after the change"
		if plan.RulesOf(check).Before {
			when = "before and " + when
		}
		p.line(2, plain, "? %s, %s: %s", model.CheckSubject(check.Name), when, checkSummary(check))
	}
}

type plannedCheckJSON struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Before  bool   `json:"before"`
}

func plannedCheckOf(check fleet.Check) plannedCheckJSON {
	return plannedCheckJSON{check.Name, checkSummary(check), plan.RulesOf(check).Before}
}

func checkSummary(check fleet.Check) string {
	if check.Kubernetes != nil {
		return objectsSummary(*check.Kubernetes)
	}
	var bounds []string
	query := check.Prometheus
	if query.Min != nil {
		bounds = append(bounds, fmt.Sprint("at least ", *query.Min))
	}
	if query.Max != nil {
		bounds = append(bounds, fmt.Sprint("at most ", *query.Max))
	}
	return fmt.Sprintf("%s at %s must be %s", query.Query, query.Source, strings.Join(bounds, " and "))
}

func objectsSummary(check fleet.KubernetesCheck) string {
	summary := "every " + check.Kind
	if len(check.Names) > 0 {
		summary = check.Kind + " " + text.List(check.Names, namesShown)
	}
	if check.Namespace != "" {
		summary += " in " + check.Namespace
	}
	if check.Labels != "" {
		summary += " with the labels " + check.Labels
	}
	if check.Expect != "" {
		return summary + " must satisfy " + check.Expect
	}
	return summary + " must be ready"
}
