package observe

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
)

// unlisted is an account whose listing always fails.
type unlisted struct {
	provider.Provider
	kind provider.Kind
}

func (unlisted) Traits() model.Traits { return model.Traits{} }

func (u unlisted) Clusters(context.Context, bool) ([]model.Cluster, error) {
	return nil, &provider.Error{Kind: u.kind, Message: "no"}
}

func TestAnOutageSaysWhetherItMayPass(t *testing.T) {
	f := fleet.Fleet{Targets: []fleet.Target{{Provider: "cloud", Select: fleet.Selector{Names: []string{"*"}}}}}
	for kind, want := range map[provider.Kind]bool{provider.Unavailable: true, provider.Throttled: true, provider.Denied: false} {
		synctest.Test(t, func(t *testing.T) {
			configured := accounts.Set{{Provider: "cloud", Name: fleet.DefaultAccount, Client: unlisted{kind: kind}, Endpoint: &accounts.Endpoint{}}}
			inventory, err := Discover(t.Context(), configured, f, false)
			require.NoError(t, err)
			assert.Equal(t, []string{"cloud account default: no"}, inventory.Outages)
			assert.Equal(t, want, inventory.Transient, kind)
		})
	}
}
