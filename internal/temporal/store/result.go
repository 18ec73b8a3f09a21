package store

import (
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
)

// Failure closes a workflow as failed, with its result as the error's details.
func Failure[T any](kind, reason string, result T) error {
	return temporal.NewNonRetryableApplicationError(reason, kind, nil, result)
}

// ResultOf recovers the result from a workflow's error. A workflow that was
// terminated has none.
func ResultOf[T any](err error) (result T, ok bool) {
	if failure, is := errors.AsType[*temporal.ApplicationError](err); is && failure.HasDetails() {
		ok = failure.Details(&result) == nil
	} else if cancel, is := errors.AsType[*temporal.CanceledError](err); is && cancel.HasDetails() {
		ok = cancel.Details(&result) == nil
	}
	return result, ok
}

// Message is an error's own words, without Temporal's wrapping.
func Message(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	}
	if temporal.IsTerminatedError(err) {
		return "its workflow was terminated"
	}
	if temporal.IsTimeoutError(err) {
		return "the worker did not answer in time"
	}
	return err.Error()
}

// ClusterOutcome is the result of a closed Cluster workflow, however it closed.
func ClusterOutcome(result model.ClusterResult, err error) model.ClusterResult {
	if err == nil {
		return result
	}
	if recovered, ok := ResultOf[model.ClusterResult](err); ok {
		return recovered
	}
	return model.ClusterResult{State: model.Failed, Code: model.CodeTerminated, Reason: Message(err)}
}
