package rancher

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/refit/refit/internal/provider"
)

func explain(status int, body []byte) (provider.Kind, string) {
	switch {
	case status == http.StatusUnauthorized && len(body) == 0:
		return provider.Denied, "the token has no access to this cluster"
	case status == http.StatusNotFound && len(body) == 0:
		// A missing object gets a body, so this must not pass for "not installed".
		return provider.Denied, "the token has no permission for this type of object, or the server does not know the type"
	}
	var refusal struct {
		Message string `json:"message"`
	}
	unreadable := json.Unmarshal(body, &refusal) != nil
	if status != http.StatusInternalServerError {
		return "", refusal.Message
	}
	// Inside an action or a link, Rancher turns every error into a 500.
	switch says := func(words string) bool { return strings.Contains(refusal.Message, words) }; {
	case unreadable:
		return provider.Unavailable, "the cluster's agent may be disconnected"
	case says("is forbidden"):
		return provider.Denied, refusal.Message
	case says("no chart version found"), says("no chart name found"):
		return provider.Rejected, refusal.Message
	}
	return "", refusal.Message
}

func is(err error, kind provider.Kind) bool { return err != nil && provider.Classify(err).Kind == kind }

func isNotFound(err error) bool { return is(err, provider.NotFound) }

func isTransient(err error) bool { return err != nil && provider.Classify(err).Kind.Transient() }
