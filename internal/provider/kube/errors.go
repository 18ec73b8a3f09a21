package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

// Error says why a cluster gave no answer, in words fit for an operator and for history.
type Error struct {
	Code       model.ReadingCode
	Message    string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

func noAccess(format string, args ...any) *Error {
	return &Error{Code: model.CodeNoAccess, Message: transport.Text(fmt.Sprintf(format, args...))}
}

// unreadable stands in for a decoder's error, which quotes the reply.
func unreadable() *Error {
	return &Error{Code: model.CodeUnreachable, Message: "the reply is not that of a Kubernetes API; check the cluster's address and any proxy"}
}

// CloudError turns a cloud's failure, before the cluster itself is read, into an *Error.
func CloudError(step string, err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	failure, code := provider.Classify(err), model.CodeNoAccess
	switch failure.Kind {
	case provider.Throttled:
		code = model.CodeThrottled
	case provider.Unavailable:
		code = model.CodeUnreachable
	case provider.Denied:
		code = model.CodeUnauthorized
	}
	return &Error{Code: code, Message: step + ": " + failure.Message, RetryAfter: failure.RetryAfter}
}

// failure turns the error of a request into an *Error.
func (c *Client) failure(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return c.refusal(refusal)
	}
	if _, sent := errors.AsType[*url.Error](err); !sent && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled) {
		return unreadable()
	}
	failure := transport.Failure(err, c.secrets...)
	if failure.Kind == provider.Throttled {
		return &Error{Code: model.CodeThrottled, Message: failure.Message, RetryAfter: failure.RetryAfter}
	}
	return &Error{Code: model.CodeUnreachable, Message: failure.Message}
}

func (c *Client) refusal(refusal *apierrors.StatusError) *Error {
	status := int(refusal.ErrStatus.Code)
	message := fmt.Sprintf("the cluster answered %d %s", status, http.StatusText(status))
	words := transport.Text(refusal.Error(), c.secrets...)
	switch status {
	case http.StatusUnauthorized:
		return &Error{Code: model.CodeUnauthorized, Message: message + ": it does not accept the credential"}
	case http.StatusForbidden:
		if c.ifForbidden != "" {
			words += "; " + c.ifForbidden
		}
		return &Error{Code: model.CodeForbidden, Message: message + ": " + words}
	}
	return &Error{Code: model.CodeUnreachable, Message: message + ": " + words}
}

// failureAt is failure for a request to a resource, which may have gone since it was found.
func (c *Client) failureAt(resource Resource, err error) *Error {
	if !apierrors.IsNotFound(err) {
		return c.failure(err)
	}
	c.discovered.Clear()
	return &Error{Code: model.CodeNoSuchKind, Message: fmt.Sprintf("the cluster does not serve %s in %s, or a proxy does not know the cluster", resource.Kind, resource.GroupVersion())}
}
