package rollout

import (
	"fmt"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// ending completes "Rollout NAME".
func ending(p model.Progress) string {
	switch p.Phase {
	case model.Succeeded:
		return "finished: " + p.Counts.Words()
	case model.Incomplete:
		return "finished, but not every cluster is as asked: " + p.Reason + firstProblem(p)
	}
	return fmt.Sprintf("ended as %s: %s (%s)", p.Phase, p.Reason, p.Counts.Words())
}

// waitsFor says what a hold waits for, and what an operator can do about it.
func (r *rollout) waitsFor(h hold) string {
	name, wave := r.in.Fleet.Name, r.wave(h.wave).Name
	switch h.code {
	case model.CodePaused:
		return fmt.Sprintf("paused by %s; go on with `starter resume %s`", h.detail, name)
	case model.CodeApproval:
		if r.wave(h.wave).SecondPerson {
			return fmt.Sprintf("wave %s needs approval, by someone other than whoever started the run: `starter approve %s %s`", wave, name, wave)
		}
		return fmt.Sprintf("wave %s needs approval: `starter approve %s %s`", wave, name, wave)
	case model.CodeCalendar:
		return "wave " + wave + ": " + h.detail
	case model.CodeSoaking:
		return "wave " + wave + " is soaking"
	case model.CodeSoakUnknown:
		sentence := "the soak of wave " + wave + " cannot pass yet: " + h.detail
		if r.Guardrails.kept { // a run of an earlier release takes no such skip
			sentence += ". To go on without a cluster: `starter skip " + name + " CLUSTER`"
		}
		return sentence
	case model.CodeNoEvidence:
		return fmt.Sprintf("wave %s changed no cluster, so the next wave is held (%s). To start it anyway: `starter skip %s %s`",
			wave, text.Clip(h.detail, sampleReason), name, wave)
	case model.CodeStuck:
		return fmt.Sprintf("nothing new starts while an add-on is stuck on %s. See `starter repair`, or go on without it: `starter skip %s %[1]s`",
			h.member.Cluster.Name, name)
	case model.CodeSuspect:
		return fmt.Sprintf("%s already has this change, and is unhealthy (%s). Fix it, or go on without it: `starter skip %s %[1]s`", h.member.Cluster.Name, h.detail, name)
	case model.CodeUnverified:
		return fmt.Sprintf("%s goes first, as an earlier run wrote to it and it has not passed its checks since. To go on without it: `starter skip %s %[1]s`",
			h.member.Cluster.Name, name)
	case model.CodeRulesUnknown:
		return "nothing starts while the bans and freezes cannot be read: " + h.detail
	case model.CodeTagsUnknown:
		return r.tagsUnknown(h)
	case model.CodeOutage:
		return "the clusters cannot all be listed, and will be tried again: " + h.detail
	}
	return h.detail
}

// gaveUp says why a hold halted the rollout.
func (r *rollout) gaveUp(h hold) string {
	wave, retryFor := r.wave(h.wave).Name, r.Policy.RetryFor
	switch h.code {
	case model.CodeRulesUnknown:
		return fmt.Sprintf("the bans and freezes could not be read for %s: %s", retryFor, h.detail)
	case model.CodeTagsUnknown:
		return triedFor(r.tagsUnknown(h), retryFor)
	case model.CodeSoakUnknown:
		return fmt.Sprintf("the soak of wave %s could not pass within %s: %s", wave, retryFor, h.detail)
	case model.CodeNoEvidence:
		return fmt.Sprintf("wave %s changed no cluster, and nobody skipped it within %s. %s", wave, retryFor, h.detail)
	case model.CodeUnverified:
		return fmt.Sprintf("%s has not passed its checks since an earlier run wrote to it, so no other cluster is changed. Fix it or exclude it in the fleet file, and run again. %s", h.member.Cluster.Name, h.detail)
	case model.CodeSuspect:
		return fmt.Sprintf("%s already has this change, and is still unhealthy after %s: %s", h.member.Cluster.Name, retryFor, h.detail)
	}
	return fmt.Sprintf("an add-on has been stuck on %s for %s. %s", h.member.Cluster.Name, retryFor, h.detail)
}

func onlySetAside(rollout string, count int, until time.Time) string {
	return text.Count(count, "cluster") + " set aside, to be tried again until about " + toTheMinute(until) + "; to stop waiting for one: `starter skip " + rollout + " CLUSTER`"
}

func toTheMinute(t time.Time) string {
	return t.UTC().Round(time.Minute).Format("2006-01-02 15:04 MST")
}

func describeOutcome(m *member) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", m.Cluster.Name, m.State, m.Reason), ": ")
}

func describePlan(planned model.Plan) string {
	var subjects []string
	for _, change := range planned.Addons {
		subjects = append(subjects, change.Wish.Name)
	}
	for _, change := range planned.Pools {
		subjects = append(subjects, change.Subject())
	}
	return "change " + text.List(subjects, 4)
}

func refusalsOf(refusals []model.Remark) string {
	reasons := make([]string, len(refusals))
	for i, refusal := range refusals {
		reasons[i] = refusal.String()
	}
	return strings.Join(reasons, "; ")
}

func overBudget(failed, budget int, last *member) string {
	return fmt.Sprintf("%s failed, and maxFailures is %d. %s: %s", text.Count(failed, "cluster"), budget, last.Cluster.Name, last.Reason)
}

func failedSoak(m *member, wave, reason string) string {
	return fmt.Sprintf("%s failed the soak of wave %s: %s", m.Cluster.Name, wave, reason)
}

func haltedWhile(reason string, running int) string {
	return fmt.Sprintf("halted: %s. Waiting for %s to finish", reason, text.Count(running, "running cluster"))
}

func triedFor(reason string, retryFor time.Duration) string {
	return fmt.Sprintf("%s; tried for %s", reason, retryFor)
}

func goesOnAlone(stuck string) string {
	return stuck + ". Its reinstall keeps trying outside this rollout, and keeps the cluster locked"
}

func firstProblem(p model.Progress) string {
	if len(p.Problems) == 0 {
		return ""
	}
	return ". " + p.Problems[0].Name + ": " + p.Problems[0].Reason
}
