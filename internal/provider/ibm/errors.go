package ibm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

// kindByCode holds the codes that mean something other than their status does.
var kindByCode = map[string]provider.Kind{
	"E7b85": provider.Busy,        // the cluster is not fully deployed
	"A0006": provider.Busy,        // a 404 that comes and goes on a new cluster
	"E4d8b": provider.Conflict,    // the add-on is already enabled
	"G3917": provider.Unsupported, // not on this cluster's infrastructure
}

// problem covers the error bodies of the containers API, IAM and Global Search.
type problem struct {
	Code        string    `json:"code"`
	Description string    `json:"description"`
	IncidentID  string    `json:"incidentID"`
	Items       []problem `json:"items"`

	ErrorCode    string `json:"errorCode"`
	ErrorMessage string `json:"errorMessage"`

	Message string    `json:"message"`
	Errors  []problem `json:"errors"`
}

func (r response) problem() problem {
	var p problem
	_ = json.Unmarshal(r.body, &p) // a proxy's page leaves only the status to go by
	p.Code = cmp.Or(p.Code, p.ErrorCode)
	descriptions := []string{cmp.Or(p.Description, p.ErrorMessage, p.Message)}
	for _, item := range append(p.Items, p.Errors...) {
		p.Code = cmp.Or(p.Code, item.Code)
		descriptions = append(descriptions, cmp.Or(item.Description, item.Message))
	}
	p.Description = strings.TrimSpace(strings.Join(descriptions, " "))
	return p
}

// describe classifies a failed reply by its status and code.
func (r response) describe(from service, secrets []string) *provider.Error {
	p := r.problem()
	kind := transport.KindOf(r.status)
	if byCode, known := kindByCode[p.Code]; known && kind != provider.Unavailable {
		kind = byCode
	}
	details := fmt.Sprintf("HTTP %d", r.status)
	if p.Code != "" {
		details += ", code " + p.Code
	}
	if p.IncidentID != "" {
		details += ", incident ID " + p.IncidentID
	}
	description := cmp.Or(p.Description, http.StatusText(r.status), "the request failed")
	return &provider.Error{
		Kind:       kind,
		Message:    fmt.Sprintf("%s: %s (%s)", from.name, transport.Text(description, secrets...), transport.Text(details, secrets...)),
		RetryAfter: transport.RetryAfter(r.header),
	}
}

// refusal is describe for a request that carried a token, with what to do about it.
func (r response) refusal(from service, secrets []string) *provider.Error {
	failure := r.describe(from, secrets)
	var reply patchReply
	_ = json.Unmarshal(r.body, &reply)
	switch {
	case failure.Kind == provider.Denied:
		failure.Message += "; the credential needs the Kubernetes Service platform role Viewer to read, Operator to change pools and Administrator to change add-ons"
	case failure.Kind == provider.NotFound && r.problem().Description == "":
		// The router or a proxy answered, so this says nothing about the cluster.
		failure.Kind = provider.Rejected
		failure.Message += "; no such API route, so check the account's endpoint"
	case r.status < http.StatusInternalServerError:
		return cmp.Or(reply.dependency(), failure)
	}
	return failure
}

func (s service) unreadable() *provider.Error {
	return &provider.Error{
		Kind:    provider.Unavailable,
		Message: s.name + " sent a reply that is not the expected JSON; if this lasts, check the account's endpoint and any proxy",
	}
}

func rejected(format string, args ...any) *provider.Error {
	return &provider.Error{Kind: provider.Rejected, Message: fmt.Sprintf(format, args...)}
}
