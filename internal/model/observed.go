package model

import (
	"slices"
	"strings"
)

// ObservedFailure reports whether the change was seen to go wrong. What was slow,
// refused, unreadable or of unknown health has failed too, and is no cause to undo anything.
// Nor is a pool that does not show its change, which may only be slow.
func (r ChangeResult) ObservedFailure() bool {
	return r.State == Failed && r.Code == CodeUnhealthy && !r.Record.Left.HealthUnknown && !strings.HasPrefix(r.Subject, PoolSubject(""))
}

// ObservedFailure reports whether a change, or a check after the changes, was seen to fail.
func (r ClusterResult) ObservedFailure() bool {
	if slices.ContainsFunc(r.Changes, func(c ChangeResult) bool { return c.State == Failed }) {
		// No check is read after a failed change, so any readings are from before it.
		return slices.ContainsFunc(r.Changes, ChangeResult.ObservedFailure)
	}
	return r.State == Failed && slices.ContainsFunc(r.Checked.Readings, func(c Reading) bool { return c.Verdict == CheckFail })
}
