package kube

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/transport"
)

// requestTimeout outlasts the 40 s for which Rancher waits for an agent.
const requestTimeout = time.Minute

// bounded limits a request's time and its reply's size.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	type outcome struct {
		response *http.Response
		err      error
	}
	done := make(chan outcome, 1)
	go func() { // no context ends a kubeconfig's credential plugin
		response, err := b.readWhole(request.WithContext(ctx)) //nolint:bodyclose // its body is in memory
		done <- outcome{response, err}
	}()
	select {
	case got := <-done:
		return got.response, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (b bounded) readWhole(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err != nil && strings.HasPrefix(err.Error(), "getting credentials") {
		// The rest of the message can quote the plugin's output.
		return nil, noAccess("the kubeconfig's credential plugin gave no credential; try the context with kubectl")
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTooManyRequests {
		return nil, &Error{Code: model.CodeThrottled, Message: "the cluster answered 429 Too Many Requests", RetryAfter: transport.RetryAfter(response.Header)}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, transport.MaxReply+1))
	if err != nil {
		return nil, err
	}
	if len(body) > transport.MaxReply {
		return nil, &Error{Code: model.CodePartial, Message: "a reply of the cluster is larger than the limit of 64 MiB"}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
