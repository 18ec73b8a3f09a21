// Package activities does Refit's I/O. An attempt is one read, or one write
// guarded by a fresh read; waiting is done by asking Temporal for a retry.
package activities

import (
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
)

// Activities holds what the activities depend on. Each method is one activity.
type Activities struct {
	Accounts accounts.Set
	Temporal client.Client
	// Payloads is the converter that Temporal was dialled with.
	Payloads   converter.DataConverter
	TaskQueue  string
	WebhookURL string
	// Indexed says that the search attributes are registered.
	Indexed bool
	Now     func() time.Time

	guardrails store.GuardrailReader
	tags       tagCache
}

// client fails as Unavailable, since another worker may have the account.
func (a *Activities) client(cluster model.Cluster) (provider.Provider, error) {
	account, err := a.Accounts.Get(cluster.Provider, cluster.Account)
	return account.Client, err
}
