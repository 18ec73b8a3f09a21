package render

import (
	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/remote"
)

// EachCluster is what --verbose puts before a run's summary: each cluster by name, with its changes, steps and checks.
func EachCluster(r remote.Rollout) console.Page {
	return paged(func(p *page) {
		steps := map[string][]string{}
		for _, step := range r.Steps {
			steps[step.ClusterWorkflowID] = append(steps[step.ClusterWorkflowID], stepText(step))
		}
		for _, cluster := range reports(r) {
			if cluster.Wave == "" {
				p.line(0, stateStyle(cluster.State), "%s: %s", cluster.Name, stateWord(cluster.State))
			} else {
				p.line(0, stateStyle(cluster.State), "%s: %s, in wave %s", cluster.Name, stateWord(cluster.State), cluster.Wave)
			}
			for _, detail := range append(detailsOf(cluster), steps[cluster.WorkflowID]...) {
				p.line(2, plain, "%s", detail)
			}
			for _, reading := range cluster.Checks {
				p.line(2, plain, "%s: %s: %s", reading.Subject, reading.Verdict, reading.Reason)
			}
		}
		p.gap()
	})
}

// EachPlanned is what --verbose puts before a plan: each cluster by name, with its wave and its changes.
func EachPlanned(planned preview.Plan) console.Page {
	return paged(func(p *page) {
		for _, group := range planned.Groups {
			for _, member := range group.Members {
				for _, change := range group.Plan.Addons {
					p.line(0, plain, "%s, in wave %s: %s: %s", member.Cluster.Name, member.Wave, change.Wish.Name, change.Summary())
				}
				for _, change := range group.Plan.Pools {
					p.line(0, plain, "%s, in wave %s: %s: %s", member.Cluster.Name, member.Wave, change.Subject(), change.Summary())
				}
				for _, refusal := range group.Plan.Refusals {
					p.line(0, bad, "%s: %s: refused: %s", member.Cluster.Name, refusal.Subject, refusal.Text)
				}
				if group.Unreadable != "" {
					p.line(0, bad, "%s: could not be read: %s", member.Cluster.Name, group.Unreadable)
				}
			}
		}
		p.gap()
	})
}
