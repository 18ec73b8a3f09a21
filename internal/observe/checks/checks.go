// Package checks reads evidence from inside a cluster. Each function reads once and returns a
// reading, never an error: whatever keeps it from an answer is an unknown, with its reason.
package checks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider/kube"
	"github.com/refit/refit/internal/provider/prometheus"
	"github.com/refit/refit/internal/text"
)

// ReadTimeout is the longest that one read takes, with its credential and all of its pages.
const ReadTimeout = 2 * time.Minute

const (
	objectsNamed  = 10
	longestReason = 1000
)

// Read reads one check on one of the account's clusters.
func Read(ctx context.Context, account accounts.Account, cluster model.Cluster, check fleet.Check) model.Reading {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	var reading model.Reading
	switch {
	case check.Kubernetes != nil:
		reading = readObjects(ctx, account.Clusters, cluster, *check.Kubernetes)
	case check.Prometheus != nil:
		reading = readQuery(ctx, account.Prometheus, cluster, *check.Prometheus)
	default:
		reading = unknown(model.CodeBadCheck, "this release of Refit does not know its type; upgrade the workers")
	}
	if reading.Code == model.CodeEmpty {
		reading.Verdict = plan.RulesOf(check).IfEmpty
	}
	return finished(model.CheckSubject(check.Name), reading)
}

// finished makes a reading fit to store and show, whatever a server put into it.
func finished(subject string, reading model.Reading) model.Reading {
	const longestName = 320
	reading.Subject, reading.Reason = subject, text.Clip(text.Line(reading.Reason), longestReason)
	reading.Objects = reading.Objects[:min(len(reading.Objects), objectsNamed)]
	for i, name := range reading.Objects {
		reading.Objects[i] = text.Clip(text.Line(name), longestName)
	}
	switch reading.Code {
	case model.CodeBadCheck, model.CodeBadQuery, model.CodeWrongType, model.CodeAmbiguousKind:
		reading.Final = true
	}
	return reading
}

func pass(format string, args ...any) model.Reading {
	return model.Reading{Verdict: model.CheckPass, Reason: fmt.Sprintf(format, args...)}
}

func fail(code model.ReadingCode, format string, args ...any) model.Reading {
	return model.Reading{Verdict: model.CheckFail, Code: code, Reason: fmt.Sprintf(format, args...)}
}

func unknown(code model.ReadingCode, format string, args ...any) model.Reading {
	return model.Reading{Verdict: model.CheckUnknown, Code: code, Reason: fmt.Sprintf(format, args...)}
}

// unanswered is the reading for a read that failed.
func unanswered(err error) model.Reading {
	reading := unknown(model.CodeUnreachable, "%v", err)
	if failure, ok := errors.AsType[*kube.Error](err); ok {
		reading.Code, reading.RetryAfter = failure.Code, failure.RetryAfter
	}
	if failure, ok := errors.AsType[*prometheus.Error](err); ok {
		reading.Code, reading.RetryAfter = failure.Code, failure.RetryAfter
	}
	return reading
}
