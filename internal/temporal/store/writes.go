package store

import (
	"slices"
	"strings"

	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"

	"github.com/refit/refit/internal/model"
)

// The record of a change and its trace both judge its writes by the rules in this file, which are the workflow's own.

// readVerbs begin the names of the activities that write nothing.
var readVerbs = []string{"Check", "Await", "Find", "Read"}

// isWrite reports whether an activity of an Addon or Pool run may write to the cloud.
func isWrite(activity string) bool {
	return !slices.ContainsFunc(readVerbs, func(verb string) bool { return strings.HasPrefix(activity, verb) })
}

// ending is how an activity ended. A write that has none may have landed.
type ending struct {
	// scheduled is the ID of the event that scheduled the activity.
	scheduled int64
	// completed says that result is the activity's, and so tells whether a write was sent.
	completed bool
	result    *commonpb.Payloads
	// mayHaveLanded says that a write failed with an unknown outcome. If its reply was lost, details has what it read first.
	mayHaveLanded bool
	details       *commonpb.Payloads
}

// endingOf reports whether the event ends an activity, and how.
func endingOf(event *historypb.HistoryEvent) (ending, bool) {
	if completed := event.GetActivityTaskCompletedEventAttributes(); completed != nil {
		return ending{scheduled: completed.GetScheduledEventId(), completed: true, result: completed.GetResult()}, true
	}
	if failed := event.GetActivityTaskFailedEventAttributes(); failed != nil {
		failure := failed.GetFailure().GetApplicationFailureInfo()
		if failure.GetType() == model.Unmet || failure.GetType() == model.PartWritten {
			return ending{scheduled: failed.GetScheduledEventId(), completed: true, result: failure.GetDetails()}, true
		}
		return ending{scheduled: failed.GetScheduledEventId(), mayHaveLanded: failure.GetType() == model.LostReply, details: failure.GetDetails()}, true
	}
	if timedOut := event.GetActivityTaskTimedOutEventAttributes(); timedOut != nil {
		// A task that timed out on its queue never reached a worker.
		return ending{scheduled: timedOut.GetScheduledEventId(), mayHaveLanded: timedOut.GetStartedEventId() != 0}, true
	}
	// A write that is in flight ignores a cancellation, so one that ends as cancelled was not sent.
	cancelled := event.GetActivityTaskCanceledEventAttributes()
	return ending{scheduled: cancelled.GetScheduledEventId()}, cancelled != nil
}
