package model

import "time"

// CheckVerdict is what one read of a check, or several, came to.
type CheckVerdict string

// The three values. A fail needs evidence, and unknown never passes.
const (
	CheckPass    CheckVerdict = "pass"
	CheckFail    CheckVerdict = "fail"
	CheckUnknown CheckVerdict = "unknown"
)

// ReadingCode says why a reading has its verdict. A plain pass has none.
type ReadingCode string

// The codes of a fail.
const (
	CodeNotReady    ReadingCode = "notReady"
	CodeUnexpected  ReadingCode = "unexpected" // the expression is false
	CodeMissing     ReadingCode = "missing"    // a named object
	CodeOutOfBounds ReadingCode = "outOfBounds"
	CodeNodesDiffer ReadingCode = "nodesDiffer"
)

// CodeEmpty is no object, series or node. A check's ifEmpty gives it its verdict.
const CodeEmpty ReadingCode = "empty"

// The codes of an unknown for lack of an answer.
const (
	CodeNoAccess     ReadingCode = "noAccess" // no credential, context or source to read with
	CodeUnauthorized ReadingCode = "unauthorized"
	CodeForbidden    ReadingCode = "forbidden"
	CodeUnreachable  ReadingCode = "unreachable"
	CodeThrottled    ReadingCode = "throttled"
	CodePartial      ReadingCode = "partial"
)

// The codes of an unknown about objects.
const (
	CodeNoSuchKind      ReadingCode = "noSuchKind"
	CodeAmbiguousKind   ReadingCode = "ambiguousKind"
	CodeBadCheck        ReadingCode = "badCheck" // it cannot be read as it is written
	CodeStale           ReadingCode = "stale"    // the status is of an earlier generation
	CodeNoReadiness     ReadingCode = "noReadiness"
	CodeNoPods          ReadingCode = "noPods" // a workload that wants none
	CodeMissingField    ReadingCode = "missingField"
	CodeTooCostly       ReadingCode = "tooCostly"
	CodeNotBoolean      ReadingCode = "notBoolean"
	CodeExpressionError ReadingCode = "expressionError"
)

// The codes of an unknown about a query.
const (
	CodeBadQuery    ReadingCode = "badQuery" // it does not parse
	CodeQueryFailed ReadingCode = "queryFailed"
	CodeWrongType   ReadingCode = "wrongType"
	CodeNotFinite   ReadingCode = "notFinite"
)

// Reading is one read of one check, or of one pool's nodes, on one cluster. It holds no credential.
type Reading struct {
	// Subject is CheckSubject or PoolSubject.
	Subject string       `json:"subject"`
	Verdict CheckVerdict `json:"verdict"`
	Code    ReadingCode  `json:"code,omitempty"`
	// Objects names the first few objects or nodes that decided the verdict, or the worst series.
	Objects []string `json:"objects,omitempty"`
	// Value is the worst series' value, as text because it may be NaN.
	Value string `json:"value,omitempty"`
	// Reason says it all in words, without the subject or the verdict.
	Reason string `json:"reason"`
	// Final marks an unknown that no later read can change.
	Final bool `json:"final,omitempty"`
	// RetryAfter is how long a server, or the request budget, asked to be left alone.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
}

// CheckSubject names a check in a remark or a result.
func CheckSubject(name string) string { return "check " + name }

// Passed is false for the zero Reading too.
func (r Reading) Passed() bool { return r.Verdict == CheckPass }

// String is a whole sentence, such as "check gateway fails: Deployment a/b is not ready".
func (r Reading) String() string {
	switch r.Verdict {
	case CheckPass:
		return r.Subject + " passes: " + r.Reason
	case CheckFail:
		return r.Subject + " fails: " + r.Reason
	}
	return r.Subject + " is unknown: " + r.Reason
}

// Streak is how many readings in a row have had the last one's verdict.
type Streak struct {
	Last  Reading `json:"last,omitzero"`
	Count int     `json:"count,omitempty"`
}
