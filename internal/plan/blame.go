package plan

import (
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Tried is what one run of a rollout did to one cluster.
type Tried struct {
	Addons []model.AddonChange
	// Written holds the results of the changes that wrote, oldest first.
	Written []model.ChangeResult
	// Recheck is as in model.OnFailure.
	Recheck bool
}

// FailureOf returns nil unless a change or a check was seen to fail. One such is enough, whatever else is unknown.
func (t Tried) FailureOf(result model.ClusterResult) *model.Failure {
	if !result.ObservedFailure() {
		return nil
	}
	var failing []string
	for _, change := range result.Changes {
		if change.ObservedFailure() {
			failing = append(failing, change.Subject)
		}
	}
	for _, reading := range result.Checked.Readings {
		if reading.Verdict == model.CheckFail {
			failing = append(failing, reading.Subject)
		}
	}
	return t.failure(result.Reason, failing)
}

// FailureInSoak returns nil if someone else has changed the cluster, as what failed is then not the rollout's change.
func (t Tried) FailureInSoak(soaked model.Soaked, checks []fleet.Check, reason string) *model.Failure {
	if soaked.Drifted {
		return nil
	}
	failing := slices.Clone(soaked.Unhealthy)
	for _, streak := range soaked.Streaks {
		var check fleet.Check
		if at := slices.IndexFunc(checks, func(c fleet.Check) bool { return model.CheckSubject(c.Name) == streak.Last.Subject }); at >= 0 {
			check = checks[at]
		}
		if streak.Last.Verdict == model.CheckFail && streak.Count >= RulesOf(check).Passes {
			failing = append(failing, streak.Last.Subject)
		}
	}
	return t.failure(reason, failing)
}

// failure blames the add-ons that failed themselves. Only without one does it blame those that a check came after.
func (t Tried) failure(reason string, failing []string) *model.Failure {
	if len(failing) == 0 {
		return nil
	}
	failure := &model.Failure{Reason: reason, Inherited: len(t.Written) == 0}
	var unhealthy, written []model.AddonChange
	for _, change := range t.Addons {
		_, wrote := t.span(change)
		if wrote {
			written = append(written, change)
		}
		if slices.Contains(failing, change.Wish.Name) {
			unhealthy, failure.Inherited = append(unhealthy, change), failure.Inherited || !wrote
		}
	}
	switch {
	case len(unhealthy) > 0:
		failure.Blamed = t.blame(unhealthy, true)
	case slices.ContainsFunc(failing, model.IsCheckSubject):
		failure.Blamed = t.blame(written, len(written) == 1 && !t.Recheck)
	}
	return failure
}

// span is what the first write to an add-on found, and what the last one left.
func (t Tried) span(change model.AddonChange) (record model.Record, wrote bool) {
	for _, result := range t.Written {
		if result.Subject != change.Wish.Name {
			continue
		}
		if record.Left = result.Record.Left; !wrote {
			record.Found, wrote = result.Record.Found, true
		}
	}
	return record, wrote
}

// blame leaves out a change that brought no new version, and is sure only of one that was seen on the cluster.
func (t Tried) blame(changes []model.AddonChange, sure bool) (blamed []model.Blame) {
	for _, change := range changes {
		record, wrote := t.span(change)
		if !wrote || change.Route == model.Remove || SameVersion(record.Found.Version, change.Wish.Version) {
			continue
		}
		blame := model.Blame{Addon: change.Wish.Name, Version: change.Wish.Version}
		route := slices.Concat([]string{change.Wish.Version}, change.Via, change.Stops)
		left := record.Left.Version
		if at := slices.IndexFunc(route, func(v string) bool { return SameVersion(v, left) }); at >= 0 && !SameVersion(left, record.Found.Version) {
			blame.Version, blame.Sure = route[at], sure
		}
		blamed = append(blamed, blame)
	}
	return blamed
}

// Undoable sorts out the subjects whose last write has no known outcome.
func (t Tried) Undoable() (u model.Undoable) {
	for i, result := range t.Written {
		last := !slices.ContainsFunc(t.Written[i+1:], func(later model.ChangeResult) bool { return later.Subject == result.Subject })
		if last && outcomeUnknown(result) {
			u.Unknown = append(u.Unknown, result.Subject)
		}
	}
	u.Changes = slices.DeleteFunc(slices.Clone(t.Written), func(r model.ChangeResult) bool { return slices.Contains(u.Unknown, r.Subject) })
	return u
}

func outcomeUnknown(result model.ChangeResult) bool {
	known := []model.Code{"", model.CodeLeftAlone, model.CodeRefused, model.CodeRejected, model.CodeFellBack}
	return !result.ObservedFailure() && !slices.Contains(known, result.Code)
}
