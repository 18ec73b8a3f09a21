// Package prometheus runs instant queries at a server that speaks Prometheus' API.
package prometheus

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	samples "github.com/prometheus/common/model"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

// Config is one server.
type Config struct {
	Name, URL string
	// Secret is a bearer token, or with a Username a password.
	Username, Secret string
	Headers          map[string]string
	RootCAs          *x509.CertPool
}

// Source is a server to query. It is safe for concurrent use.
type Source struct {
	config Config
	http   *http.Client
}

// New makes no request.
func New(config Config) *Source {
	return &Source{config, transport.NewClient(transport.Options{RootCAs: config.RootCAs})}
}

// Name is what a fleet file calls the source.
func (s *Source) Name() string { return s.config.Name }

// Series is one value of a result, which may be NaN or infinite.
type Series struct {
	// Labels is as PromQL writes them, and empty for a scalar or a series that has none.
	Labels string
	Value  float64
}

// Error says why there is no whole answer. It holds no secret and no header's value.
type Error struct {
	Code       model.ReadingCode
	Message    string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Query evaluates at the server's own present. Every failure is an *Error.
func (s *Source) Query(ctx context.Context, query string) ([]Series, error) {
	call := &exchange{source: s}
	value, warnings, err := v1.NewAPI(call).Query(ctx, query, time.Time{})
	switch {
	case err != nil:
		return nil, call.failure(err)
	case len(warnings) > 0:
		return nil, s.errorf(model.CodePartial, "answered with a warning, so data may be missing: %s", s.quote(strings.Join(warnings, "; ")))
	}
	switch value := value.(type) {
	case *samples.Scalar:
		return []Series{{Value: float64(value.Value)}}, nil
	case samples.Vector:
		return s.seriesOf(value)
	}
	return nil, s.wrongType()
}

func (s *Source) seriesOf(vector samples.Vector) ([]Series, error) {
	all := make([]Series, len(vector))
	for i, sample := range vector {
		if sample == nil || sample.Histogram != nil {
			return nil, s.wrongType()
		}
		all[i].Value = float64(sample.Value)
		if len(sample.Metric) > 0 {
			all[i].Labels = s.quote(sample.Metric.String())
		}
	}
	return all, nil
}

func (s *Source) wrongType() *Error {
	return s.errorf(model.CodeWrongType, "gave a range, a histogram or text; the query must give numbers, so wrap it in a function such as max_over_time")
}

func (s *Source) errorf(code model.ReadingCode, format string, args ...any) *Error {
	return &Error{Code: code, Message: s.config.Name + " " + fmt.Sprintf(format, args...)}
}

func (s *Source) secrets() []string {
	return slices.AppendSeq([]string{s.config.Secret, s.password()}, maps.Values(s.config.Headers))
}

// password is the username and the secret as basic authentication sends them.
func (s *Source) password() string {
	if s.config.Username == "" {
		return ""
	}
	return base64.StdEncoding.EncodeToString([]byte(s.config.Username + ":" + s.config.Secret))
}

func (s *Source) quote(text string) string { return transport.Text(text, s.secrets()...) }

// exchange carries one query for the library, and keeps what the library's error leaves out.
type exchange struct {
	source *Source
	status int
	header http.Header
}

func (e *exchange) URL(path string, _ map[string]string) *url.URL {
	address, _ := url.Parse(e.source.config.URL) // checked when it was read
	return address.JoinPath(path)
}

func (e *exchange) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	if request.Method != http.MethodGet {
		// The library then sends a GET, which is all that a read-only role may send through a proxy.
		return &http.Response{StatusCode: http.StatusMethodNotAllowed}, nil, nil
	}
	config := e.source.config
	for name, value := range config.Headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host) // net/http ignores the header
	if config.Username != "" {
		request.Header.Set("Authorization", "Basic "+e.source.password())
	} else if config.Secret != "" {
		request.Header.Set("Authorization", "Bearer "+config.Secret)
	}
	response, err := e.source.http.Do(request.WithContext(ctx))
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	e.status, e.header = response.StatusCode, response.Header
	body, err := io.ReadAll(response.Body)
	return response, body, err
}

func (e *exchange) failure(err error) *Error {
	s := e.source
	refusal, _ := errors.AsType[*v1.Error](err)
	answered := fmt.Sprintf("answered %d %s", e.status, http.StatusText(e.status))
	switch {
	case e.status == 0:
		unanswered := transport.Failure(err, s.config.Secret)
		failure := s.errorf(model.CodeUnreachable, "cannot be reached: %s", unanswered.Message)
		if unanswered.Kind == provider.Throttled {
			failure.Code, failure.RetryAfter = model.CodeThrottled, unanswered.RetryAfter
		}
		return failure
	case e.status == http.StatusUnauthorized:
		return s.errorf(model.CodeUnauthorized, "%s; check its secret and headers in the accounts file", answered)
	case e.status == http.StatusForbidden:
		return s.errorf(model.CodeForbidden, "%s; check what its secret may read", answered)
	case e.status == http.StatusTooManyRequests:
		failure := s.errorf(model.CodeThrottled, "%s", answered)
		failure.RetryAfter = transport.RetryAfter(e.header)
		return failure
	case e.status == http.StatusBadRequest && refusal != nil && refusal.Type == v1.ErrBadData:
		return s.errorf(model.CodeBadQuery, "cannot parse the query: %s", s.quote(refusal.Msg))
	case e.status == http.StatusUnprocessableEntity && refusal != nil:
		return s.errorf(model.CodeQueryFailed, "cannot run the query: %s", s.quote(refusal.Msg))
	case e.status == http.StatusNotFound:
		return s.errorf(model.CodeUnreachable, "%s; its url in the accounts file must be what comes before /api/v1/query", answered)
	case e.status != http.StatusOK:
		return s.errorf(model.CodeUnreachable, "%s", answered)
	case strings.Contains(err.Error(), `unexpected value type "string"`):
		return s.wrongType()
	}
	return s.errorf(model.CodeUnreachable, "does not answer as Prometheus does; check its URL in the accounts file")
}
