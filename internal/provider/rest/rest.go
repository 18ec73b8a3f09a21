// Package rest makes JSON requests for the providers that have no SDK. Every
// failure is a *provider.Error, and none quotes a raw reply.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

// Client calls one API with one credential.
type Client struct {
	// Cloud names the API in messages.
	Cloud string
	// URL has no trailing slash.
	URL           string
	Authorization string
	// Secrets are hidden wherever the cloud's words are quoted.
	Secrets []string
	HTTP    *http.Client
	// Explain reads a refusal. An empty kind leaves it to the status.
	Explain func(status int, body []byte) (kind provider.Kind, reason string)
}

// Path is the segments of a URL's path, unescaped.
type Path []string

// Get decodes a resource into reply.
func (c Client) Get(ctx context.Context, path Path, query url.Values, reply any) error {
	body, err := c.do(ctx, http.MethodGet, path, query, nil)
	if err != nil {
		return err
	}
	// The decoder's own message can quote the reply.
	if Decode(body, reply) != nil {
		return c.Unreadable("the expected JSON")
	}
	return nil
}

// GetText returns a resource as it is. It must go through Quote to be shown.
func (c Client) GetText(ctx context.Context, path Path, query url.Values) (string, error) {
	body, err := c.do(ctx, http.MethodGet, path, query, nil)
	return string(body), err
}

// Send writes body as JSON. The reply is dropped: success is observed by reading.
func (c Client) Send(ctx context.Context, method string, path Path, query url.Values, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return Errorf(provider.Rejected, "the request to %s cannot be written as JSON", c.Cloud)
	}
	_, err = c.do(ctx, method, path, query, encoded)
	return err
}

func (c Client) do(ctx context.Context, method string, path Path, query url.Values, body []byte) ([]byte, error) {
	address, err := c.address(path, query)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, Errorf(provider.Rejected, "the account's %s URL is not valid", c.Cloud)
	}
	request.Header.Set("Authorization", c.Authorization)
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, transport.Failure(err, c.Secrets...)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, transport.Failure(err, c.Secrets...)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, c.refusal(response, reply)
	}
	return reply, nil
}

func (c Client) address(path Path, query url.Values) (string, error) {
	parts := []string{c.URL}
	for _, segment := range path {
		// Escaping leaves these as they are, and they would address something else.
		if segment == "" || segment == "." || segment == ".." {
			return "", Errorf(provider.Rejected, "%q is not a name that %s accepts", segment, c.Cloud)
		}
		parts = append(parts, url.PathEscape(segment))
	}
	address := strings.Join(parts, "/")
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	return address, nil
}

func (c Client) refusal(response *http.Response, body []byte) *provider.Error {
	status := response.StatusCode
	kind, reason := c.Explain(status, body)
	if kind == "" || status == http.StatusTooManyRequests {
		kind = transport.KindOf(status)
	}
	message := fmt.Sprintf("%s answered %d %s", c.Cloud, status, http.StatusText(status))
	if reason != "" {
		message += ": " + c.Quote(reason)
	}
	if status == http.StatusUnauthorized {
		message = strings.TrimSuffix(message, ".") + "; check the account's token"
	}
	return &provider.Error{Kind: kind, Message: message, RetryAfter: transport.RetryAfter(response.Header)}
}

// Quote makes the cloud's words safe to show.
func (c Client) Quote(text string) string { return transport.Text(text, c.Secrets...) }

// Unreadable is the error for a success whose reply is not what was asked for.
func (c Client) Unreadable(expected string) error {
	return Errorf(provider.Unavailable, "%s's reply is not %s; check the account's URL", c.Cloud, expected)
}

// Decode is json.Unmarshal, except that numbers of no declared type keep their digits.
func Decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Errorf returns a classified error, as one printable line.
func Errorf(kind provider.Kind, format string, args ...any) error {
	return &provider.Error{Kind: kind, Message: transport.Text(fmt.Sprintf(format, args...))}
}

// During returns a copy of err that says which step failed.
func During(step string, err error) *provider.Error {
	failure := *provider.Classify(err)
	failure.Message = transport.Text(step) + ": " + failure.Message
	return &failure
}
