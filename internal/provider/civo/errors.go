package civo

import (
	"cmp"
	"encoding/json"

	"github.com/refit/refit/internal/provider"
)

// kinds takes precedence over the HTTP status, which Civo does not document: a wrong
// plan has come back as a 500.
var kinds = map[string]provider.Kind{
	"requires_authentication":                      provider.Denied,
	"authentication_failed":                        provider.Denied,
	"authentication_invalid_key":                   provider.Denied,
	"authentication_access_denied":                 provider.Denied,
	"database_account_access_denied":               provider.Denied,
	"database_account_not_found":                   provider.Denied,
	"disabled_service":                             provider.Denied,
	"database_kubernetes_cluster_not_found":        provider.NotFound,
	"database_cluster_pool_not_found":              provider.NotFound,
	"quota_limit_reached":                          provider.Rejected,
	"database_kubernetes_application_not_found":    provider.Rejected,
	"database_kubernetes_aplication_not_found":     provider.Rejected, //nolint:misspell // Civo has sent it so
	"database_kubernetes_application_invalid_plan": provider.Rejected,
	"database_kubernetes_cluster_invalid":          provider.Rejected,
	"parameter_label_invalid":                      provider.Rejected,
	"cannot_scale_already_rescaling_cluster":       provider.Busy,
	"region_unavailable":                           provider.Unavailable,
}

func explain(_ int, body []byte) (provider.Kind, string) {
	var refusal struct {
		Code   string `json:"code"`
		Result string `json:"result"`
		Reason string `json:"reason"`
	}
	if json.Unmarshal(body, &refusal) != nil {
		return "", ""
	}
	code := cmp.Or(refusal.Code, refusal.Result)
	return kinds[code], cmp.Or(refusal.Reason, code)
}
